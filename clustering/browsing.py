"""The default method: split each topic into a few labelled children, from the root down.

Every split is fitted on a bounded sample and then applied to all members, so a level of the tree
costs time and memory in proportion to the number of resources.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from clustering.arrays import Indexes, evenly
from clustering.labels import Naming, name_groups, usable_terms
from clustering.level import Level, Space
from clustering.outline import Branch, children_of, rows_below
from clustering.previous import PreviousTree
from clustering.refinement import refine
from clustering.settings import TreeSettings
from clustering.splitting import first_groups, neighbourly_order
from clustering.vectors import Vectors

MOST_CHILDREN = 20
TOP_WIDTH = 16
WIDTH = 10
BIG_WIDTH = 16
LEAF = 28
PER = 9
SMALLEST = 3
SAMPLE = 3_000
LOST = 1.3
MOST_LOOSE = 20
DIMS = 40


@dataclass(frozen=True)
class Task:
    """A topic that may need splitting, and the topic of the previous tree that it continues, or -1."""

    rows: Indexes
    naming: Naming
    previous: int = -1
    is_root: bool = False


@dataclass(frozen=True)
class Splitter:
    vectors: Vectors
    #: For each row, the number of resources that it stands for.
    sizes: Indexes
    settings: TreeSettings
    previous: PreviousTree

    def grow(self, root: Task, report: Callable[[float], None]) -> list[Branch]:
        """The branches from a task down, parents first."""
        branches, tasks, work = [_branch(root, -1)], [root], _work(len(root.rows))
        done = 0.0
        for index, task in enumerate(tasks):
            branches[index].rows, children = self.split(task)
            branches += [_branch(child, index) for child in children]
            tasks += children
            done += _work(len(task.rows)) - sum(_work(len(child.rows)) for child in children)
            report(done / work)
        return branches

    def split(self, task: Task) -> tuple[Indexes, list[Task]]:
        """The rows that stay in a topic, and its children."""
        rows = task.rows
        before, old_children = self.previous.groups(task.previous, rows)
        # A topic near the limit stays as it was, split or not.
        leaf = 1 if task.is_root else LEAF if task.previous < 0 else 0.7 * LEAF if old_children else 1.3 * LEAF
        if len(rows) <= leaf or self.sizes[rows].sum() < 2 * SMALLEST:
            return rows, []
        width = _width(len(rows), task.is_root)
        sample = evenly(np.arange(len(rows)), SAMPLE)
        space = Space.fit(
            self.vectors, rows[sample], self.sizes[rows[sample]], min(DIMS, 4 + 5 * width // 2), self.settings.seed
        )
        level = Level.of(space, rows[sample], task.naming.closed)
        if len(level.terms) < 2 or not level.points.any():
            return rows, []
        groups = first_groups(level, width, self.settings.theta)
        if old_children:
            groups = _continued(level, groups, before[sample], len(old_children))
        count = max(int(groups.max()) + 1, len(old_children))
        allowed = usable_terms(self.vectors, level, groups, count, task.naming.taken["se"])
        fit = refine(level, groups, before[sample], count, allowed)

        closed = np.array([not label for label in fit.reader.labels])
        if closed.sum() > count - 2:
            return rows, []
        groups, costs = fit.file(space, rows, before, np.flatnonzero(closed))
        groups[self._misfits(rows, groups, costs, level.terms, fit.reader.labels)] = -1
        sizes = np.bincount(groups + 1, self.sizes[rows], count + 1)[1:]
        kept = np.flatnonzero(sizes >= SMALLEST)
        if len(kept) < 2:
            return rows, []
        kept = kept[neighbourly_order(fit.centres[kept] @ fit.centres[kept].T)]
        if old_children:  # people remember where a topic stood
            kept = np.array(sorted(kept, key=lambda group: min(group, len(old_children))))
        position = np.full(count + 1, -1)
        position[kept] = np.arange(len(kept))
        groups = position[groups]
        members = [rows[groups == child] for child in range(len(kept))]
        terms = [fit.reader.labels[group] for group in kept]
        namings = name_groups(self.vectors, level, groups[sample], members, task.naming, terms)
        continued = [old_children[group] if group < len(old_children) else -1 for group in kept]
        return rows[groups < 0], [Task(*child) for child in zip(members, namings, continued, strict=True)]

    def _misfits(
        self, rows: Indexes, groups: Indexes, costs: np.ndarray, terms: Indexes, labels: list[list[int]]
    ) -> Indexes:
        """The few rows to which no label leads; they stay in the inner topic."""
        worst = np.argsort(-costs, kind="stable")[: min(MOST_LOOSE, len(rows) // 6)]
        present = self.vectors.present

        def unmentioned(index: int) -> bool:
            own = present.indices[present.indptr[rows[index]] : present.indptr[rows[index] + 1]]
            return not set(own.tolist()) & set(terms[labels[groups[index]]].tolist())

        blind = np.log(1 + np.exp(-1.0) * len(labels))
        return np.array(
            [index for index in worst.tolist() if costs[index] > LOST * blind * 0.5 and unmentioned(index)], int
        )


def label_branches(vectors: Vectors, branches: Sequence[Branch], banned: frozenset[int], seed: int = 0) -> None:
    """Label a finished tree, moving nothing."""
    below, namings = rows_below(branches), {0: Naming.root(banned)}
    for index, children in enumerate(children_of(branches)):
        children = [child for child in children if len(below[child])]
        if not children:
            continue
        members = [below[child] for child in children]
        samples = [evenly(rows, max(10, SAMPLE * len(rows) // len(below[index]))) for rows in members]
        samples.append(evenly(branches[index].rows, SAMPLE // 10))
        rows = np.concatenate(samples)
        groups = np.repeat([*range(len(children)), -1], [len(sample) for sample in samples])
        space = Space.fit(vectors, rows, np.ones(len(rows), int), min(DIMS, 4 + 5 * len(children) // 2), seed)
        level = Level.of(space, rows, namings[index].closed)
        for child, naming in zip(children, name_groups(vectors, level, groups, members, namings[index]), strict=True):
            namings[child] = naming
            branches[child].labels, branches[child].label_terms = naming.labels, naming.se_terms


def _branch(task: Task, parent: int) -> Branch:
    return Branch(parent=parent, labels=task.naming.labels, label_terms=task.naming.se_terms)


def _width(size: int, is_root: bool) -> int:
    widest = TOP_WIDTH if is_root else WIDTH if size < 400 else BIG_WIDTH
    return min(widest, size, max(4 if is_root else 2, round(size / PER)))


def _work(size: int) -> float:
    return size * (1 + np.log(max(1, size / LEAF))) + 1e-9  # type: ignore[no-any-return]


def _continued(level: Level, fresh: Indexes, before: Indexes, old_count: int) -> Indexes:
    """The previous groups, with each newcomer in the nearest. A fresh group made of newcomers is a new topic."""
    known = before >= 0
    if not known.any():
        return fresh
    sums = np.zeros((old_count, level.points.shape[1]), np.float32)
    np.add.at(sums, before[known], level.points[known])
    nearness = level.points @ (sums / np.maximum(np.linalg.norm(sums, axis=1), 1e-9)[:, None]).T
    groups = np.where(known, before, nearness.argmax(axis=1))
    newcomers, sizes = np.bincount(fresh, ~known), np.bincount(fresh)
    novel = [g for g in np.argsort(-newcomers, kind="stable") if newcomers[g] >= max(SMALLEST, 0.6 * sizes[g])]
    for number, group in enumerate(novel[: max(0, MOST_CHILDREN - old_count)], old_count):
        groups[(fresh == group) & ~known] = number
    return groups
