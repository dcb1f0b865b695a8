"""The growing chain: a one-dimensional self-organising map that finds its own length (after Freeman).

Everything here works on dense points of unit length, one a row.
"""

from collections.abc import Iterator

import numpy as np

from clustering.arrays import Floats, Indexes, one_hot, unit_rows

LONGEST = 16
#: The learning rate α and the width of the Gaussian h, in nodes, for each pass over the points.
_SCHEDULE = ((1.0, 0.6), (0.7, 0.4), (0.4, 0.2))
_SETTLING_PASSES = 4

_STEPS = np.subtract.outer(np.arange(LONGEST), np.arange(LONGEST))
_PULLS = [(rate * np.exp(-0.5 * (_STEPS / width) ** 2)).astype(np.float32) for rate, width in _SCHEDULE]


def fit_chain(points: Floats, longest: int, alike: float, rng: np.random.Generator) -> Indexes:
    """Each point's node, numbered along the chain without gaps.

    Nodes whose points have a mean cosine above `alike` are taken for one subject.
    """
    chains = grow(points, min(longest, len(points) // 2, LONGEST), rng)
    nodes = min(chains, key=lambda nodes: criterion(points, nodes))
    for _ in range(2):
        nodes = _settle(points, _fuse(points, nodes, alike), alike)
    return np.unique(nodes, return_inverse=True)[1]


def grow(points: Floats, longest: int, rng: np.random.Generator) -> Iterator[Indexes]:
    """The points' winners in a chain of 2 nodes, then of 3, and so on."""
    first = points[rng.integers(len(points))]
    weights = np.stack([first, points[(points @ first).argmin()]])
    winners = (points @ weights.T).argmax(axis=1)
    while True:
        length = len(weights)
        for pull in _PULLS:
            # wⱼ ← normalise(wⱼ + α·h(j, c)·x), for all points at once, so that their order does not count.
            weights = unit_rows(weights + pull[:length].take(winners, axis=1) @ points)
            winners = (points @ weights.T).argmax(axis=1)
        yield winners
        if length >= longest:
            return
        # A win counts as far as the node misses the point, or one large, uniform subject would draw every new node.
        misses = 1 - np.einsum("ij,ij->i", points, weights[winners])
        weights = insert_node(weights, int(np.bincount(winners, misses).argmax()))
        winners = (points @ weights.T).argmax(axis=1)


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


def criterion(points: Floats, nodes: Indexes) -> float:
    """(1/m)·Σⱼ mⱼ·H(Cⱼ) + (1/m)·½·n·log m, over the n nodes that won a point.

    As published, the penalty is not divided by m, and so dwarfs an entropy between 0 and 1.
    H is the quadratic entropy 1 − ‖mean‖²: 0 for a node of identical points, 1 for one of unrelated points.
    """
    sums, sizes = _sums(points, nodes)
    order = (np.einsum("ij,ij->i", sums, sums) / np.maximum(sizes, 1)).sum()
    return float(1 - order / len(points) + np.count_nonzero(sizes) * np.log(len(points)) / (2 * len(points)))


def nearest(points: Floats, members: Floats, nodes: Indexes) -> Indexes:
    """For each further point, the node whose `members` lie in the most similar direction."""
    return (points @ unit_rows(_sums(members, nodes)[0]).T).argmax(axis=1)


def untangle(similarity: Floats) -> Indexes:
    """An order of the chain's nodes: stretches are turned round or moved while that brings neighbours closer."""
    size = len(similarity)
    # One more node, equally far from all, closes the chain to a ring, so that its ends need no special case.
    padded = np.zeros((size + 1, size + 1))
    padded[:size, :size] = similarity
    places = np.arange(size + 1)
    ring, far_apart = places.copy(), places[:, None] + 2 <= places
    while True:
        before, after = ring[places - 1], ring[places - size]
        links = padded[ring, after]
        direct, crossed = padded[ring[:, None], ring], padded[ring[:, None], after]
        turning = (direct + padded[after[:, None], after] - links[:, None] - links) * far_apart
        moving = direct + crossed - links + (padded[before, after] - links - padded[before, ring])[:, None]
        moving[(ring[:, None] == ring) | (ring[:, None] == after)] = 0
        if max(turning.max(), moving.max()) < 1e-6:
            return np.roll(ring, -int(ring.argmax()))[1:]
        if turning.max() >= moving.max():
            start, end = divmod(int(turning.argmax()), size + 1)
            ring[start + 1 : end + 1] = ring[start + 1 : end + 1][::-1]
        else:
            node, place = divmod(int(moving.argmax()), size + 1)
            ring = ring[np.argsort(np.where(places == node, place + 0.5, places))]


def _sums(points: Floats, nodes: Indexes) -> tuple[Floats, Floats]:
    sizes = np.bincount(nodes).astype(np.float32)
    return one_hot(nodes, len(sizes)).T @ points, sizes


def _fuse(points: Floats, nodes: Indexes, alike: float) -> Indexes:
    """Join the nodes of one subject. A map spends its nodes where the points are, so it cuts up a large subject."""
    sums, sizes = _sums(points, nodes)
    target = np.arange(len(sizes))
    while True:
        means = sums / np.maximum(sizes, 1)[:, None]
        cosines = means @ means.T
        np.fill_diagonal(cosines, 0)
        kept, joined = divmod(int(cosines.argmax()), len(sizes))
        if cosines[kept, joined] <= alike:
            return target[nodes]
        target[target == joined] = kept
        sums[kept] += sums[joined]
        sizes[kept] += sizes[joined]
        sums[joined] = sizes[joined] = 0


def _settle(points: Floats, nodes: Indexes, alike: float) -> Indexes:
    """Move points to the node that they have most in common with; half at a time, lest two swap for ever."""
    nodes = nodes.copy()
    for turn in range(_SETTLING_PASSES):
        half = slice(turn % 2, None, 2)
        sums, sizes = _sums(points, nodes)
        pull = points[half] @ sums.T - alike * sizes  # Σ (x·y − alike) over a node's members y
        pull[np.arange(len(pull)), nodes[half]] -= 1 - alike  # a point is no reason for itself
        pull[:, sizes == 0] = -np.inf
        nodes[half] = pull.argmax(axis=1)
    return nodes
