"""Quality and speed of topological trees, on simulated result lists and on the corpora.

The baseline is scikit-learn's k-means on tf-idf, with the one k that is best over all lists of a kind.
"""

import argparse
import gc
import timeit
from collections import Counter
from collections.abc import Callable
from functools import partial

import numpy as np
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from benchmarks import result_lists
from benchmarks.corpora import FOUR, SHARED, find_times, print_row, resources_of
from benchmarks.result_lists import ENGLISH, UNJUDGED, Listing, Rng, corpus, k_means, mixture
from clustering.builder import build_tree
from clustering.changes import compare_trees
from clustering.formats import as_json
from clustering.settings import TreeSettings
from clustering.topological_results import organise

SETTINGS = TreeSettings.preset("topological")


def top_level(found: Listing, *, with_pages: bool = False) -> np.ndarray:
    """Each result's child of the root, counted from 0; -1 for all that lie in the root."""
    tree = organise(found.results if with_pages else found.snippets(), found.query).tree
    tops = tree.top_level()
    return np.searchsorted(tree.children()[0], [tops[result.key] for result in found.results], side="right") - 1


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


def measure_agreement(rng: Rng, lists: int) -> None:
    kinds: dict[str, Callable[[], Listing]] = {
        "four corpora": lambda: mixture(rng, ENGLISH),
        "debian": lambda: mixture(rng, ("debian",)),
        "windows": lambda: mixture(rng, ("windows",)),
        "ambiguous word": lambda: result_lists.ambiguous(rng),
        "noisy, long tail": lambda: result_lists.noisy(rng),
    }
    print(f"\nTop level against the true subjects (adjusted Rand index), {lists} lists of 100 each")
    headings = "k-means (best k)", "snippets", "ratio (target 1.25)", "with pages", "order, mean and worst (0.9)"
    print_row("lists", *headings, heading=True)
    for kind, make in kinds.items():
        listings = [make() for _ in range(lists)]
        points = [(found, found.tf_idf()) for found in listings]
        baseline, k = max((np.mean([agreement(f, k_means(x, k)) for f, x in points]), k) for k in range(3, 13))
        groups = [(found, top_level(found)) for found in listings]
        ours, shares = np.mean([agreement(*pair) for pair in groups]), [order_share(*pair) for pair in groups]
        paged = np.mean([agreement(found, top_level(found, with_pages=True)) for found in listings])
        figures = (f"{figure:.2f}" for figure in (ours, ours / baseline, paged))
        print_row(kind, f"{baseline:.2f} ({k})", *figures, f"{np.mean(shares):.2f}, {min(shares):.2f}")


def measure_lengths(rng: Rng, lists: int) -> None:
    subjects = result_lists.clean_subjects()
    corpora = Counter(subject.corpus for subject in subjects)
    print(f"\nTop-level topics for clean subjects that were held back from tuning: {dict(corpora)}")
    print_row("lists", "right", "topics (lists)", heading=True)

    def report(kind: str, listings: list[Listing], right: int) -> None:
        lengths = Counter(max(1, int(top_level(found).max()) + 1) for found in listings)
        spread = ", ".join(f"{length} ({count})" for length, count in sorted(lengths.items()))
        print_row(kind, f"{lengths[right]} of {len(listings)}", spread)

    report("five subjects of debian", [result_lists.five_clean(rng, ("debian",)) for _ in range(3 * lists)], 5)
    report("five subjects of any corpus", [result_lists.five_clean(rng, tuple(corpora)) for _ in range(3 * lists)], 5)
    singles = [result_lists.one_clean(rng, subject) for subject in subjects]
    parted = [(found, result_lists.has_parts(found)) for found in singles]
    report("one subject, in which k-means finds no parts", [found for found, parts in parted if not parts], 1)
    report("one subject, in which it does", [found for found, parts in parted if parts], 1)


def seconds(work: Callable[[], object], repeats: int) -> float:
    return min(timeit.repeat(work, gc.enable, number=1, repeat=repeats))


def measure_speed(rng: Rng) -> None:
    def both(found: Listing) -> tuple[float, float]:
        on_all_cores = seconds(lambda: k_means(found.tf_idf(), 8), 3)
        with threadpool_limits(1):  # on so little data, threads can slow k-means down
            on_one = seconds(lambda: k_means(found.tf_idf(), 8), 5)
        return seconds(partial(organise, found.snippets()), 8), min(on_all_cores, on_one)

    ours, baseline = np.mean([both(mixture(rng, ENGLISH, 200)) for _ in range(8)], axis=0)
    print(f"\n200 snippets, from text to labelled tree: {ours * 1e3:.0f} ms (target 100)")
    print(
        f"tf-idf and k-means (k = 8, ten starts): {baseline * 1e3:.0f} ms; ratio {ours / baseline:.2f} (target 0.5)\n"
    )
    print_row("documents of windows", "build", "a document", heading=True)
    everything = resources_of(corpus("windows"))
    for share in (8, 4, 2, 1):
        part = everything[: len(everything) // share]
        taken = seconds(partial(build_tree, part, SETTINGS), 1)
        print_row(f"{len(part):,}", f"{taken:.1f} s", f"{taken / len(part) * 1e3:.2f} ms")


def measure_collections() -> None:
    print("\nSimulated mean seconds to find a document, newcomer / insider; documents that stay after 5% more")
    print_row("corpus", "manual", "topological", "stay in a rebuild", heading=True)
    for name in FOUR:
        resources = resources_of(corpus(name))
        found = find_times(corpus(name), ["manual", as_json(build_tree(resources, SETTINGS), "se")])
        earlier = build_tree(resources[: len(resources) * 20 // 21], SETTINGS)
        moved = compare_trees(earlier, build_tree(resources, SETTINGS, previous=earlier)).moved
        stay = 1 - len(moved) / earlier.sizes()[0]
        print_row(name, *(f"{figures['mean_s']:.0f} / {figures['direct_s']:.0f}" for figures in found), f"{stay:.1%}")


def main(seed: int = 31, lists: int = 12) -> None:
    if not (SHARED / "corpora").is_dir():
        print("Skipped: ../shared/corpora is not here.")
        return
    rng = np.random.default_rng(seed)
    with threadpool_limits(1):  # k-means gives the same groups, sooner
        measure_agreement(rng, lists)
        measure_lengths(rng, lists)
    measure_speed(rng)
    measure_collections()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=argparse.SUPPRESS)
    parser.add_argument("--lists", type=int, default=argparse.SUPPRESS)
    main(**vars(parser.parse_args()))
