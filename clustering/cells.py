"""A few rows of a large sparse matrix. Thousands are cut out in a build, and SciPy's slicing costs more."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from clustering.arrays import Floats, Indexes, Matrix, spans


class Cells(NamedTuple):
    """The filled cells of a matrix, row by row."""

    rows: Indexes
    columns: Indexes
    values: Floats
    shape: tuple[int, int]

    def within(self, columns: Indexes) -> "Cells":
        """Only these columns, numbered anew in the order given."""
        number_of = np.zeros(self.shape[1], np.int32)
        number_of[columns] = np.arange(1, len(columns) + 1)
        numbers = number_of.take(self.columns)
        kept = np.flatnonzero(numbers > 0)
        return Cells(self.rows[kept], numbers[kept] - 1, self.values[kept], (self.shape[0], len(columns)))

    def matrix(self) -> Matrix:
        starts = np.searchsorted(self.rows, np.arange(self.shape[0] + 1)).astype(np.int32)
        return sparse.csr_array((self.values, self.columns, starts), shape=self.shape)

    def by_column(self) -> Floats:
        """Dense, (columns, rows)."""
        dense = np.zeros(self.shape[::-1], np.float32)
        dense[self.columns, self.rows] = self.values
        return dense


def cells_of(matrix: Matrix, rows: Indexes) -> Cells:
    starts = matrix.indptr[rows]
    lengths = matrix.indptr[rows + 1] - starts
    found = spans(starts, lengths)
    owners = np.repeat(np.arange(len(rows)), lengths)
    return Cells(owners, matrix.indices[found], matrix.data[found], (len(rows), matrix.shape[1]))


def select(matrix: Matrix, rows: Indexes, columns: Indexes) -> Matrix:
    """matrix[rows][:, columns]"""
    return cells_of(matrix, rows).within(columns).matrix()
