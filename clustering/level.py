"""One topic's resources, seen close up: the small dense arrays from which its children and their labels are made."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import linalg, sparse

from clustering.arrays import Floats, Indexes, Mask, Matrix, among, largest, unit_rows
from clustering.cells import Cells, cells_of
from clustering.vectors import Vectors

CANDIDATES = 400
_MEANING_SCALE = 0.7
_MOST_DIMENSIONS = 48
_EXACT_ROWS = 120


@dataclass(frozen=True)
class Space:
    """Latent dimensions fitted to one topic. What all its members share has no direction in it."""

    vectors: Vectors
    #: The rows that it was fitted to, and their coordinates before centring.
    rows: Indexes
    fitted: Floats
    terms: Indexes
    weights: Floats
    axes: Floats
    meaning_axes: Floats | None

    @classmethod
    def fit(cls, vectors: Vectors, rows: Indexes, sizes: Indexes, width: int, seed: int) -> Self:
        """`sizes` says how many resources each row stands for; `width`, how many children are wanted."""
        dimensions = min(_MOST_DIMENSIONS, 4 + 3 * width)
        cells = cells_of(vectors.subject, rows)
        terms, frequencies = np.unique(cells.columns, return_counts=True)
        shared = frequencies > 1
        shared[np.searchsorted(terms, cells.columns[sizes[cells.rows] > 1])] = True
        terms, frequencies = terms[shared], frequencies[shared]
        # Halfway between the collection's idf and this topic's own.
        local_idf = 0.3 + np.log((1 + len(rows)) / (1 + frequencies))
        weights = np.sqrt(local_idf / np.maximum(vectors.idf[terms], 1)).astype(np.float32)
        subject = _weighted(cells.within(terms), weights)
        axes = _principal_axes(subject, dimensions, seed)
        meaning_axes = None if vectors.meanings is None else _principal_axes(vectors.meanings[rows], dimensions, seed)
        fitted = _with_meanings(subject @ axes, vectors, rows, meaning_axes)
        return cls(vectors, rows, fitted, terms, weights, axes, meaning_axes)

    @property
    def fitted_points(self) -> Floats:
        return self._centred(self.fitted)

    def points(self, rows: Indexes) -> Floats:
        """(rows, dimensions), of unit length."""
        subject = _weighted(cells_of(self.vectors.subject, rows).within(self.terms), self.weights)
        return self._centred(_with_meanings(subject @ self.axes, self.vectors, rows, self.meaning_axes))

    def _centred(self, coordinates: Floats) -> Floats:
        points = coordinates - self.fitted.mean(axis=0)
        points[np.abs(points) < 1e-5] = 0  # rounding noise must not become a direction
        return unit_rows(points)


@dataclass(frozen=True)
class Level:
    """points: (rows, dimensions). recall: (2, candidates, rows), by name and by content, times rarity.

    terms: the candidates for labels. directions: (candidates, dimensions), where each one's resources lie.
    """

    rows: Indexes
    points: Floats
    terms: Indexes
    recall: Floats
    #: (candidates, rows): the mean of the two ways of recalling.
    mean_recall: Floats
    directions: Floats
    quality: Floats
    #: (candidates, rows): 1 where a row has the term at all.
    present: Floats
    characters: Indexes
    #: How many resources a wrong turn here may lead a reader into: between this topic's and the collection's.
    stakes: float

    @classmethod
    def of(cls, space: Space, size: int, banned: frozenset[int]) -> Self:
        """The rows to which a space was fitted. They stand for a topic of `size` rows."""
        vectors, rows, points = space.vectors, space.rows, space.fitted_points
        views = [cells_of(matrix, rows).within(space.terms) for matrix in vectors.recall]
        quality = vectors.quality[space.terms] * ~among(space.terms, banned)
        by_name, by_content = (np.bincount(view.columns, view.values, len(quality)) for view in views)
        mass = (by_name + by_content) * quality * vectors.rarity[space.terms]
        count = min(CANDIDATES, 4 * len(rows) + 20)
        chosen = np.sort(largest(mass, count))
        terms = space.terms[chosen]
        recall = _recall([view.within(chosen) for view in views], vectors.rarity[terms])
        mean_recall = (recall[0] + recall[1]) / 2
        return cls(
            rows,
            points,
            terms,
            recall,
            mean_recall,
            unit_rows(mean_recall @ points),
            quality[chosen],
            cells_of(vectors.present, rows).within(terms).by_column(),
            vectors.vocabulary.spelled_lengths[terms],
            size**0.75 * len(vectors.resources) ** 0.25,
        )

    def only(self, kept: Mask) -> Self:
        """Some of the rows, with the same candidates."""
        arrays = {
            name: getattr(self, name).compress(kept, axis=-1) for name in ("rows", "recall", "mean_recall", "present")
        }
        return replace(self, points=self.points[kept], **arrays)

    @cached_property
    def ways(self) -> Matrix:
        """(candidates, 3 · rows): how far a term is recalled by name alone, by content alone, and by both."""
        terms, rows = np.divmod(np.flatnonzero(self.mean_recall > 0).astype(np.int32), len(self.rows))
        by_name, by_content = self.recall[:, terms, rows]
        values = np.column_stack([np.abs(by_name - by_content), np.minimum(by_name, by_content)])
        columns = np.column_stack([rows + len(self.rows) * (by_content > by_name), rows + 2 * len(self.rows)])
        starts = 2 * np.searchsorted(terms, np.arange(len(self.terms) + 1))
        cells = values.ravel(), columns.ravel().astype(np.int32), starts.astype(np.int32)
        return sparse.csr_array(cells, shape=(len(self.terms), 3 * len(self.rows)))


def recall_of(vectors: Vectors, rows: Indexes, terms: Indexes) -> Floats:
    return _recall([cells_of(matrix, rows).within(terms) for matrix in vectors.recall], vectors.rarity[terms])


def _recall(views: Sequence[Cells], rarity: Floats) -> Floats:
    recall = np.zeros((len(views), *views[0].shape[::-1]), np.float32)
    for dense, view in zip(recall, views, strict=True):
        dense[view.columns, view.rows] = view.values * rarity[view.columns]
    return recall


def _with_meanings(coordinates: Floats, vectors: Vectors, rows: Indexes, axes: Floats | None) -> Floats:
    if vectors.meanings is None or axes is None:
        return coordinates
    return np.hstack([coordinates, _MEANING_SCALE * vectors.meanings[rows] @ axes])


def _weighted(cells: Cells, weights: Floats) -> Matrix:
    """Unit rows."""
    values = cells.values * weights[cells.columns]
    lengths = np.sqrt(np.bincount(cells.rows, values**2), dtype=np.float32)
    return cells._replace(values=values / np.maximum(lengths, 1e-9)[cells.rows]).matrix()


def _principal_axes(matrix: Matrix | Floats, dimensions: int, seed: int) -> Floats:
    """(columns, dimensions): exact for few rows, else by randomised subspace iteration (Halko et al.)."""
    size, transposed = matrix.shape[0], matrix.T
    if size <= _EXACT_ROWS:
        basis = np.eye(size, dtype=np.float32) - np.float32(1 / size)
    else:
        basis = np.random.default_rng(seed).standard_normal((size, dimensions + 8), np.float32)
        for _ in range(3):
            basis = matrix @ (transposed @ (basis - basis.mean(axis=0)))
            basis = linalg.qr(basis - basis.mean(axis=0), mode="economic", check_finite=False)[0]
        basis -= basis.mean(axis=0)
    loadings = transposed @ basis
    variances, rotation = np.linalg.eigh(loadings.T @ loadings)
    kept = np.flatnonzero(variances > 1e-4)[-dimensions:]
    return loadings @ (rotation[:, kept] / np.sqrt(variances[kept]))
