"""What one chain sees of its documents: terms selected afresh, and the directions in which they cluster.

Two short texts on one subject often share no word. So a document is placed by the company that it keeps:
by the leading eigenvectors of the graph of shared terms, less the links that chance would give.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import linalg

from clustering.arrays import Floats, Indexes, Matrix, unit_rows, unit_sparse_rows
from clustering.level import select

#: A term that a larger share of a chain's documents has says nothing about their differences.
TOO_COMMON = 0.9
DIMENSIONS = 24
#: Eigenvectors are weighted by this power of their eigenvalue, so that the clearest divisions count most.
SHARPNESS = 1.25
#: Added to every document's sum of links, as a share of the mean, lest one stray link decide a direction.
_DAMPING = 0.05
_BATCH = 20_000


@dataclass(frozen=True)
class Features:
    """The selected terms and their weights, and the unit vectors of the rows that they were selected from."""

    evidence: Matrix
    terms: Indexes
    weights: Floats
    vectors: Matrix

    @classmethod
    def select(cls, evidence: Matrix, rows: Indexes, worth: Floats) -> Self:
        """Drop the terms that only one of the rows has, and those that nearly all have.

        evidence: (resources, terms), how strongly each has each. worth: a factor for each term.
        """
        terms, frequencies = np.unique(evidence[rows].indices, return_counts=True)
        kept = (frequencies > 1) & (frequencies <= TOO_COMMON * len(rows)) & (worth[terms] > 0)
        terms = terms[kept]
        weights = np.sqrt(np.log((1 + len(rows)) / frequencies[kept]) * worth[terms]).astype(np.float32)
        return cls(evidence, terms, weights, _vectors(evidence, rows, terms, weights))

    def of(self, rows: Indexes) -> Matrix:
        return _vectors(self.evidence, rows, self.terms, self.weights)

    @cached_property
    def links(self) -> Floats:
        """(rows, rows): the cosines, with 0 between a row and itself."""
        return _links(self.vectors)

    def tend_to_cluster(self, rng: np.random.Generator) -> bool:
        """Whether terms go together more than they do when each is dealt out to the rows at random."""
        vectors = self.vectors
        size, terms = vectors.shape
        # Turning each column by its own random step keeps every term's frequency.
        rows = np.repeat(rng.permutation(size), np.diff(vectors.indptr))
        rows = (rows + rng.integers(size, size=terms)[vectors.indices]) % size
        dealt = unit_sparse_rows(Matrix((vectors.data, (rows, vectors.indices)), shape=vectors.shape))
        margin = 1.08 + 5 / size  # chance varies more among few rows
        return _unevenness(self.links) > margin * _unevenness(_links(dealt))


@dataclass(frozen=True)
class Layout:
    """points: (rows, dimensions), of unit length, or zero for a row that shares nothing."""

    features: Features
    points: Floats
    #: (rows, dimensions): what a link to each row adds to another document's point.
    bearings: Floats

    @classmethod
    def of(cls, features: Features, *, even: bool) -> Self:
        """From D^-½ (G − E) D^-½, for the links G, their sums D, and the links E that are to be expected.

        With `even`, more is expected of well-linked rows, which cuts a dominant subject into parts.
        Otherwise the same is expected of every pair, which leaves it whole.
        """
        links = features.links
        degrees = links.sum(axis=1)
        shares = degrees / degrees.sum() if even else np.full(len(links), 1 / len(links), np.float32)
        scales = 1 / np.sqrt(degrees + _DAMPING * degrees.mean())
        graph = (links - np.outer(shares * degrees.sum(), shares)) * scales * scales[:, None]
        leading = (max(0, len(graph) - DIMENSIONS), len(graph) - 1)
        values, axes = linalg.eigh(graph, subset_by_index=leading, check_finite=False)
        values = np.where(values > 1e-5, values, 0)
        points = unit_rows(axes * values**SHARPNESS * (degrees > 0)[:, None])
        bearings = axes * values ** (SHARPNESS - 1) * scales[:, None]
        return cls(features, points, bearings - shares @ bearings)

    def place(self, rows: Indexes) -> Floats:
        """Points for rows that the layout was not fitted to (Nyström's extension)."""
        axes = self.features.vectors.T @ self.bearings
        batches = np.split(rows, range(_BATCH, len(rows), _BATCH))
        return np.concatenate([unit_rows(self.features.of(batch) @ axes) for batch in batches])


def _vectors(evidence: Matrix, rows: Indexes, terms: Indexes, weights: Floats) -> Matrix:
    local = select(evidence, rows, terms)
    local.data *= weights[local.indices]
    return unit_sparse_rows(local)


def _links(vectors: Matrix) -> Floats:
    links: Floats = (vectors @ vectors.T).toarray()
    np.fill_diagonal(links, 0)
    return links


def _unevenness(links: Floats) -> float:
    """How far the links are from what each row's sum of links would lead one to expect."""
    degrees = links.sum(axis=1)
    surprise = links - np.outer(degrees, degrees / degrees.sum())
    np.fill_diagonal(surprise, 0)
    return float(np.vdot(surprise, surprise))
