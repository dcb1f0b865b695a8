"""Where the resources lay in the previous tree, so that a rebuild can leave most of them there."""

from collections.abc import Sequence

import numpy as np

from clustering.arrays import Floats, Indexes, one_hot, unit_rows
from clustering.changes import last_descendants
from clustering.resources import Resource
from clustering.splitting import MOST_CHILDREN, SMALLEST_TOPIC
from clustering.tree import Label, Tree

#: A topic whose members are mostly new is better split afresh.
_KNOWN_SHARE = 0.5
_NOVEL_SHARE = 0.6


class PreviousTree:
    def __init__(self, tree: Tree | None, resources: Sequence[Resource]) -> None:
        tree = tree or Tree()
        topic_of = dict(tree.placements())
        self._topics = np.array([topic_of.get(resource.key, -1) for resource in resources], int)
        self._children = tree.children()
        self._labels = [topic.labels for topic in tree.topics]
        self._lasts = last_descendants(tree)

    def labels(self, topic: int) -> dict[str, Label]:
        return self._labels[topic] if topic >= 0 else {}

    def was_split(self, topic: int) -> bool:
        return bool(self._children[topic])

    def groups(self, topic: int, rows: Indexes) -> tuple[Indexes, list[int]]:
        """The children of a previous topic, and for each row the position of the one that held it, or -1."""
        children = self._children[topic] if topic >= 0 else []
        if 2 <= len(children) <= MOST_CHILDREN:
            topics = self._topics[rows]
            groups = np.where(topics <= self._lasts[topic], np.searchsorted(children, topics, side="right") - 1, -1)
            if (groups >= 0).mean() >= _KNOWN_SHARE:
                return groups, children
        return np.full(len(rows), -1), []


def continue_groups(points: Floats, fresh: Indexes, before: Indexes, old_count: int) -> Indexes:
    """The previous groups, with each newcomer in the nearest. A fresh group made of newcomers is a new topic."""
    known = before >= 0
    if not known.any():
        return fresh
    centres = unit_rows(one_hot(before, old_count).T @ points)
    groups = np.where(known, before, (points @ centres.T).argmax(axis=1))
    newcomers, sizes = np.bincount(fresh, ~known), np.bincount(fresh)
    ranked = np.argsort(-newcomers, kind="stable")
    novel = ranked[newcomers[ranked] >= np.maximum(SMALLEST_TOPIC, _NOVEL_SHARE * sizes[ranked])]
    for number, group in enumerate(novel[: MOST_CHILDREN - old_count], old_count):
        groups[(fresh == group) & ~known] = number
    return groups
