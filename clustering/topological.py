"""Topological trees: every topic's children are the nodes of a chain, so neighbours are related.

A chain is fitted on a bounded sample, so a level of the tree costs time in proportion to the resources.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import add
from typing import NamedTuple

import numpy as np

from clustering import chain_nodes
from clustering.arrays import Floats, Indexes, Matrix, evenly, with_data
from clustering.browsing import LEAF, label_branches
from clustering.chain import LONGEST, fit_chain
from clustering.chain_features import Features, Layout
from clustering.chain_order import arrange, similarities, telling_words
from clustering.outline import Branch
from clustering.previous import PreviousTree, continue_groups
from clustering.resources import CONTENT
from clustering.settings import TreeSettings
from clustering.vectors import Vectors

#: The first two tests for a child chain. The third is `Features.tendency`.
ENOUGH_DOCUMENTS = LEAF + 1
ENOUGH_TERMS = 2
#: Up to this many resources are a list whose subjects are sought; more need an even first level to be browsed.
SHORT_LIST = 300
SAMPLE = 800
#: A chain has at most one node for so many rows. Among snippets, a smaller part is mostly chance.
_ROWS_A_PART = 7
_SNIPPETS_A_PART = 11
#: Set phrases alone give the snippets of one subject a tendency of up to this.
_SNIPPET_TENDENCY = 1.5
#: How many mentions in the text a word in a title or tag is worth, at equal weights.
_HEADING = 3.5
_MENTIONS_POWER = 0.625
#: A topic of the previous tree keeps its chain down to this size.
_STILL_ENOUGH = 20
#: By how much another node's cosine must be higher for a document to leave the one that it was in.
_WORTH_MOVING = 0.7


class Aim(NamedTuple):
    """What a chain is to find: whole subjects, however uneven, or `even` parts to browse through."""

    even: bool
    longest: int
    dimensions: int
    #: The factor on n·log m in the criterion for the length.
    penalty: float = 0.5
    #: The least tendency to cluster that is worth a chain.
    tendency: float = 1.0


# A node too many is joined later, but one too few is never made up for. Hence the lower penalty.
_SUBJECTS = Aim(even=False, longest=12, dimensions=20, penalty=0.3, tendency=1.2)


class Node(NamedTuple):
    rows: Indexes
    closeness: float | None
    #: The topic of the previous tree that it continues, or -1.
    former: int


class Chain(NamedTuple):
    """The children of one branch, in their order."""

    parent: int
    nodes: list[Node]
    strays: Indexes
    #: The rows that it was fitted on, their features, and the position of each one's node, or -1.
    sample: Indexes
    features: Features
    groups: Indexes


def grow_chains(
    vectors: Vectors,
    rows: Indexes,
    sizes: Indexes,
    settings: TreeSettings,
    banned: frozenset[int],
    report: Callable[[float], None],
    previous: PreviousTree | None = None,
) -> list[Branch]:
    """The labelled branches, parents first. `sizes` says how many resources each row stands for."""
    branches, settled = [Branch(rows=rows)], 0
    for chain in Grower(vectors, sizes, settings.seed, previous=previous).grow(branches):
        settled += sum(len(node.rows) for node in chain.nodes if len(node.rows) < ENOUGH_DOCUMENTS)
        report(0.6 * min(1, settled / len(rows)))
    label_branches(vectors, branches, banned, settings.seed)
    return branches


@dataclass(frozen=True)
class Grower:
    vectors: Vectors
    sizes: Indexes
    seed: int
    #: Terms that play no part in grouping.
    ignored: frozenset[int] = frozenset()
    #: In short texts, how often and how rare a word is says little.
    of_snippets: bool = False
    #: Cut even a short list into even parts, instead of seeking its subjects.
    even: bool = False
    previous: PreviousTree | None = None

    def grow(self, branches: list[Branch]) -> Iterator[Chain]:
        """Extends a list that holds only the root, parents first, and yields each chain as it is made."""
        previous, formers = self.previous, [0]  # for each branch, the previous topic that it continues, or -1
        for index, branch in enumerate(branches):
            rows = branch.rows
            before, olds = previous.groups(formers[index], rows) if previous else (rows[:0], [])
            if index and len(rows) < (_STILL_ENOUGH if olds else ENOUGH_DOCUMENTS):
                continue
            if not (chain := self._chain(index, rows, before, olds)):
                continue
            branch.rows = chain.strays
            for node in chain.nodes:
                formers.append(node.former)
                labels = previous.labels(node.former) if previous else {}
                branches.append(Branch(index, node.rows, labels, closeness=node.closeness))
            yield chain

    def _chain(self, parent: int, rows: Indexes, before: Indexes, olds: list[int]) -> Chain | None:
        """olds: the children that the topic had in the previous tree. before: each row's position among them."""
        aim, sample = self._aim(len(rows), is_root=parent == 0), self._sample(rows)
        evidence = self._mentions if self.of_snippets or not aim.even else self.vectors.subject
        features = Features.select(evidence, rows[sample], self._worth)
        by_chance = 1.1 + 7 / len(sample)  # it varies more among few rows
        if len(features.terms) < ENOUGH_TERMS or not (olds or features.tendency >= max(aim.tendency, by_chance)):
            return None
        points, winners = _winners(features, rows, sample, aim, np.random.default_rng(self.seed))
        if 2 * len(olds) <= winners.max():  # a chain that its topic has outgrown is replaced
            olds = []
        if olds:
            winners = _continued(points, winners, before, len(olds))
        sizes = np.bincount(winners + 1, self.sizes[rows])[1:]
        kept = np.flatnonzero(sizes >= (3 if len(sample) > 12 else 2))
        groups = _numbered(winners, kept)
        if len(kept) < 2 or (not aim.even and not olds and chain_nodes.is_one_subject(features, groups[sample])):
            return None

        similarity = similarities(self.vectors, self._words, rows[sample], groups[sample], len(kept))
        order = arrange(similarity, sizes[kept], is_known=bool(olds))
        groups = _numbered(groups, order)
        closeness = [*similarity[order[:-1], order[1:]].clip(0, 1).round(3).tolist(), None]
        nodes = [
            Node(rows[groups == place], closeness[place], olds[node] if node < len(olds) else -1)
            for place, node in enumerate(kept[order].tolist())
        ]
        return Chain(parent, nodes, rows[groups < 0], rows[sample], features, groups[sample])

    def _sample(self, rows: Indexes) -> Indexes:
        """The positions of the rows that a chain is fitted on."""
        if len(rows) >= ENOUGH_DOCUMENTS:
            return evenly(np.arange(len(rows)), SAMPLE)
        # Among so few, the copies are needed to tell a subject's words from those of one document.
        return np.repeat(np.arange(len(rows)), np.minimum(self.sizes[rows], 8))

    def _aim(self, size: int, *, is_root: bool) -> Aim:
        if is_root and (size < ENOUGH_DOCUMENTS or (size <= SHORT_LIST and not self.even)):
            return _SUBJECTS
        longest = min(LONGEST, max(2, size // (_SNIPPETS_A_PART if self.of_snippets else _ROWS_A_PART)))
        tendency = _SNIPPET_TENDENCY if self.of_snippets and not is_root else 1.0
        return Aim(even=True, longest=longest, dimensions=2 * longest, tendency=tendency)

    @cached_property
    def _worth(self) -> Floats:
        """Filler words count less."""
        worth: Floats = np.sqrt(np.maximum(self.vectors.quality, 0.2))
        worth[list(self.ignored)] = 0
        return worth

    @cached_property
    def _words(self) -> Indexes:
        return telling_words(self.vectors.vocabulary, self._worth)

    @cached_property
    def _mentions(self) -> Matrix:
        """Which resource has which term, and where. The words of a whole subject are seldom rare or repeated."""
        places = [Matrix(self.vectors.present.shape, dtype=np.float32)] if not self.vectors.weights else []
        for attribute, weights in self.vectors.weights.items():
            counts = self.vectors.counts[attribute]
            strengths = np.repeat(weights * (1 if attribute == CONTENT else _HEADING), np.diff(counts.indptr))
            places.append(with_data(counts, strengths))
        total = reduce(add, places)
        return with_data(total, total.data**_MENTIONS_POWER)


def _winners(
    features: Features, rows: Indexes, sample: Indexes, aim: Aim, rng: np.random.Generator
) -> tuple[Floats, Indexes]:
    """Each row's point, and its node, or -1 if it has too little in common with any."""
    layout = Layout.of(features, aim.dimensions, even=aim.even)
    placed, is_sampled = layout.points.any(axis=1), len(sample) < len(rows)
    points = layout.place(rows) if is_sampled else np.zeros((len(rows), layout.points.shape[1]), np.float32)
    points[sample], nodes = layout.points, np.full(len(rows), -1)
    if not placed.any():
        return points, nodes
    members, fitted = layout.points[placed], np.full(len(sample), -1)
    trained = fit_chain(members, aim.longest, aim.penalty, rng)
    if aim.even:
        fitted[placed] = chain_nodes.join_parts(members, trained)
    else:
        fitted[placed] = chain_nodes.join_subjects(members, trained, features.present[placed])
    if is_sampled:  # In a large topic, strays are passed down to one where they are few.
        nodes = np.where(points.any(axis=1), chain_nodes.fits(points, members, fitted[placed]).argmax(axis=1), -1)
    else:
        fitted[chain_nodes.strays(features.links, fitted)] = -1
    nodes[sample] = fitted
    return points, nodes


def _continued(points: Floats, fresh: Indexes, before: Indexes, old_count: int) -> Indexes:
    """The previous nodes, with newcomers and with documents that have changed their subject placed anew."""
    fits = chain_nodes.fits(points, points, before)
    stays = (before >= 0) & (fits[np.arange(len(points)), before] >= fits.max(axis=1) - _WORTH_MOVING)
    nodes = continue_groups(points, fresh + 1, np.where(stays, before, -1), old_count)
    return np.where(stays | (fresh >= 0), nodes, -1)


def _numbered(nodes: Indexes, order: Indexes) -> Indexes:
    """Each node's position in `order`, or -1."""
    positions = np.full(nodes.max() + 2, -1)
    positions[order] = np.arange(len(order))
    return positions[nodes]
