"""The default method: split each topic into a few labelled children, from the root down.

Every split is fitted on a bounded sample and then applied to all members, so a level of the tree
costs time and memory in proportion to the number of resources.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from clustering.arrays import Indexes, evenly
from clustering.labels import name_groups, term_factors
from clustering.level import Level, Space
from clustering.outline import Branch, rows_below
from clustering.parallel import spread
from clustering.previous import PreviousTree, continue_groups
from clustering.refinement import refine
from clustering.settings import TreeSettings
from clustering.splitting import MOST_CHILDREN, SMALLEST_TOPIC, first_groups, neighbourly_order
from clustering.tree import children_of
from clustering.vectors import Vectors
from clustering.wording import Naming

#: A list this long is read as quickly as it could be split and one part opened.
LEAF = 32
WIDTH = 16
#: The root of a large collection takes all the children that a topic may have.
_LARGE_COLLECTION = 3_000
#: A topic whose children will be leaves gets one for every so many rows, up to a limit.
ROWS_A_LEAF = 13
NARROW_WIDTH = 9
SAMPLE = 2_500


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
        """The branches from a task down, parents first. The topics of one depth are split side by side."""
        branches, tasks, left = [Branch()], {0: root}, _work(root)
        self.vectors.prepare()
        with spread(self.split, len(root.rows)) as split_all:
            while tasks:
                depth, tasks = tasks, {}
                for (index, task), (rows, children) in zip(depth.items(), split_all(depth.values()), strict=True):
                    branches[index].rows = rows
                    left -= _work(task)
                    for child in children:
                        if self._is_large(child):
                            tasks[len(branches)] = child
                            left += _work(child)
                        branches.append(Branch(index, child.rows, child.naming.labels, child.naming.se_terms))
                    report(1 - left / _work(root))
        return branches

    def split(self, task: Task) -> tuple[Indexes, list[Task]]:
        """The rows that stay in a topic, and its children."""
        rows, vectors, width = task.rows, self.vectors, _width(task)
        if len(rows) < 2 or self.sizes[rows].sum() < 2 * SMALLEST_TOPIC:
            return rows, []
        sample = evenly(np.arange(len(rows)), SAMPLE)
        space = Space.fit(vectors, rows[sample], self.sizes[rows[sample]], width, self.settings.seed)
        level = Level.of(space, len(rows), task.naming.closed)
        if len(level.terms) < 2 or not level.points.any():
            return rows, []
        before, olds = self.previous.groups(task.previous, rows)
        # Without newcomers enough for a new topic, a fresh grouping would have nothing to add.
        settled = (before[sample] < 0).sum() < min(SMALLEST_TOPIC, len(sample))
        fresh = np.zeros(len(sample), int) if settled else first_groups(level, width, self.settings.theta)
        groups = continue_groups(level.points, fresh, before[sample], len(olds))
        olds = olds + [-1] * (int(groups.max()) + 1 - len(olds))
        formers = [self.previous.labels(old) for old in olds]
        fit = refine(level, groups, before[sample], term_factors(vectors, level, groups, task.naming, "se", formers))
        if sum(map(bool, fit.reader.labels)) < 2:
            return rows, []

        groups = fit.file(space, rows, before)
        kept = np.flatnonzero(np.bincount(groups + 1, self.sizes[rows], len(olds) + 1)[1:] >= SMALLEST_TOPIC)
        if len(kept) < 2:
            return rows, []
        kept = kept[neighbourly_order(fit.centres[kept] @ fit.centres[kept].T)]
        # People remember where a topic stood, so old ones keep their order and new ones follow.
        order = sorted(kept.tolist(), key=lambda group: olds[group] if olds[group] >= 0 else math.inf)
        position = np.full(len(olds) + 1, -1)
        position[order] = np.arange(len(order))
        groups = position[groups]
        members = [rows[groups == child] for child in range(len(order))]
        fitted = [fit.reader.labels[group] for group in order]
        namings = name_groups(vectors, level, groups[sample], members, task.naming, [formers[g] for g in order], fitted)
        return rows[groups < 0], list(map(Task, members, namings, [olds[group] for group in order]))

    def _is_large(self, task: Task) -> bool:
        """A topic near the limit stays as it was, split or not."""
        slack = 1.0 if task.previous < 0 else 0.7 if self.previous.was_split(task.previous) else 1.3
        return len(task.rows) > slack * LEAF


def label_branches(vectors: Vectors, branches: Sequence[Branch], banned: frozenset[int], seed: int = 0) -> None:
    """Label a finished tree, moving nothing. Labels that the branches have are kept as far as they are still earned."""
    below = rows_below(branches)
    families = [[child for child in children if len(below[child])] for children in children_of(branches)]

    def name_children(parent: tuple[int, Naming]) -> list[Naming]:
        index, naming = parent
        members = [below[child] for child in families[index]]
        samples = [evenly(rows, max(10, SAMPLE * len(rows) // len(below[index]))) for rows in members]
        samples.append(evenly(branches[index].rows, SAMPLE // 10))
        rows = np.concatenate(samples)
        groups = np.repeat([*range(len(members)), -1], [len(sample) for sample in samples])
        space = Space.fit(vectors, rows, np.ones(len(rows), int), len(members), seed)
        level = Level.of(space, len(below[index]), naming.closed)
        return name_groups(vectors, level, groups, members, naming, [branches[c].labels for c in families[index]])

    parents = [(0, Naming.root(banned))] if families[0] else []
    vectors.prepare()
    with spread(name_children, len(below[0])) as name_all:
        while parents:
            children = [child for index, _ in parents for child in families[index]]
            named = list(zip(children, [naming for family in name_all(parents) for naming in family], strict=True))
            for child, naming in named:
                branches[child].labels, branches[child].label_terms = naming.labels, naming.se_terms
            parents = [(child, naming) for child, naming in named if families[child]]


def _width(task: Task) -> int:
    """The root is wide, since a wrong turn costs most there. A topic whose children will be leaves is narrow."""
    size = len(task.rows)
    if task.is_root:
        return min(WIDTH if size < _LARGE_COLLECTION else MOST_CHILDREN, size, round(1.3 * math.sqrt(size)))
    return WIDTH if size > 12 * LEAF else min(NARROW_WIDTH, round(size / ROWS_A_LEAF))


def _work(task: Task) -> float:
    return len(task.rows) * (1 + math.log(max(1, len(task.rows) / LEAF)))
