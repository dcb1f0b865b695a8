"""The published preset against its worked examples, and against a version that lists every pair."""

import math
import random
from collections import Counter
from itertools import combinations, product

import numpy as np
import pytest

from clustering.builder import build_tree
from clustering.dscore import dscore, ranks
from clustering.explanation import Shares, explain, same_reason
from clustering.settings import PUBLISHED_LIMIT, TreeSettings
from tests.builder.notes import note

JOE_AND_JANE = np.array([0, 1])


def test_explanation_of_the_worked_example():
    reason = explain(Shares(JOE_AND_JANE, np.array([2, 1])), 3, Shares(JOE_AND_JANE, np.array([1, 1])), 2)
    assert reason.values == pytest.approx([2 / 6, 1 / 6])


def test_sesim_of_the_worked_example():
    first, second = Shares(JOE_AND_JANE, np.array([1 / 3, 1 / 6])), Shares(JOE_AND_JANE, np.array([0.25, 0.75]))
    assert same_reason(first, second, np.array([0, 0]), np.array([1.0])) == pytest.approx(11 / 12 * 5 / 12)


def test_an_element_in_all_pairs_of_one_and_none_of_the_other_counts_a_hundredth():
    first, second = Shares(np.array([0]), np.array([1.0])), Shares(np.array([], int), np.array([]))
    assert same_reason(first, second, np.array([0]), np.array([0.7, 0.3])) == pytest.approx(0.7 * 0.01 + 0.3)


def test_dscore_follows_its_formula_and_ties_share_a_rank():
    parent = ranks(np.array([9.0, 4.0, 4.0, 2.0]))
    assert parent.tolist() == [1, 2, 2, 4]
    scores = dscore(np.array([3.0, 4.0, 1.0, 1.0]), 4, parent)
    assert scores[:2] == pytest.approx([0.6 * 3 / 4 + 0.4 * math.log(1 / 2), 0.6 + 0.4 * math.log(2)])


def test_too_many_documents_are_refused_with_the_default_named():
    with pytest.raises(ValueError, match="browsing"):
        build_tree([note("a", "A")] * (PUBLISHED_LIMIT + 1), TreeSettings.preset("published"))


def random_records(rng):
    def some(prefix, pool, least, most):
        return [f"{prefix}{'bcdfghjklmnp'[i]}x" for i in rng.choices(range(pool), k=rng.randint(least, most))]

    # One word that all share keeps the distances distinct, so the dendrogram has no ties to break.
    return [
        {
            "title": some("ti", 5, 0, 2),
            "content": some("co", 8, 4, 12) + ["allx"] * (number + 1),
            "tags": sorted(set(some("ta", 3, 0, 2))),
            "authors": sorted(set(some("au", 3, 0, 1))),
        }
        for number in range(rng.randint(2, 14))
    ]


