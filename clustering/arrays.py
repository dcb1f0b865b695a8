"""Small array helpers that several stages share."""

from collections.abc import Collection, Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Floats: TypeAlias = NDArray[np.floating[Any]]
Indexes: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Matrix: TypeAlias = sparse.csr_array


def unit_rows(points: Floats) -> Floats:
    """Dense rows scaled to length 1; zero rows stay zero."""
    lengths = np.sqrt(np.einsum("ij,ij->i", points, points))
    return points / np.maximum(lengths, 1e-9)[:, None]


def with_data(matrix: Matrix, data: NDArray[Any]) -> Matrix:
    """Other values in the same cells. The index arrays are shared."""
    return sparse.csr_array((data, matrix.indices, matrix.indptr), shape=matrix.shape)


def ones(matrix: Matrix) -> Matrix:
    return with_data(matrix, np.ones_like(matrix.data))


def scaled(matrix: Matrix, row_factors: Floats | Mask) -> Matrix:
    return with_data(matrix, matrix.data * np.repeat(row_factors, np.diff(matrix.indptr)))


def summed(matrices: Iterable[Matrix], shape: tuple[int, int]) -> Matrix:
    return sum(matrices, sparse.csr_array(shape, dtype=np.float32))


class Pile:
    """A sparse matrix that grows by rows in place, where stacking blocks would need twice the memory."""

    def __init__(self, columns: int) -> None:
        self._columns, self._values, self._indices, self._starts = columns, bytearray(), bytearray(), [0]

    def add(self, values: NDArray[Any], columns: Indexes, starts: Indexes) -> None:
        """Rows in compressed form, as SciPy's `data`, `indices` and `indptr`."""
        self._values += values.astype(np.float32, copy=False).data
        self._indices += columns.astype(np.int32, copy=False).data
        self._starts += (starts[1:] + self._starts[-1]).tolist()

    def matrix(self) -> Matrix:
        cells = np.frombuffer(self._values, np.float32), np.frombuffer(self._indices, np.int32)
        starts = np.array(self._starts, np.int32)
        return sparse.csr_array((*cells, starts), shape=(len(starts) - 1, self._columns))


def per_row(matrix: Matrix, values: Floats, combine: np.ufunc = np.add) -> Floats:
    """For each stored cell, `values` (one a cell) combined over that cell's row."""
    lengths = np.diff(matrix.indptr)
    filled = lengths > 0
    return np.repeat(combine.reduceat(values, matrix.indptr[:-1][filled]), lengths[filled])


def unit_sparse_rows(matrix: Matrix) -> Matrix:
    return with_data(matrix, matrix.data / np.maximum(np.sqrt(per_row(matrix, matrix.data**2)), 1e-9))


def document_frequencies(matrix: Matrix) -> Indexes:
    return np.bincount(matrix.indices, minlength=matrix.shape[1])


def spans(starts: Indexes, lengths: Indexes) -> Indexes:
    """range(start, start + length) for each pair, end to end."""
    ends = np.cumsum(lengths)
    return np.arange(ends[-1] if len(ends) else 0) + np.repeat(starts - ends + lengths, lengths)


def largest(values: NDArray[Any], count: int) -> Indexes:
    """Indexes of up to `count` positive values, largest first; the earlier of equals wins."""
    floor = np.partition(values, -count)[-count] if len(values) > count else 0
    found = np.flatnonzero((values > 0) & (values >= floor))
    return found[np.argsort(-values[found], kind="stable")[:count]]


def among(values: Indexes, wanted: Collection[int]) -> Mask:
    """For ascending values, which are wanted. Quicker than np.isin on the few that we ask for."""
    found, targets = np.zeros(len(values) + 1, bool), np.fromiter(wanted, int, len(wanted))
    places = np.searchsorted(values, targets)
    found[places[np.append(values, -1)[places] == targets]] = True
    return found[:-1]


def one_hot(groups: Indexes, count: int) -> Floats:
    """(len(groups), count), with a zero row for each negative group."""
    return (groups[:, None] == np.arange(count)).astype(np.float32)


def evenly(rows: Indexes, count: int) -> Indexes:
    """At most `count` of the rows, at even steps."""
    return rows if len(rows) <= count else rows[np.arange(count) * len(rows) // count]
