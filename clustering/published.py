"""The published method, exactly: weighted distance, agglomeration, a cut, and the collapse by explanations.

The authors left the linkage, the cut and empty attributes open; docs/methods.md gives our choices.
"""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.cluster import hierarchy

from clustering.arrays import Floats, Indexes, Matrix, document_frequencies, unit_sparse_rows, with_data
from clustering.explanation import Shares, explain, same_reason
from clustering.outline import Branch

_BLOCK_CELLS = 4_000_000


@dataclass(frozen=True)
class Attributes:
    """Counts of every attribute's elements, side by side in one matrix."""

    counts: Matrix
    #: For each column, the index of its attribute.
    attribute_of: Indexes
    #: For each attribute, α; they sum to 1.
    weights: Floats


def distances(attributes: Attributes, report: Callable[[float], None] = lambda _: None) -> Floats:
    """d(U, V) = Σ αᵢ · (1 − cos(Uᵢ, Vᵢ)) for all pairs, in SciPy's condensed form.

    An attribute that both lack is left out of that pair, and the other weights are scaled up.
    A pair with nothing to compare is at distance 1. Memory: 4·n² bytes.
    """
    size = attributes.counts.shape[0]
    weighed = np.flatnonzero(attributes.weights)
    alpha = attributes.weights[weighed]
    parts = [_tf_idf(attributes.counts[:, np.flatnonzero(attributes.attribute_of == i)]) for i in weighed]
    empty = np.column_stack([np.diff(part.indptr) == 0 for part in parts]).astype(float)
    vectors = sparse.hstack([part * np.sqrt(a) for part, a in zip(parts, alpha, strict=True)], format="csr")
    condensed, filled, step = np.empty(size * (size - 1) // 2), 0, max(1, _BLOCK_CELLS // size)
    for start in range(0, size, step):
        report(filled / max(1, len(condensed)))
        similarity = (vectors[start : start + step] @ vectors[start:].T).toarray()
        compared = 1 - (empty[start : start + step] * alpha) @ empty[start:].T
        # Rounding makes equal distances equal, whatever the order in which their terms were added.
        block = np.round(np.clip(1 - similarity / np.maximum(compared, 1e-12), 0, 1), 12)
        for offset, row in enumerate(block, 1):
            condensed[filled : filled + len(row) - offset] = row[offset:]
            filled += len(row) - offset
    return condensed


def agglomerate(condensed: Floats) -> Floats:
    """Average linkage, as SciPy's linkage matrix."""
    return hierarchy.linkage(condensed, "average") if len(condensed) else np.empty((0, 4))


def collapse(attributes: Attributes, merges: Floats, cut: float, theta: float) -> tuple[list[Branch], Indexes]:
    """Topics from a dendrogram, and the dossier of each resource. A branch's rows are resources."""
    size = attributes.counts.shape[0]
    pairs = merges[:, :2].astype(int).tolist()
    reasons = _explain_merges(attributes.counts, pairs)
    branches, members, dossier_of = [Branch()], [list[int]()], np.arange(size)
    queue = deque[tuple[int, int | None, int]]([(2 * size - 2, None, 0)])
    while queue:
        node, parent, topic = queue.popleft()
        if node < size or merges[node - size, 2] <= cut:
            rows = _leaves(node, pairs)
            dossier_of[rows] = min(rows)
            members[topic] += rows
            continue
        reason = reasons[node - size]
        if parent is None:
            branches[0].reason = reason
        elif same_reason(reasons[parent - size], reason, attributes.attribute_of, attributes.weights) <= theta:
            branches.append(Branch(parent=topic, reason=reason))
            members.append([])
            topic = len(branches) - 1
        queue.extend((child, node, topic) for child in pairs[node - size])
    for branch, rows in zip(branches, members, strict=True):
        branch.rows = np.array(sorted(rows), int)
    return branches, dossier_of


def _tf_idf(counts: Matrix) -> Matrix:
    idf = 1 + np.log((1 + counts.shape[0]) / (1 + document_frequencies(counts)))
    return unit_sparse_rows(with_data(counts, counts.data * idf[counts.indices]))


def _explain_merges(counts: Matrix, pairs: Sequence[Sequence[int]]) -> list[Shares]:
    """SE(u, v) of every merge. Only clusters that are not yet merged keep their element counts."""
    counts = counts.sorted_indices()
    rows = np.split(counts.indices, counts.indptr[1:-1])
    clusters = {node: Shares(row, np.ones(len(row))) for node, row in enumerate(rows)}
    sizes, reasons = [1] * len(rows), []
    for left, right in pairs:
        first, second = clusters.pop(left), clusters.pop(right)
        reasons.append(explain(first, sizes[left], second, sizes[right]))
        clusters[len(sizes)] = first.plus(second)
        sizes.append(sizes[left] + sizes[right])
    return reasons


def _leaves(node: int, pairs: Sequence[Sequence[int]]) -> list[int]:
    size, nodes = len(pairs) + 1, [node]
    for each in nodes:
        if each >= size:
            nodes += pairs[each - size]
    return [each for each in nodes if each < size]
