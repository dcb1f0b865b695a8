"""Where the documents of one tree's folders lie in the other, one level of each at a time."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from clustering.arrays import Indexes
from topictree_site.studies.comparison.overlap import Overlap
from topictree_site.studies.shapes import Shape


class Band(NamedTuple):
    """The documents of one folder among those that are shown."""

    folder: int
    name: str
    size: int
    opens: bool  # False for the documents that lie directly in the opened folder


class Flow:
    """The documents that are in both opened folders, by the sub-folders that they lie in."""

    def __init__(self, overlap: Overlap, left_folder: int = 0, right_folder: int = 0) -> None:
        self.overlap, self.left_folder, self.right_folder = overlap, left_folder, right_folder
        self.table = overlap.grouped(overlap.left.branches_of(left_folder), overlap.right.branches_of(right_folder))
        self.total = int(self.table.sum())

    @cached_property
    def left(self) -> list[Band]:
        """The largest first."""
        return _bands(self.overlap.left, self.left_folder, self.table.sum(axis=1))

    @cached_property
    def right(self) -> list[Band]:
        return _bands(self.overlap.right, self.right_folder, self.table.sum(axis=0))

    def destinations(self, source: Band) -> list[Band]:
        """Where a band on the left goes, the largest part first."""
        return _bands(self.overlap.right, self.right_folder, self.table[[source.folder]].toarray()[0])

    def documents(self) -> QuerySet:
        documents = self.overlap.documents
        if self.left_folder:
            documents = documents.filter(left__in=self.overlap.left.ids_within(self.left_folder))
        if self.right_folder:
            documents = documents.filter(right__in=self.overlap.right.ids_within(self.right_folder))
        return documents


Address = Callable[[int, int], str]  # of the flow with these two folders opened


def _bands(shape: Shape, opened: int, sizes: Indexes) -> list[Band]:
    filled = np.flatnonzero(sizes)
    return [
        Band(folder, _band_name(shape, opened, folder), int(sizes[folder]), folder != opened)
        for folder in filled[np.argsort(-sizes[filled], kind="stable")].tolist()
    ]


def _band_name(shape: Shape, opened: int, folder: int) -> str:
    if folder != opened or not shape.branching[folder]:
        return shape.name(folder)
    return _("(directly in %(folder)s)") % {"folder": shape.name(folder)} if folder else _("(at the top level)")