class Naive:
    def __init__(self, records, settings):
        self.records, self.settings = records, settings
        weights = {a: w for a, w in settings.weights.items() if any(record[a] for record in records)}
        self.alpha = {a: w / sum(weights.values()) for a, w in weights.items()}

    def vector(self, row, attribute):
        def idf(element):
            having = sum(element in record[attribute] for record in self.records)
            return 1 + math.log((1 + len(self.records)) / (1 + having))

        vector = {element: n * idf(element) for element, n in Counter(self.records[row][attribute]).items()}
        return {element: weight / math.hypot(*vector.values()) for element, weight in vector.items()}

    def distance(self, u, v):
        compared = {a: w for a, w in self.alpha.items() if self.records[u][a] or self.records[v][a]}
        cosines = {a: sum(x * self.vector(v, a).get(j, 0) for j, x in self.vector(u, a).items()) for a in compared}
        return sum(w * (1 - cosines[a]) for a, w in compared.items()) / sum(compared.values())

    def dendrogram(self):
        rows = range(len(self.records))
        between = {(u, v): self.distance(u, v) for u, v in product(rows, rows)}
        clusters = [{"rows": [row], "height": 0} for row in rows]

        def linkage(pair):
            return np.mean([between[cell] for cell in product(pair[0]["rows"], pair[1]["rows"])])

        while len(clusters) > 1:
            u, v = min(combinations(clusters, 2), key=linkage)
            merged = {"rows": u["rows"] + v["rows"], "height": linkage((u, v)), "children": (u, v)}
            clusters = [c for c in clusters if c is not u and c is not v] + [merged]
        return clusters[0]

    def explanation(self, node):
        pairs = list(product(*(child["rows"] for child in node["children"])))
        shared = Counter(
            (a, j) for u, v in pairs for a in self.alpha for j in set(self.records[u][a]) & set(self.records[v][a])
        )
        return {element: n / len(pairs) for element, n in shared.items()}

    def sesim(self, e, f):
        return sum(
            w * math.prod(1 - abs(e.get(j, 0) - f.get(j, 0)) or 0.01 for j in e | f if j[0] == a)
            for a, w in self.alpha.items()
        )

    def topics(self):
        """By the rows below it: each topic's own dossiers, and the elements of its SE label."""
        root, found = self.dendrogram(), {}
        queue = [(root, None, None)]
        for node, parent, home in queue:
            dossier = node["height"] <= self.settings.dossier_threshold
            reason = {} if dossier else self.explanation(node)
            if not parent or (not dossier and self.sesim(self.explanation(parent), reason) <= self.settings.theta):
                label = {j: share for j, share in reason.items() if not home or j not in home["label"]}
                home = found[frozenset(node["rows"])] = {"dossiers": set(), "label": label}
            if dossier:
                home["dossiers"].add(frozenset(node["rows"]))
            else:
                queue += [(child, node, home) for child in node["children"]]
        return found

    def dscores(self, rows, parent_rows):
        def frequencies(among):
            return Counter((a, j) for row in among for a in self.alpha for j in set(self.records[row][a]))

        def rank(element, df):
            return 1 + sum(other > df[element] for other in df.values())

        own, parent = frequencies(rows), frequencies(parent_rows)
        return {
            j: 0.6 * df / len(rows) + 0.4 * (math.log(rank(j, parent)) - math.log(rank(j, own)))
            for j, df in own.items()
            if df >= 2
        }


def assert_shows_the_highest(label, scores):
    by_word = {word: score for (_, word), score in scores.items()}
    if by_word:
        shown = [by_word[word] for word in (label.name, *label.terms)]
        assert shown == pytest.approx(sorted(by_word.values(), reverse=True)[:4], abs=1e-5)


@pytest.mark.parametrize("seed", range(40))
def test_tree_and_labels_equal_the_naive_version(seed):
    rng = random.Random(seed)
    records = random_records(rng)
    settings = TreeSettings.preset("published", dossier_threshold=rng.uniform(0, 0.5), theta=rng.uniform(0.2, 0.9))
    resources = [
        note(str(row), " ".join(r["title"]), " ".join(r["content"]), tags=r["tags"], authors=r["authors"])
        for row, r in enumerate(records)
    ]
    tree, naive = build_tree(resources, settings), Naive(records, settings)
    below = [{int(key) for key in topic.keys} for topic in tree.topics]
    for index in range(len(below) - 1, 0, -1):
        below[tree.topics[index].parent] |= below[index]

    expected = naive.topics()
    assert set(map(frozenset, below)) == set(expected)
    for topic, rows in zip(tree.topics, map(frozenset, below), strict=True):
        assert {frozenset(map(int, dossier)) for dossier in topic.dossiers} == expected[rows]["dossiers"]
        if topic.parent >= 0:
            assert_shows_the_highest(topic.labels["se"], expected[rows]["label"])
            assert_shows_the_highest(topic.labels["dscore"], naive.dscores(rows, below[topic.parent]))
