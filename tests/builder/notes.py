"""Made-up office notes on clearly separate subjects."""

import random

from clustering.resources import analyse

SUBJECTS = {
    "payroll": "salary wage payslip bonus deduction overtime pension tax gross employee bank transfer",
    "firewall": "port packet rule router gateway traffic block proxy intrusion subnet vpn filter",
    "beekeeping": "hive honey queen swarm pollen wax drone nectar colony frame smoker apiary",
    "catering": "menu lunch buffet vegetarian sandwich coffee soup dessert kitchen allergy portion salad",
    "travel": "flight hotel booking visa train luggage airport itinerary taxi passport ticket mileage",
}


def note(key, title, content="", modified="", **names):
    return analyse(key, {"title": title, "content": content, **names}, modified)


def notes_on(subject, count, seed=0):
    rng, words = random.Random(f"{subject}{seed}"), SUBJECTS[subject].split()
    return [
        note(
            f"{subject}-{seed}-{number}",
            f"{subject.capitalize()} {' '.join(rng.sample(words, 2))} {number}",
            f"This note on {subject} is about the " + ", the ".join(rng.choices(words, k=14)) + ".",
        )
        for number in range(count)
    ]


def top_labels(tree, labeller="se"):
    return [str(topic.labels[labeller]) for topic in tree.topics if topic.parent == 0]


def dossiers(tree):
    return sorted(dossier for topic in tree.topics for dossier in topic.dossiers if len(dossier) > 1)
