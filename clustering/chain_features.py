"""What one chain sees of its documents: terms selected afresh, and the directions in which they cluster.

Two short texts on one subject often share no word. So a document is placed by the company that it keeps:
by the leading eigenvectors of the graph of shared terms, less the links that chance would give.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import linalg

from clustering.arrays import Floats, Indexes, Matrix, largest, one_hot, unit_rows, unit_sparse_rows
from clustering.cells import Cells, cells_of, select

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
#: Above so many rows for each eigenvector, iterating finds the leading ones sooner than solving.
_ROWS_TO_ITERATE = 6
_ITERATIONS = 10


def group_sums(cells: Cells, groups: Indexes, count: int) -> Floats:
    """(count, columns): the sum of each group's rows, at unit length. A row of a negative group is in none."""
    rows, columns, values, (size, width) = cells
    values = values / np.sqrt(np.bincount(rows, values**2, size) + 1e-18)[rows]
    sums = np.bincount((groups[rows] + 1) * width + columns, values, (count + 1) * width)
    return sums.astype(float, copy=False).reshape(count + 1, width)[1:]


@dataclass(frozen=True)
class Features:
    """The selected terms and their weights. vectors: (rows, terms), of at most unit length."""

    evidence: Matrix
    #: The rows' evidence for all their terms, selected or not, times each term's worth.
    everything: Cells
    terms: Indexes
    weights: Floats
    vectors: Floats
    #: (rows, terms): 1 where a row has a term; and for each term, the share of rows that do.
    present: Floats
    shares: Floats

    @classmethod
    def select(cls, evidence: Matrix, rows: Indexes, worth: Floats) -> Self:
        """Drop the terms that only one of the rows has, and those that nearly all have.

        evidence: (resources, terms), how strongly each has each. worth: a factor for each term.
        """
        cells = cells_of(evidence, rows)
        terms, frequencies = np.unique(cells.columns, return_counts=True)
        cells = cells._replace(values=cells.values * worth[cells.columns]).within(terms)
        usable = (frequencies > 1) & (frequencies <= TOO_COMMON * len(rows)) & (worth[terms] > 0)
        kept = np.sort(largest(frequencies * usable, MOST_TERMS))
        rarity = np.sqrt(np.log((1 + len(rows)) / frequencies[kept])).astype(np.float32)
        owners, columns, values, shape = cells.within(kept)
        values = values * rarity[columns]
        # Unshared terms count in the length, or a text that shares one word would seem to be all about it.
        unshared = np.bincount(cells.rows, cells.values**2 * (frequencies == 1)[cells.columns], len(rows))
        vectors, present = np.zeros((2, *shape), np.float32)
        present[owners, columns] = 1
        vectors[owners, columns] = values / np.sqrt(np.bincount(owners, values**2, len(rows)) + unshared)[owners]
        shares = (frequencies[kept] / len(rows)).astype(np.float32)
        return cls(evidence, cells, terms[kept], rarity * worth[terms[kept]], vectors, present, shares)

    @cached_property
    def links(self) -> Floats:
        """(rows, rows): the cosines, with 0 between a row and itself."""
        links = self.vectors @ self.vectors.T
        np.fill_diagonal(links, 0)
        return links

    def nearness(self, rows: Indexes, groups: Indexes, count: int) -> Floats:
        """(rows, count): the cosines of the whole chain's rows to the centroids of its sample's groups."""
        centroids = unit_rows(one_hot(groups, count).T @ self.vectors).T
        return unit_rows(self.vectors) @ centroids if len(rows) == len(groups) else self.project(rows, centroids)

    def project(self, rows: Indexes, axes: Floats) -> Floats:
        """Any rows, as unit vectors over these terms, times (terms, n) axes."""

        def batch(rows: Indexes) -> Floats:
            local = select(self.evidence, rows, self.terms)
            local.data *= self.weights[local.indices]
            return unit_sparse_rows(local) @ axes

        return np.concatenate([batch(rows[start : start + _BATCH]) for start in range(0, len(rows), _BATCH)])

    @cached_property
    def tendency(self) -> float:
        """How many times more unevenly rows resemble each other than if each term were dealt out to them at random.

        For the weighted and centred presence c of the terms, Σᵢ≠ⱼ (cᵢ·cⱼ)² is set against the part of it that
        single terms make, Σₜ Σᵢ≠ⱼ cᵢₜ²·cⱼₜ². The rest comes from terms that go together.
        """
        size, shares = len(self.present), self.shares
        centred = self.present - shares
        centred *= self.weights
        products = centred @ centred.T
        np.fill_diagonal(products, 0)
        variances = shares * (1 - shares)
        by_chance = self.weights**4 @ ((size * variances) ** 2 - size * variances * (1 - 3 * variances))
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
        graph = links - np.outer(shares * degrees.sum(), shares)
        graph *= np.outer(scales, scales)
        values, axes = _leading(graph, dimensions, exactly=even)
        values, axes = values[values > 1e-5], axes[:, values > 1e-5]
        axes *= values ** (EVEN_SHARPNESS if even else SHARPNESS)
        points = unit_rows(axes * (degrees > 0)[:, None])
        bearings = axes / values * scales[:, None]
        return cls(features, points, bearings - shares @ bearings)

    def place(self, rows: Indexes) -> Floats:
        """Points for rows that the layout was not fitted to (Nyström's extension)."""
        return unit_rows(self.features.project(rows, self.features.vectors.T @ self.bearings))


def _leading(graph: Floats, count: int, *, exactly: bool) -> tuple[Floats, Floats]:
    """The largest eigenvalues of a symmetric matrix whose spectrum is within ±1, and their vectors as columns.

    Iterating blurs the last of them. Subjects show in the first, but even parts need them all.
    """
    if exactly or len(graph) <= _ROWS_TO_ITERATE * count:
        return linalg.eigh(graph, subset_by_index=(max(0, len(graph) - count), len(graph) - 1), check_finite=False)
    # The rows are in an order of their own, so a fixed start is as good as a seeded one.
    basis = np.random.default_rng(0).random((len(graph), count + 4), np.float32) - 0.5
    for step in range(1, _ITERATIONS + 1):
        basis = graph @ basis + 0.25 * basis  # the shift puts the negative eigenvalues last
        if step % (_ITERATIONS // 2) == 0:
            basis = linalg.qr(basis, mode="economic", check_finite=False)[0]
    values, turns = np.linalg.eigh(basis.T @ (graph @ basis))
    return values[-count:], basis @ turns[:, -count:]
