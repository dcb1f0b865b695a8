"""Quality and speed of topological trees.

Result lists are simulated from the corpora: a subject is a manual folder, a snippet 30 words of a document.
The baseline is scikit-learn's k-means on tf-idf, with the one k that is best over all lists of a kind.
"""

import argparse
import gzip
import json
import re
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from clustering.builder import build_tree
from clustering.formats import as_json
from clustering.resources import Resource, analyse
from clustering.settings import TreeSettings
from clustering.topological_results import Result, organise
from clustering.tree import Tree

SHARED = Path(__file__).resolve().parents[2] / "shared"
ENGLISH = ("debian", "windows", "sourcegraph", "rocky")
JUDGED = ("sourcegraph", "rocky", "debian1474", "windows1474")
AMBIGUOUS = ("server", "image", "power", "record", "control", "client", "event", "source", "block", "object", "index")
CLEAN = ("fonts", "gnu-r", "haskell", "perl", "ruby", "rust", "golang", "hamradio", "mail", "games", "sound")
SNIPPET_WORDS = 30
UNJUDGED = -1

Record = dict[str, Any]
Rng = np.random.Generator


class Listing(NamedTuple):
    results: list[Result]
    subjects: np.ndarray
    query: str = ""

    def snippets(self) -> list[Result]:
        return [replace(result, text="") for result in self.results]

    def tf_idf(self) -> Any:
        return TfidfVectorizer(stop_words="english").fit_transform(f"{r.title} {r.snippet}" for r in self.results)


@cache
def corpus(name: str) -> list[Record]:
    with gzip.open(SHARED / f"corpora/{name}.jsonl.gz") as lines:
        return [json.loads(line) for line in lines]


@cache
def folders(name: str) -> dict[str, list[Record]]:
    found = defaultdict(list)
    for record in corpus(name):
        found["/".join(record["folder"].split("/")[:2])].append(record)
    return found


def uneven_sizes(rng: Rng, total: int, evenness: float) -> list[int]:
    """From 3 to 12 subjects, the largest first."""
    count = int(rng.integers(3, 13))
    return sorted((2 + rng.multinomial(total - 2 * count, rng.dirichlet([evenness] * count))).tolist(), reverse=True)


def draw(rng: Rng, pools: list[list[list[Record]]], sizes: list[int]) -> list[tuple[Record, int]]:
    """For each size, that many records of a fresh subject. Each corpus in `pools` is equally likely."""
    drawn, pools = [], [list(pool) for pool in pools]
    for subject, size in enumerate(sizes):
        size = min(size, max(len(records) for pool in pools for records in pool))
        able = [pool for pool in pools if any(len(records) >= size for records in pool)]
        pool = able[rng.integers(len(able))]
        records = pool.pop(rng.choice([index for index, records in enumerate(pool) if len(records) >= size]))
        drawn += [(records[index], subject) for index in rng.choice(len(records), size, replace=False)]
    return drawn


