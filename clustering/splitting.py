"""The first grouping of a topic: a Ward dendrogram, cut, settled, and collapsed by explanations."""

import numpy as np
from scipy.cluster import hierarchy

from clustering.arrays import Floats, Indexes, evenly, one_hot, unit_rows
from clustering.level import Level

MOST_CHILDREN = 20
SMALLEST_TOPIC = 3
_AGGLOMERATED_ROWS = 1_000
_SETTLING_PASSES = 4
_KNOWN_BY = 0.5
_NEARLY_ALL = 0.7
#: One word is a thinner reason than a whole explanation, so its share of pairs must be much nearer to 1.
HEADING_POWER = 4


def first_groups(level: Level, count: int, theta: float) -> Indexes:
    """A group from 0 up for each row; at most `count` groups."""
    sample = evenly(np.arange(len(level.rows)), _AGGLOMERATED_ROWS)
    points = level.points[sample]
    groups = hierarchy.fcluster(hierarchy.ward(_distances(points)), count, "maxclust") - 1
    for _ in range(_SETTLING_PASSES):
        groups = (level.points @ centres(points, renumbered(groups)).T).argmax(axis=1)
        points = level.points
    return _collapse(level, renumbered(groups), theta)


def centres(points: Floats, groups: Indexes) -> Floats:
    return unit_rows(one_hot(groups, int(groups.max()) + 1).T @ points)


def renumbered(groups: Indexes) -> Indexes:
    """The same groups, numbered without gaps."""
    return (np.cumsum(np.bincount(groups) > 0) - 1)[groups]


def neighbourly_order(similarity: Floats) -> list[int]:
    """An order in which similar items are adjacent: the closest ends are joined until one chain is left."""
    size = len(similarity)
    chains = [[item] for item in range(size)]
    for cell in np.argsort(-np.triu(similarity + 2, 1), axis=None, kind="stable")[: size * (size - 1) // 2].tolist():
        first, second = divmod(cell, size)
        left, right = chains[first], chains[second]
        if left is not right and first in (left[0], left[-1]) and second in (right[0], right[-1]):
            chain = (left if left[-1] == first else left[::-1]) + (right if right[0] == second else right[::-1])
            for item in chain:
                chains[item] = chain
    return chains[0]


def _distances(points: Floats) -> Floats:
    """Euclidean, in SciPy's condensed form. A matrix product is several times quicker than `pdist`."""
    products = points @ points.T
    squares = products.diagonal()
    upper = np.less.outer(np.arange(len(points)), np.arange(len(points)))
    return np.sqrt(np.maximum((squares[:, None] + squares - 2 * products)[upper], 0))


def _collapse(level: Level, groups: Indexes, theta: float) -> Indexes:
    """Join groups that hold together for the same reason, so that a subject lies in one place.

    A group's explanation is, for each term, the share of its pairs in which both have it, beyond the
    share in the whole topic. The published product over all terms is near 0 for any real text, so two
    explanations are compared by their cosine. Two groups also have the same reason if nearly all
    the pairs across them share a word by which both are known, and which much of the topic lacks.
    """
    members = one_hot(groups, int(groups.max()) + 1)
    sums, sizes = (level.present @ members).T, members.sum(axis=0)
    having = sums.sum(axis=0)
    usual = having / len(groups)
    # A word that most members merely mention is less of a reason than one that they are about.
    prominence = np.sqrt(level.mean_recall.sum(axis=1) / (1 + having))
    headings = ((level.recall[0] > _KNOWN_BY) @ members).T * (usual < _NEARLY_ALL)
    for _ in range(len(sizes) - 2):
        divisors = np.maximum(sizes, 1)[:, None]
        reasons = unit_rows(np.maximum((sums / divisors) ** 2 - usual**2, 0) * prominence)
        shares = (headings / divisors)[:, (headings > theta * divisors).sum(axis=0) > 1]
        headed = (shares[:, None] * shares).max(axis=2, initial=0) ** HEADING_POWER
        alike = np.triu(np.maximum(reasons @ reasons.T, headed), 1)
        kept, joined = divmod(int(alike.argmax()), len(sizes))
        if alike[kept, joined] <= theta:
            break
        groups = np.where(groups == joined, kept, groups)
        for totals in (sums, headings, sizes):
            totals[kept] += totals[joined]
            totals[joined] = 0
    return renumbered(groups)
