import json
import random

import pytest
from django.contrib.auth.models import Group

from tests.conftest import run_waiting_jobs
from topictree_site.library.models import Document
from topictree_site.trees.models import Build
from topictree_site.trees.reading import TreeView
from topictree_site.workflows.importing.running import import_now
from topictree_site.workflows.rebuilding import rebuild_now

SUBJECTS = {
    "payroll": "salary wages payslip deduction pension bonus overtime withholding allowance remuneration",
    "firewall": "packet port router subnet gateway intrusion proxy traffic tunnel switch",
    "catering": "menu lunch kitchen vegetarian buffet coffee dessert supplier canteen breakfast",
    "beekeeping": "hive honey queen swarm pollen nectar drone wax apiary brood",
    "heron": "merger acquisition valuation takeover bidder diligence escrow synergy divestiture premium",
}


def notes(subject, count, start=0, **fields):
    """Records on one subject, different enough to be no versions of each other."""
    records = []
    for number in range(start, start + count):
        chance = random.Random(f"{subject}{number}")
        vocabulary = SUBJECTS[subject].split()
        own = ["".join(chance.choices("bcdfgklmnprstaeiou", k=8)) for _ in range(6)]
        sentences = (f"The {subject} {' and the '.join(chance.sample(vocabulary, 3))} of {word}." for word in own)
        record = {
            "id": f"{subject}-{number}",
            "title": f"{subject.title()} {chance.choice(vocabulary)} {own[0]}",
            "content": " ".join(sentences),
            "tags": [subject],
            "folder": subject.title(),
            "modified": f"2024-01-{number % 28 + 1:02}",
        }
        records.append(record | fields)
    return records


@pytest.fixture
def load(collection, tmp_path):
    """Imports records as a source of their own, and returns their documents."""

    def load_records(records):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.jsonl"
        path.write_text("\n".join(map(json.dumps, records)))
        import_now(collection, path)
        documents = {document.source_id: document for document in Document.objects.order_by("pk")}
        return [documents[record["id"]] for record in records]

    return load_records


@pytest.fixture
def office(collection, load):
    """Twenty notes on each of three subjects, by subject, in a live build."""
    documents = {subject: load(notes(subject, 20)) for subject in ("payroll", "firewall", "catering")}
    rebuild_now(collection)
    return documents


@pytest.fixture
def view(collection, admin):
    """`view(user)` is the live tree as it is now; by default, the admin's."""
    return lambda user=admin: TreeView(Build.objects.live(collection), user)


@pytest.fixture
def topic_of(view):
    """The top-level topic that holds a document."""
    return lambda document, *user: next(iter(view(*user).paths([document.pk])[document.pk]), None)


@pytest.fixture
def board(db):
    return Group.objects.create(name="Board")


@pytest.fixture
def settled(django_capture_on_commit_callbacks):
    """`settled(action, …)` also does what follows the action's commit, and the jobs that it starts."""

    def run(action, *arguments, **options):
        with django_capture_on_commit_callbacks(execute=True):
            result = action(*arguments, **options)
        run_waiting_jobs()
        return result

    return run


@pytest.fixture
def check_counts(collection, admin):
    """Every count of every kept build is the number of documents that can be reached below it."""

    def check(*users):
        for build in collection.builds.ready():
            for user in (admin, *users):
                tree = TreeView(build, user)
                readable = set(Document.objects.visible_to(user).values_list("pk", flat=True))
                paths = tree.paths(Document.objects.values_list("pk", flat=True))
                assert set(paths) == readable if build.is_live else set(paths) <= readable
                assert tree.count == len(paths)
                for topic in tree.everything():
                    if topic.pk not in tree.spread:
                        assert topic.count == sum(topic in path for path in paths.values())

    return check
