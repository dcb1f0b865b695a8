"""A tree while it is being built: branches that hold row numbers, parents before children."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from clustering.arrays import Indexes
from clustering.explanation import Shares
from clustering.tree import Label, children_of


@dataclass(slots=True)
class Branch:
    parent: int = -1
    #: The rows that lie directly in this branch.
    rows: Indexes = field(default_factory=lambda: np.empty(0, int))
    labels: dict[str, Label] = field(default_factory=dict)
    #: The terms of the SE label, which filing looks for.
    label_terms: Sequence[int] = ()
    #: The explanation of the merge that opened this branch (published method).
    reason: Shares | None = None
    #: Similarity to the next sibling (topological method).
    closeness: float | None = None


def rows_below(branches: Sequence[Branch]) -> list[Indexes]:
    """For each branch, the rows in it and below it. They are slices of one array, so depth costs no memory."""
    order = pre_order(branches)
    sizes = [len(branch.rows) for branch in branches]
    starts = dict(zip(order, np.cumsum([0, *(sizes[index] for index in order)]).tolist(), strict=False))
    for index in range(len(branches) - 1, 0, -1):
        sizes[branches[index].parent] += sizes[index]
    rows = np.concatenate([branches[index].rows for index in order])
    return [rows[starts[index] : starts[index] + size] for index, size in enumerate(sizes)]


def pre_order(branches: Sequence[Branch]) -> list[int]:
    children, order, stack = children_of(branches), [], [0]
    while stack:
        order.append(stack.pop())
        stack += reversed(children[order[-1]])
    return order
