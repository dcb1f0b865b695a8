"""Where the resources lay in the previous tree, so that a rebuild can leave most of them there."""

from collections.abc import Sequence

import numpy as np

from clustering.arrays import Indexes
from clustering.resources import Resource
from clustering.tree import Tree

#: A topic whose members are mostly new is better split afresh.
_KNOWN_SHARE = 0.5
_MOST_CHILDREN = 20


class PreviousTree:
    def __init__(self, tree: Tree | None, resources: Sequence[Resource]) -> None:
        tree = tree or Tree()
        topic_of = dict(tree.placements())
        self._topics = np.array([topic_of.get(resource.key, -1) for resource in resources], int)
        self._children = tree.children()
        # In pre-order, a topic's descendants are the topics from it up to its end.
        self._ends = list(range(1, len(tree.topics) + 1))
        for index in range(len(tree.topics) - 1, 0, -1):
            parent = tree.topics[index].parent
            self._ends[parent] = max(self._ends[parent], self._ends[index])

    def groups(self, topic: int, rows: Indexes) -> tuple[Indexes, list[int]]:
        """The children of a previous topic, and for each row the position of the one that held it, or -1."""
        children = self._children[topic] if topic >= 0 else []
        if 2 <= len(children) <= _MOST_CHILDREN:
            topics = self._topics[rows]
            groups = np.where(topics < self._ends[topic], np.searchsorted(children, topics, side="right") - 1, -1)
            if (groups >= 0).mean() >= _KNOWN_SHARE:
                return groups, children
        return np.full(len(rows), -1), []