def listing(drawn: list[tuple[Record, int]], query: str = "") -> Listing:
    def snippet(text: str) -> str:
        words = text.split()
        at = next((index for index, word in enumerate(words) if query in word.lower()), 0)
        return " ".join(words[max(0, at - SNIPPET_WORDS // 2) :][:SNIPPET_WORDS])

    results = [Result(str(n), r["title"], snippet(r["content"]), text=r["content"]) for n, (r, _) in enumerate(drawn)]
    return Listing(results, np.array([subject for _, subject in drawn]), query)


def mixture(rng: Rng, names: tuple[str, ...], total: int = 100) -> Listing:
    return listing(draw(rng, [list(folders(name).values()) for name in names], uneven_sizes(rng, total, 1)))


@cache
def mentioning(query: str) -> list[list[Record]]:
    word = re.compile(rf"\b{query}\b")
    subjects = (records for name in ENGLISH for records in folders(name).values())
    found = ([r for r in records if query in r["content"] and word.search(r["content"])] for records in subjects)
    return [records for records in found if records]


def ambiguous(rng: Rng) -> Listing:
    """Documents that have one word, cut around it: a few senses, one of them large, and 30 unjudged strays."""
    query = str(rng.choice(AMBIGUOUS))
    drawn = draw(rng, [mentioning(query)], uneven_sizes(rng, 70, 0.5) + [1] * 30)
    return listing(drawn[:-30] + [(record, UNJUDGED) for record, _ in drawn[-30:]], query)


def top_level(tree: Tree) -> np.ndarray:
    """Each result's child of the root, counted from 0; -1 for all that lie in the root."""
    tops = np.cumsum([topic.parent == 0 for topic in tree.topics]) - 1
    return tops[[index for _, index in sorted(tree.placements(), key=lambda placed: int(placed[0]))]]


def agreement(found: Listing, groups: np.ndarray) -> float:
    judged = found.subjects != UNJUDGED
    return float(adjusted_rand_score(found.subjects[judged], groups[judged]))


def order_share(found: Listing, groups: np.ndarray) -> float:
    """The similarity of neighbours by scikit-learn's tf-idf, as a share of the best order's (Held and Karp)."""
    count = groups.max() + 1
    if count < 3:
        return 1.0
    centres = normalize((groups == np.arange(count)[:, None]) @ found.tf_idf().toarray())
    similarity, nodes = centres @ centres.T, np.arange(count)
    best = np.full((1 << count, count), -np.inf)
    best[1 << nodes, nodes] = 0
    for visited in range(1, 1 << count):
        fresh = nodes[visited >> nodes & 1 == 0]
        best[visited | 1 << fresh, fresh] = (best[visited, :, None] + similarity[:, fresh]).max(axis=0)
    return float(np.trace(similarity, 1) / best[-1].max())


def k_means(points: Any, count: int) -> np.ndarray:
    return KMeans(count, n_init=10, random_state=0).fit_predict(points)


def measure_agreement(rng: Rng, lists: int) -> None:
    kinds: dict[str, Callable[[], Listing]] = {
        "four corpora": lambda: mixture(rng, ENGLISH),
        "debian": lambda: mixture(rng, ("debian",)),
        "windows": lambda: mixture(rng, ("windows",)),
        "ambiguous word": lambda: ambiguous(rng),
    }
    print(f"\nTop level against the true subjects (adjusted Rand index), {lists} lists of 100 each")
    print("| lists | k-means (best k) | snippets | ratio (target 1.25) | with pages | order, mean and worst (0.9) |")
    print("|---|---|---|---|---|---|")
    for kind, make in kinds.items():
        listings = [make() for _ in range(lists)]
        points = [(found, found.tf_idf()) for found in listings]
        baseline, k = max((np.mean([agreement(f, k_means(x, k)) for f, x in points]), k) for k in range(3, 13))
        groups = [(found, top_level(organise(found.snippets(), found.query).tree)) for found in listings]
        ours, shares = np.mean([agreement(*pair) for pair in groups]), [order_share(*pair) for pair in groups]
        paged = np.mean([agreement(f, top_level(organise(f.results, f.query).tree)) for f in listings])
        print(
            f"| {kind} | {baseline:.2f} ({k}) | {ours:.2f} | {ours / baseline:.2f} | {paged:.2f} "
            f"| {np.mean(shares):.2f}, {min(shares):.2f} |",
            flush=True,
        )


def measure_lengths(rng: Rng, lists: int) -> None:
    print("\nTop-level topics for 100 snippets from Debian sections, which have sub-subjects of their own")
    for count in (5, 1):
        drawn = (draw(rng, [[folders("debian")[name] for name in CLEAN]], [100 // count] * count) for _ in range(lists))
        lengths = [max(1, int(top_level(organise(listing(each).snippets()).tree).max()) + 1) for each in drawn]
        print(f"{count} section(s): {sorted(lengths)}")


def seconds(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def resources(records: list[Record]) -> list[Resource]:
    return [analyse(r["id"], {name: r[name] for name in ("title", "content", "tags", "authors")}) for r in records]


def measure_speed(rng: Rng) -> None:
    def both(found: Listing) -> tuple[float, float]:
        snippets = found.snippets()
        on_all_cores = seconds(lambda: k_means(found.tf_idf(), 8), 3)
        with threadpool_limits(1):  # on so little data, threads can slow k-means down
            on_one = seconds(lambda: k_means(found.tf_idf(), 8), 5)
        return seconds(lambda: organise(snippets), 5), min(on_all_cores, on_one)

    ours, baseline = np.mean([both(mixture(rng, ENGLISH, 200)) for _ in range(8)], axis=0)
    print(f"\n200 snippets, from text to labelled tree: {ours * 1e3:.0f} ms (target 100)")
    print(f"tf-idf and k-means (k = 8, ten starts): {baseline * 1e3:.0f} ms; ratio {ours / baseline:.2f} (target 0.5)")
    print("\n| documents of windows | build | a document |\n|---|---|---|")
    everything, settings = resources(corpus("windows")), TreeSettings.preset("topological")
    for share in (8, 4, 2, 1):
        part = everything[: len(everything) // share]
        taken = seconds(lambda: build_tree(part, settings), 1)  # noqa: B023
        print(f"| {len(part):,} | {taken:.1f} s | {taken / len(part) * 1e3:.2f} ms |", flush=True)


def measure_finding() -> None:
    print("\nSimulated mean seconds to find a document, newcomer / insider")
    print("| corpus | manual | topological |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for name in JUDGED:
            path = Path(scratch, "tree.json")
            tree = build_tree(resources(corpus(name)), TreeSettings.preset("topological"))
            path.write_text(as_json(tree, "se"), encoding="utf-8")
            judge = [sys.executable, "-B", SHARED / "tools/findtime.py", SHARED / f"corpora/{name}.jsonl.gz"]
            printed = subprocess.run([*judge, "manual", path, "--json"], capture_output=True, text=True, check=True)
            cells = [f"{f['mean_s']:.0f} / {f['direct_s']:.0f}" for f in map(json.loads, printed.stdout.splitlines())]
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main(seed: int = 31, lists: int = 12) -> None:
    if not (SHARED / "corpora").is_dir():
        print("Skipped: ../shared/corpora is not here.")
        return
    rng = np.random.default_rng(seed)
    with threadpool_limits(1):  # k-means gives the same groups, sooner
        measure_agreement(rng, lists)
    measure_lengths(rng, lists)
    measure_speed(rng)
    measure_finding()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=argparse.SUPPRESS)
    parser.add_argument("--lists", type=int, default=argparse.SUPPRESS)
    main(**vars(parser.parse_args()))
