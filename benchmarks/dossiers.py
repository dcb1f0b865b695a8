"""Do dossiers keep their promise? Seeded versions are planted in real corpora, beside filled-in templates."""

import random
from collections import Counter

from benchmarks.corpora import Record, print_row, read_corpus, resources_of
from clustering.builder import build_tree

CORPORA = {"sourcegraph": None, "rocky": None, "debian": 20_000, "windows": 5_000, "swisslaw_de": 2_000}
PLANTED = 300
KINDS = ("copy", "edited", "retitled", "bare")
_TITLES = ("{} v2 final", "Copy of {}", "{} (draft)", "{}_rev3", "{} (1)", "{} - with comments", "{} 2024-03-01")
_CUSTOMERS = ("Northwind", "Contoso", "Fabrikam", "Litware", "Tailspin", "Proseware", "Adatum", "Wingtip")


def version_of(record: Record, kind: str, rng: random.Random, other: Record) -> Record:
    version = record | {"id": f"{record['id']}:{kind}"}
    if kind != "copy":
        version["content"] = edited(record["content"], rng, other["content"].split())
    if kind == "retitled":
        version["title"] = rng.choice(_TITLES).format(record["title"])
    if kind == "bare":
        version |= {rng.choice(("tags", "authors")): []}
    return version


def edited(text: str, rng: random.Random, other_words: list[str]) -> str:
    """Up to a fifth of the words are replaced, dropped or added, singly or in runs."""
    words = text.split()
    budget = int(len(words) * rng.uniform(0.02, 0.2))
    while budget > 0:
        run, start = min(budget, rng.choice((1, 1, 3, 12))), rng.randrange(len(words))
        dropped, added = rng.choice(((run, run), (run, 0), (0, run)))
        words[start : start + dropped] = rng.choices(other_words or ["more"], k=added)
        budget -= run
    return " ".join(words)


def invoices(rng: random.Random) -> list[Record]:
    """Half are called just "Invoice", and half have their number in the title."""
    text = "Invoice {} for {} Ltd. Thank you for your order of {} units. Please pay {} francs within thirty days."
    return [
        {
            "id": f"invoice{number}",
            "title": f"Invoice {number}" if number % 2 else "Invoice",
            "content": text.format(number, rng.choice(_CUSTOMERS), rng.randint(2, 40), rng.randint(100, 9000)),
            "authors": ["Accounts"],
            "tags": ["invoice"],
            "modified": None,
        }
        for number in range(20_400, 20_440)
    ]


def measure(records: list[Record], seed: int, planted: int = PLANTED) -> tuple[dict[str, float], float, int]:
    """The share of pairs found by kind, the share of distinct documents wrongly joined, and of those the invoices."""
    rng = random.Random(seed)
    versions = [version_of(r, rng.choice(KINDS), rng, rng.choice(records)) for r in rng.sample(records, planted)]
    distinct = records + invoices(rng)
    tree = build_tree(resources_of(distinct + versions))
    dossier_of = {key: dossier for topic in tree.topics for dossier in topic.dossiers for key in dossier}
    pairs = [version["id"].split(":") for version in versions]
    found = Counter(kind for original, kind in pairs if f"{original}:{kind}" in dossier_of[original])
    shares = {kind: found[kind] / count for kind, count in Counter(kind for _, kind in pairs).items()}
    joined = [r["id"] for r in distinct if len({key.split(":")[0] for key in dossier_of[r["id"]]}) > 1]
    invoices_joined = sum(key.startswith("invoice") for key in joined)
    return shares | {"all": found.total() / planted}, len(joined) / len(distinct), invoices_joined


def main() -> None:
    print_row("corpus", *KINDS, "all pairs", "wrongly joined", "of 40 invoices", heading=True)
    for name, size in CORPORA.items():
        shares, joined, invoices_joined = measure(read_corpus(name, 0, size), seed=7)
        print_row(name, *(f"{shares[kind]:.1%}" for kind in (*KINDS, "all")), f"{joined:.2%}", invoices_joined)


if __name__ == "__main__":
    main()
