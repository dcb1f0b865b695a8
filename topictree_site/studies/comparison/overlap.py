"""How many documents each folder of one tree shares with each folder of another."""

from functools import cached_property

import numpy as np
from django.db.models import Count, F, FilteredRelation, Q, QuerySet
from scipy import sparse

from clustering.arrays import Indexes, Matrix
from topictree_site.library.models import Document, User
from topictree_site.studies.shapes import Shape


class Overlap:
    """Only documents that are in both trees count: an earlier build lacks those that came after it."""

    def __init__(self, left: Shape, right: Shape, user: User) -> None:
        self.left, self.right, self.user = left, right, user

    @cached_property
    def documents(self) -> QuerySet:
        """With the ids of their folders as `left` and `right`."""
        documents: QuerySet = Document.objects.visible_to(self.user).filter(collection=self.left.collection)
        for side, build in (("left", self.left.choice.build), ("right", self.right.choice.build)):
            if build:
                placed = FilteredRelation("placements", condition=Q(placements__build=build))
                documents = documents.alias(**{f"in_{side}": placed}).filter(**{f"in_{side}__isnull": False})
            documents = documents.annotate(**{side: F(f"in_{side}__topic" if build else "folder")})
        return documents

    @cached_property
    def counts(self) -> Matrix:
        """(left folders, right folders): the documents that lie directly in both."""
        rows, columns = self.left.numbers, self.right.numbers
        cells = [
            (rows[left], columns[right], size)
            for left, right, size in self.documents.values_list("left", "right").annotate(size=Count("*"))
            if left in rows and right in columns
        ]
        lefts, rights, sizes = np.array(cells, int).reshape(-1, 3).T
        return sparse.csr_array((sizes, (lefts, rights)), shape=(len(self.left), len(self.right)))

    @property
    def total(self) -> int:
        return int(self.counts.sum())

    def grouped(self, left_groups: Indexes, right_groups: Indexes) -> Matrix:
        """The counts with each folder's documents given to the folder named for it, or left out for -1."""
        cells = self.counts.tocoo()
        rows, columns = left_groups[cells.row], right_groups[cells.col]
        kept = (rows >= 0) & (columns >= 0)
        return sparse.csr_array((cells.data[kept], (rows[kept], columns[kept])), shape=cells.shape)
