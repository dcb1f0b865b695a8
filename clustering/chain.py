"""The growing chain: a one-dimensional self-organising map that finds its own length (after Freeman).

Everything here works on dense points of unit length, one a row.
"""

import numpy as np

from clustering.arrays import Floats, Indexes, unit_rows

LONGEST = 16
#: The learning rate α and the width of the Gaussian h, in nodes, for each pass over the points.
_SCHEDULE = ((1.0, 0.55), (0.6, 0.25))

_NODES = np.arange(LONGEST)
_PULLS = [
    (rate * np.exp(-0.5 * ((_NODES[:, None] - _NODES) / width) ** 2)).astype(np.float32) for rate, width in _SCHEDULE
]


def fit_chain(points: Floats, longest: int, penalty: float, rng: np.random.Generator) -> Indexes:
    """Each point's node in the chain of the best length, numbered along the chain without gaps."""
    chains = grow(points, min(longest, len(points) // 2, LONGEST), rng)
    return np.unique(chains[criterion(points, chains, penalty).argmin()], return_inverse=True)[1]


def grow(points: Floats, longest: int, rng: np.random.Generator) -> Indexes:
    """(lengths, points): the winners in a chain of 2 nodes, then of 3, and so on."""
    first = points[rng.integers(len(points))]
    weights, chains = np.stack([first, points[(points @ first).argmin()]]), []
    while True:
        length, fits = len(weights), points.dot(weights.T)
        for pull in _PULLS:
            # wⱼ ← normalise(wⱼ + α·h(j, c)·x), for all points at once, so that their order does not count.
            weights = unit_rows(weights + pull[:length].take(fits.argmax(axis=1), axis=1).dot(points))
            fits = points.dot(weights.T)
        chains.append(winners := fits.argmax(axis=1))
        if length >= longest:
            return np.array(chains)
        # A win counts as far as the node misses the point, or one large, uniform subject would draw every new node.
        misses = 1 - fits[np.arange(len(points)), winners]
        weights = insert_node(weights, int(np.bincount(winners, misses).argmax()))


def insert_node(weights: Floats, busiest: int) -> Floats:
    """One more node beside the busiest: towards its farther neighbour, or outwards at an end."""
    own = weights[busiest]
    if busiest in (0, len(weights) - 1):
        place, inner = (0, 1) if busiest == 0 else (len(weights), busiest - 1)
        new = 1.3 * own - 0.3 * weights[inner]
    else:
        other = busiest - 1 if own @ weights[busiest - 1] < own @ weights[busiest + 1] else busiest + 1
        place, new = max(busiest, other), 0.7 * own + 0.3 * weights[other]
    return np.concatenate([weights[:place], unit_rows(new[None]), weights[place:]])


def criterion(points: Floats, chains: Indexes, penalty: float = 0.5) -> Floats:
    """For each chain, (1/m)·Σⱼ mⱼ·H(Cⱼ) + (1/m)·penalty·n·log m, over the n nodes that won a point.

    As published, the second term is not divided by m, and so dwarfs an entropy between 0 and 1.
    H is the quadratic entropy 1 − ‖mean‖²: 0 for a node of identical points, 1 for one of unrelated points.
    """
    members = (chains[:, None] == _NODES[: chains.max() + 1, None]).astype(np.float32)
    sizes, count = members.sum(axis=2), len(points)
    order = (((members @ points) ** 2).sum(axis=2) / np.maximum(sizes, 1)).sum(axis=1)
    return (count - order + penalty * (sizes > 0).sum(axis=1) * np.log(count)) / count
