"""Labels and groups, fitted to each other: each resource goes where a reader would look for it."""

from dataclasses import dataclass

import numpy as np

from clustering import reader as reading
from clustering.arrays import Floats, Indexes, one_hot
from clustering.level import Level, Space, recall_of
from clustering.reader import Reader
from clustering.splitting import centres

ROUNDS = 3
COHESION = 0.9
BALANCE = 0.2
FIRST_MOVE = 1
#: What moving a resource out of the topic that it had in the previous tree must save.
LOYALTY = 2.5
_BATCH = 20_000
_NEVER = 1e3


@dataclass(frozen=True)
class Fit:
    reader: Reader
    centres: Floats
    crowding: Floats

    def standing_costs(self, points: Floats, before: Indexes) -> Floats:
        """What speaks against a group whatever its label: it is far off, crowded, or not the row's old one."""
        loyalty = LOYALTY * one_hot(before, len(self.centres))
        return self.crowding - COHESION * (points @ self.centres.T) - loyalty  # type: ignore[no-any-return]

    def file(self, space: Space, rows: Indexes, before: Indexes, closed: Indexes) -> tuple[Indexes, Floats]:
        """The best open group for each row, and the cost of finding the row there."""
        level, groups, costs = self.reader.level, [], []
        terms = level.terms[[term for label in self.reader.labels for term in label]]
        for start in range(0, len(rows), _BATCH):
            batch = rows[start : start + _BATCH]
            if len(rows) == len(level.rows):
                points, finding = level.points, self.reader.costs()
            else:
                points = space.points(batch)
                finding = self.reader.costs_of(recall_of(space.vectors, batch, terms), points)
            total = finding + self.standing_costs(points, before[start : start + _BATCH])
            total[:, closed] = _NEVER
            groups.append(total.argmin(axis=1))
            costs.append(finding[np.arange(len(batch)), groups[-1]])
        return np.concatenate(groups), np.concatenate(costs)


def refine(level: Level, groups: Indexes, before: Indexes, count: int, allowed: Floats) -> Fit:
    """Grow all labels a term at a time, refiling after each; then start again from the better groups.

    before: each row's group in the previous tree, or -1.
    """
    for _ in range(ROUNDS):
        sizes = np.bincount(groups, minlength=count).astype(np.float32)
        means = np.zeros((count, level.points.shape[1]), np.float32)
        means[: groups.max() + 1] = centres(level.points, groups)
        fit = Fit(Reader(level, count), means, np.where(sizes > 0, BALANCE * np.log(sizes + 1), _NEVER))
        standing, open_terms, start = fit.standing_costs(level.points, before), allowed * (sizes > 0), groups
        for step in range(reading.MOST_TERMS):
            if not fit.reader.extend(groups, open_terms, standing if step >= FIRST_MOVE else None):
                break
            if step + 1 >= FIRST_MOVE:
                groups = (fit.reader.costs() + standing).argmin(axis=1)
        if np.array_equal(start, groups):
            break
    return fit
