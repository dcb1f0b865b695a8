"""One topic's resources, seen close up: the small dense arrays from which its children and their labels are made."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import linalg, sparse

from clustering.arrays import Floats, Indexes, Matrix, among, spans, unit_rows, unit_sparse_rows
from clustering.vectors import Vectors

CANDIDATES = 400
_MEANING_SCALE = 0.7
_MOST_DIMENSIONS = 48
_EXACT_ROWS = 120


@dataclass(frozen=True)
class Space:
    """Latent dimensions fitted to one topic. What all its members share has no direction in it."""

    vectors: Vectors
    terms: Indexes
    weights: Floats
    axes: Floats
    centre: Floats
    meaning_axes: Floats | None = None

    @classmethod
    def fit(cls, vectors: Vectors, rows: Indexes, sizes: Indexes, width: int, seed: int) -> Self:
        """`sizes` says how many resources each row stands for; `width`, how many children are wanted."""
        dimensions = min(_MOST_DIMENSIONS, 4 + 3 * width)
        cells, lengths = _cells(vectors.subject, rows)
        terms, columns = np.unique(vectors.subject.indices[cells], return_inverse=True)
        shared = np.bincount(columns, np.repeat(sizes, lengths)) > 1
        terms, frequencies = terms[shared], np.bincount(columns)[shared]
        # Halfway between the collection's idf and this topic's own.
        local_idf = 0.3 + np.log((1 + len(rows)) / (1 + frequencies))
        weights = np.sqrt(local_idf / np.maximum(vectors.idf[terms], 1)).astype(np.float32)
        subject = _weighted(vectors.subject, rows, terms, weights)
        axes = _principal_axes(subject, dimensions, seed)
        centre = (subject @ axes).mean(axis=0)
        if vectors.meanings is None:
            return cls(vectors, terms, weights, axes, centre)
        meaning_axes = _principal_axes(vectors.meanings[rows], dimensions, seed)
        centre = np.concatenate([centre, _MEANING_SCALE * (vectors.meanings[rows] @ meaning_axes).mean(axis=0)])
        return cls(vectors, terms, weights, axes, centre, meaning_axes)

    def points(self, rows: Indexes) -> Floats:
        """(rows, dimensions), of unit length."""
        points = _weighted(self.vectors.subject, rows, self.terms, self.weights) @ self.axes
        if self.vectors.meanings is not None and self.meaning_axes is not None:
            points = np.hstack([points, _MEANING_SCALE * self.vectors.meanings[rows] @ self.meaning_axes])
        points -= self.centre
        points[np.abs(points) < 1e-5] = 0  # rounding noise must not become a direction
        return unit_rows(points)


@dataclass(frozen=True)
class Level:
    """points: (rows, dimensions). recall: (2, rows, candidates), by name and by content, times rarity.

    terms: the candidates for labels. directions: (candidates, dimensions), where each one's resources lie.
    """

    rows: Indexes
    points: Floats
    terms: Indexes
    recall: Floats
    directions: Floats
    quality: Floats
    #: (rows, candidates): 1 where a row has the term at all.
    present: Floats
    characters: Indexes
    #: How many resources a wrong turn here may lead a reader into: between this topic's and the collection's.
    stakes: float

    @classmethod
    def of(cls, space: Space, rows: Indexes, size: int, banned: frozenset[int]) -> Self:
        vectors, points = space.vectors, space.points(rows)
        recall = [select(matrix, rows, space.terms) for matrix in vectors.recall]
        quality = vectors.quality[space.terms] * ~among(space.terms, banned)
        mass = sum(np.bincount(m.indices, m.data, len(quality)) for m in recall) * quality * vectors.rarity[space.terms]
        chosen = np.sort(
            np.argsort(-mass, kind="stable")[: min(CANDIDATES, 4 * len(rows) + 20, np.count_nonzero(mass))]
        )
        terms = space.terms[chosen]
        dense = recall_of(vectors, rows, terms)
        mean = dense.mean(axis=0)
        directions = unit_rows(mean.T @ points)
        present = select(vectors.present, rows, terms).toarray()
        characters = np.array([len(vectors.vocabulary.spellings[term]) for term in terms.tolist()], int)
        return cls(
            rows,
            points,
            terms,
            dense,
            directions,
            quality[chosen],
            present,
            characters,
            size**0.75 * len(vectors.resources) ** 0.25,
        )


def recall_of(vectors: Vectors, rows: Indexes, terms: Indexes) -> Floats:
    views = [select(matrix, rows, terms).toarray() for matrix in vectors.recall]
    return np.stack(views) * vectors.rarity[terms]


def select(matrix: Matrix, rows: Indexes, terms: Indexes) -> Matrix:
    """matrix[rows][:, terms], at a cost that does not grow with the vocabulary."""
    cells, lengths = _cells(matrix, rows)
    column_of = np.zeros(matrix.shape[1], np.int32)
    column_of[terms] = np.arange(1, len(terms) + 1)
    columns = column_of[matrix.indices[cells]]
    kept = np.flatnonzero(columns)
    starts = np.searchsorted(kept, np.concatenate([[0], np.cumsum(lengths)])).astype(np.int32)
    return sparse.csr_array((matrix.data[cells[kept]], columns[kept] - 1, starts), shape=(len(rows), len(terms)))


def _cells(matrix: Matrix, rows: Indexes) -> tuple[Indexes, Indexes]:
    lengths = matrix.indptr[rows + 1] - matrix.indptr[rows]
    return spans(matrix.indptr[rows], lengths), lengths


def _weighted(subject: Matrix, rows: Indexes, terms: Indexes, weights: Floats) -> Matrix:
    local = select(subject, rows, terms)
    local.data *= weights[local.indices]
    return unit_sparse_rows(local)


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
