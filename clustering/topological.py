"""Topological trees: every topic's children are the nodes of a chain, so neighbours are related.

A chain is fitted on a bounded sample, so a level of the tree costs time in proportion to the resources.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import add
from typing import NamedTuple

import numpy as np

from clustering import chain
from clustering.arrays import Floats, Indexes, Mask, Matrix, evenly, one_hot, unit_rows, unit_sparse_rows, with_data
from clustering.browsing import label_branches
from clustering.chain_features import Features, Layout
from clustering.outline import Branch
from clustering.settings import TreeSettings
from clustering.vectors import CONTENT, Vectors

#: The first two tests for a child chain. The third is `Features.tendency`.
ENOUGH_DOCUMENTS = 28
ENOUGH_TERMS = 2
#: Up to this many resources are a list whose subjects are sought; more need an even first level to be browsed.
SHORT_LIST = 300
#: The mean cosine above which two nodes are joined: at the top of a short list, and elsewhere.
SAME_SUBJECT = 0.19
SAME_PART = 0.4
#: A member stays in the parent if it is tied to its node by less than this share of the usual.
STRAY = 0.15
SAMPLE = 800
_FEWEST_A_PART = 7
#: How many mentions in the text a word in a title or tag is worth, at equal weights.
_HEADING = 3.5


class Aim(NamedTuple):
    """What a chain is to find: whole subjects, however uneven, or `even` parts to browse through."""

    even: bool
    longest: int
    dimensions: int
    #: The mean cosine above which two nodes are joined.
    alike: float
    #: The least tendency to cluster that is worth a chain.
    tendency: float = 1.0


class Node(NamedTuple):
    rows: Indexes
    closeness: float | None


def grow_chains(
    vectors: Vectors,
    rows: Indexes,
    sizes: Indexes,
    settings: TreeSettings,
    banned: frozenset[int],
    report: Callable[[float], None],
) -> list[Branch]:
    """The labelled branches, parents first. `sizes` says how many resources each row stands for."""
    branches = Chains(vectors, sizes, settings.seed).grow(rows, lambda done: report(0.6 * done))
    label_branches(vectors, branches, banned, settings.seed)
    return branches


@dataclass(frozen=True)
class Chains:
    vectors: Vectors
    sizes: Indexes
    seed: int
    #: Terms that play no part in grouping.
    ignored: frozenset[int] = frozenset()
    #: In short texts, how often and how rare a word is says little.
    of_snippets: bool = False
    #: Cut even a short list into even parts, instead of seeking its subjects.
    even: bool = False

    def grow(self, rows: Indexes, report: Callable[[float], None] = lambda done: None) -> list[Branch]:
        """The branches without labels, parents first."""
        branches, settled = [Branch(rows=rows)], 0
        for index, branch in enumerate(branches):
            if index == 0 or len(branch.rows) >= ENOUGH_DOCUMENTS:
                branch.rows, nodes = self._split(branch.rows, self._aim(len(branch.rows), is_root=index == 0))
                branches += [Branch(index, node.rows, closeness=node.closeness) for node in nodes]
            settled += len(branch.rows)
            report(settled / len(rows))
        return branches

    def features(self, rows: Indexes, *, by_mentions: bool = True) -> Features:
        return Features.select(self._mentions if by_mentions else self.vectors.subject, rows, self._worth)

    def _split(self, rows: Indexes, aim: Aim) -> tuple[Indexes, list[Node]]:
        """The rows that stay in a topic, and the nodes of its chain."""
        sizes = self.sizes[rows]
        if len(rows) < ENOUGH_DOCUMENTS:
            # Among so few, the copies are needed to tell a subject's words from those of one document.
            sample: Indexes = np.repeat(np.arange(len(rows)), np.minimum(sizes, 8))
        else:
            sample = evenly(np.arange(len(rows)), SAMPLE)
        features = self.features(rows[sample], by_mentions=self.of_snippets or not aim.even)
        by_chance = 1.1 + 7 / len(sample)  # it varies more among few rows
        if len(features.terms) < ENOUGH_TERMS or features.tendency() < max(aim.tendency, by_chance):
            return rows, []
        nodes = _winners(features, rows, sample, aim, np.random.default_rng(self.seed))
        kept = np.flatnonzero(np.bincount(nodes + 1, sizes)[1:] >= (3 if len(sample) > 12 else 2))
        if len(kept) < 2:
            return rows, []

        centres = self._centres(rows[sample], nodes[sample])[kept]
        similarity, members = centres @ centres.T, [rows[nodes == node] for node in kept]
        order = chain.untangle(similarity)
        if len(members[order[0]]) < len(members[order[-1]]):  # start from the fuller end
            order = order[::-1]
        closeness = [*similarity[order[:-1], order[1:]].astype(float).clip(0, 1).round(3).tolist(), None]
        chained = [Node(members[node], to_next) for node, to_next in zip(order, closeness, strict=True)]
        return rows[~np.isin(nodes, kept)], chained

    def _aim(self, size: int, *, is_root: bool) -> Aim:
        if is_root and (size < ENOUGH_DOCUMENTS or (size <= SHORT_LIST and not self.even)):
            return Aim(even=False, longest=chain.LONGEST, dimensions=20, alike=SAME_SUBJECT, tendency=1.3)
        longest = min(chain.LONGEST, size // _FEWEST_A_PART)
        return Aim(even=True, longest=longest, dimensions=2 * longest, alike=SAME_PART)

    def _centres(self, rows: Indexes, nodes: Indexes) -> Floats:
        """The nodes' unit centroids by plain tf-idf. What all of a chain's nodes share makes them close, too."""
        local = self._uses[rows]
        terms, columns = np.unique(local.indices, return_inverse=True)
        local = Matrix((local.data * self._idf[local.indices], columns, local.indptr), shape=(len(rows), len(terms)))
        return unit_rows(one_hot(nodes, int(nodes.max()) + 1).T @ unit_sparse_rows(local))

    @cached_property
    def _uses(self) -> Matrix:
        return reduce(add, (self.vectors.counts[attribute] for attribute in self.vectors.weights))

    @cached_property
    def _idf(self) -> Floats:
        idf = 1 + np.log((1 + len(self.sizes)) / (1 + self.vectors.frequencies))
        return (idf * (self._worth > 0)).astype(np.float32)

    @cached_property
    def _worth(self) -> Floats:
        """Filler words count less."""
        worth: Floats = np.maximum(self.vectors.quality, 0.2)
        worth[list(self.ignored)] = 0
        return worth

    @cached_property
    def _mentions(self) -> Matrix:
        """Which resource has which term, and where. The words of a whole subject are seldom rare or repeated."""
        total = Matrix(self.vectors.present.shape, dtype=np.float32)
        for attribute, weights in self.vectors.weights.items():
            counts = self.vectors.counts[attribute]
            strengths = np.repeat(weights * (1 if attribute == CONTENT else _HEADING), np.diff(counts.indptr))
            total += with_data(counts, strengths)
        return total.sqrt()


def _winners(features: Features, rows: Indexes, sample: Indexes, aim: Aim, rng: np.random.Generator) -> Indexes:
    """Each row's node, or -1 for one that has too little in common with any."""
    layout = Layout.of(features, aim.dimensions, even=aim.even)
    nodes, placed = np.full(len(rows), -1), layout.points.any(axis=1)
    if not placed.any():
        return nodes
    points, fitted = layout.points[placed], np.full(len(sample), -1)
    fitted[placed] = chain.fit_chain(points, aim.longest, aim.alike, rng)
    if len(sample) < len(rows):
        others = layout.place(rows)
        nodes = np.where(others.any(axis=1), chain.nearest(others, points, fitted[placed]), -1)
    else:  # In a large topic, strays are passed down to one where they are few.
        fitted[_strays(features.links, fitted)] = -1
    nodes[sample] = fitted
    return nodes


def _strays(links: Floats, nodes: Indexes) -> Mask:
    members = one_hot(nodes, int(nodes.max()) + 1)
    ties = np.einsum("ij,ij->i", links @ members, members)
    usual: Floats = members @ (ties @ members / members.sum(axis=0))
    return ties < STRAY * usual
