"""Labels and groups, fitted to each other: each resource goes where a reader would look for it."""

from dataclasses import dataclass

import numpy as np

from clustering.arrays import Floats, Indexes, largest, one_hot
from clustering.cells import cells_of
from clustering.level import Level, Space, recall_of
from clustering.reader import MOST_TERMS, Reader
from clustering.splitting import centres

ROUNDS = 3
#: What nearness to a group's centre is worth, and what its size costs, beside the cost of finding.
COHESION = 0.9
BALANCE = 0.2
#: What moving a resource out of the topic that it had in the previous tree must save.
LOYALTY = 2.5
#: A row that has no word of its label stays in the group if it is this similar to the centre.
ALIKE = 0.4
MOST_LOOSE = 20
_BATCH = 20_000
_NEVER = 1e3


@dataclass(frozen=True)
class Fit:
    reader: Reader
    centres: Floats
    crowding: Floats

    def standing_costs(self, points: Floats, before: Indexes) -> Floats:
        """(groups, rows): what speaks against a group whatever its label: distance, crowding, and moving away."""
        loyalty = LOYALTY * one_hot(before, len(self.centres)).T
        return self.crowding[:, None] - COHESION * (self.centres @ points.T) - loyalty

    def file(self, space: Space, rows: Indexes, before: Indexes) -> Indexes:
        """The best group for each row, or -1 for the few to which no label leads."""
        level, labels = self.reader.level, self.reader.labels
        candidates = [term for label in labels for term in label]
        terms = level.terms[candidates]
        owners = one_hot(np.repeat(np.arange(len(labels)), [len(label) for label in labels]), len(labels)).T
        groups, misfit = np.empty(len(rows), int), np.empty(len(rows))
        for start in range(0, len(rows), _BATCH):
            part = slice(start, start + _BATCH)
            if len(rows) == len(level.rows):
                points, finding, present = level.points, self.reader.costs(), level.present[candidates]
            else:
                points = space.points(rows[part])
                finding = self.reader.costs_of(recall_of(space.vectors, rows[part], terms), points)
                present = cells_of(space.vectors.present, rows[part]).within(terms).by_column()
            total = finding + self.standing_costs(points, before[part]) + _NEVER * ~owners.any(axis=1, keepdims=True)
            groups[part] = total.argmin(axis=0)
            chosen = groups[part], np.arange(len(points))
            named = (owners @ present)[chosen] > 0
            likeness = (self.centres @ points.T)[chosen]
            misfit[part] = np.where(named | (likeness > ALIKE) | (before[part] == groups[part]), 0, finding[chosen])
        groups[largest(misfit, min(MOST_LOOSE, len(rows) // 5))] = -1
        return groups


def refine(level: Level, groups: Indexes, before: Indexes, allowed: Floats) -> Fit:
    """Grow all labels a term at a time, refiling after each; then start again from the better groups.

    before: each row's group in the previous tree, or -1. allowed: (groups, candidates).
    """
    count = len(allowed)
    for _ in range(ROUNDS):
        sizes = np.bincount(groups, minlength=count).astype(np.float32)
        means = np.zeros((count, level.points.shape[1]), np.float32)
        means[: groups.max() + 1] = centres(level.points, groups)
        fit = Fit(Reader(level, count), means, np.where(sizes > 0, BALANCE * np.log(sizes + 1), _NEVER))
        standing, open_terms, start = fit.standing_costs(level.points, before), allowed * (sizes > 0)[:, None], groups
        for step in range(MOST_TERMS):
            if not fit.reader.extend(groups, open_terms, standing if step else None):
                break
            groups = (fit.reader.costs() + standing).argmin(axis=0)
        if np.array_equal(start, groups):
            break
    return fit
