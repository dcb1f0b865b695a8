"""What one chain sees of its documents: terms selected afresh, and the directions in which they cluster.

Two short texts on one subject often share no word. So a document is placed by the company that it keeps:
by the leading eigenvectors of the graph of shared terms, less the links that chance would give.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import linalg

from clustering.arrays import Floats, Indexes, Matrix, largest, one_hot, spans, unit_rows, unit_sparse_rows
from clustering.level import select

#: A term that a larger share of a chain's documents has says nothing about their differences.
TOO_COMMON = 0.9
MOST_TERMS = 2_500
#: Eigenvectors are weighted by this power of their eigenvalue, so that the clearest divisions count most.
#: Less so for even parts, or beside one tight group all others would look alike.
SHARPNESS = 1.25
EVEN_SHARPNESS = 0.8
#: Added to every document's sum of links, as a share of the mean, lest one stray link decide a direction.
_DAMPING = 0.05
_BATCH = 20_000


@dataclass(frozen=True)
class Features:
    """The selected terms and their weights. vectors: (rows, terms), of unit length or zero."""

    evidence: Matrix
    terms: Indexes
    weights: Floats
    vectors: Floats

    @classmethod
    def select(cls, evidence: Matrix, rows: Indexes, worth: Floats) -> Self:
        """Drop the terms that only one of the rows has, and those that nearly all have.

        evidence: (resources, terms), how strongly each has each. worth: a factor for each term.
        """
        starts = evidence.indptr[rows]
        had = evidence.indices[spans(starts, evidence.indptr[rows + 1] - starts)]
        terms, frequencies = np.unique(had, return_counts=True)
        usable = (frequencies > 1) & (frequencies <= TOO_COMMON * len(rows)) & (worth[terms] > 0)
        kept = np.sort(largest(frequencies * usable, MOST_TERMS))
        terms = terms[kept]
        weights = np.sqrt(np.log((1 + len(rows)) / frequencies[kept]) * worth[terms]).astype(np.float32)
        return cls(evidence, terms, weights, unit_rows(select(evidence, rows, terms).toarray() * weights))

    @cached_property
    def links(self) -> Floats:
        """(rows, rows): the cosines, with 0 between a row and itself."""
        links = self.vectors @ self.vectors.T
        np.fill_diagonal(links, 0)
        return links

    def centroids(self, groups: Indexes, count: int) -> Floats:
        """(count, terms), of unit length. A row of a negative group is in none."""
        return unit_rows(one_hot(groups, count).T @ self.vectors)

    def project(self, rows: Indexes, axes: Floats) -> Floats:
        """Any rows, as unit vectors over these terms, times (terms, n) axes."""

        def batch(rows: Indexes) -> Floats:
            local = select(self.evidence, rows, self.terms)
            local.data *= self.weights[local.indices]
            return unit_sparse_rows(local) @ axes

        return np.concatenate([batch(rows[start : start + _BATCH]) for start in range(0, len(rows), _BATCH)])

    def tendency(self) -> float:
        """How many times more unevenly rows resemble each other than if each term were dealt out to them at random.

        For the weighted and centred presence c of the terms, Σᵢ≠ⱼ (cᵢ·cⱼ)² is set against the part of it that
        single terms make, Σₜ Σᵢ≠ⱼ cᵢₜ²·cⱼₜ². The rest comes from terms that go together.
        """
        centred = (self.vectors > 0) * self.weights
        centred -= centred.mean(axis=0)
        products, squares = centred @ centred.T, centred**2
        np.fill_diagonal(products, 0)
        by_chance = (squares.sum(axis=0) ** 2).sum() - np.vdot(squares, squares)
        return float(np.vdot(products, products) / by_chance)


@dataclass(frozen=True)
class Layout:
    """points: (rows, dimensions), of unit length, or zero for a row that shares nothing."""

    features: Features
    points: Floats
    #: (rows, dimensions): what a link to each row adds to another document's point.
    bearings: Floats

    @classmethod
    def of(cls, features: Features, dimensions: int, *, even: bool) -> Self:
        """From D^-½ (G − E) D^-½, for the links G, their sums D, and the links E that are to be expected.

        With `even`, more is expected of well-linked rows, which cuts a dominant subject into parts.
        Otherwise the same is expected of every pair, which leaves it whole.
        """
        links = features.links
        degrees = links.sum(axis=1)
        shares = degrees / degrees.sum() if even else np.full(len(links), 1 / len(links), np.float32)
        scales = 1 / np.sqrt(degrees + _DAMPING * degrees.mean())
        graph = (links - np.outer(shares * degrees.sum(), shares)) * scales * scales[:, None]
        leading = (max(0, len(graph) - dimensions), len(graph) - 1)
        values, axes = linalg.eigh(graph, subset_by_index=leading, check_finite=False)
        values, axes = values[values > 1e-5], axes[:, values > 1e-5]
        axes *= values ** (EVEN_SHARPNESS if even else SHARPNESS)
        points = unit_rows(axes * (degrees > 0)[:, None])
        bearings = axes / values * scales[:, None]
        return cls(features, points, bearings - shares @ bearings)

    def place(self, rows: Indexes) -> Floats:
        """Points for rows that the layout was not fitted to (Nyström's extension)."""
        return unit_rows(self.features.project(rows, self.features.vectors.T @ self.bearings))
