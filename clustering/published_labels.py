"""The published labellers, exactly. They draw on the elements of every attribute: stems and whole names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from clustering.arrays import Floats, Indexes, Matrix, document_frequencies
from clustering.dscore import dscore, ranks
from clustering.explanation import Shares
from clustering.outline import Branch, rows_below
from clustering.published import Attributes
from clustering.text import word_of, words
from clustering.tree import LONGEST_LABEL, Label
from clustering.vectors import Vectors
from clustering.vocabulary import name_counts

_SHOWN = 4
_MINIMUM_DF = 2


@dataclass(frozen=True)
class Elements:
    attributes: Attributes
    #: How each column is written; empty for one that is banned from labels.
    spellings: list[str]

    @classmethod
    def of(cls, vectors: Vectors, weights: Mapping[str, float], banned: frozenset[int]) -> Self:
        """An attribute that no resource has is left out, and the other weights are scaled up."""
        vocabulary, resources = vectors.vocabulary, vectors.resources
        named = {attribute for resource in resources for attribute in resource.names}
        barred = {
            word_of(token).lower()
            for token, term in zip(vocabulary.tokens, vocabulary.term_of.tolist(), strict=True)
            if term in banned
        }
        parts, spellings, alpha = [sparse.csr_array((len(resources), 0))], [], [0.0]
        for attribute, counts in vectors.counts.items():
            counts, names = name_counts(resources, attribute) if attribute in named else (counts, vocabulary.spellings)
            used = np.flatnonzero(document_frequencies(counts))
            parts.append(counts[:, used].astype(float))
            spellings += [names[column] for column in used]
            alpha.append(weights.get(attribute, 0.0) if len(used) else 0.0)
        alpha[0] = float(not any(alpha))  # with nothing to weigh, an empty attribute takes the weight
        if barred:
            spellings = [name if barred.isdisjoint(words(name.lower())) else "" for name in spellings]
        attribute_of = np.repeat(np.arange(len(parts)), [part.shape[1] for part in parts])
        counts = sparse.hstack(parts, format="csr")
        return cls(Attributes(counts, attribute_of, np.array(alpha) / sum(alpha)), spellings)


def label_published(elements: Elements, branches: Sequence[Branch]) -> None:
    """SE: the elements of a branch's explanation, less its parent's label. DScore: the highest scores.

    A branch that was not just built has no dendrogram; its explanation is then over all pairs of its members.
    """
    counts, attributes = elements.attributes.counts, elements.attributes
    alpha = attributes.weights[attributes.attribute_of]
    below = rows_below(branches)
    frequencies = [_frequencies(counts[rows]) for rows in below]
    se_elements: list[Indexes] = []
    for index, branch in enumerate(branches):
        size, own = len(below[index]), frequencies[index]
        pairs = own.values * (own.values - 1) / max(1, size * (size - 1))
        reason = branch.reason or Shares(own.elements[pairs > 0], pairs[pairs > 0])
        new = ~np.isin(reason.elements, se_elements[branch.parent] if index else [])
        se_elements.append(reason.elements[new])
        if not index or not size:
            continue
        parent = frequencies[branch.parent]
        parent_ranks = ranks(parent.values)[np.searchsorted(parent.elements, own.elements)]
        scores, frequent = dscore(own.values, size, parent_ranks), own.values >= _MINIMUM_DF
        fallback = _label(elements, own.elements, own.values, alpha) or Label("…")
        branch.labels = {
            "se": _label(elements, reason.elements[new], reason.values[new], alpha) or fallback,
            "dscore": _label(elements, own.elements[frequent], scores[frequent], alpha) or fallback,
        }


def _frequencies(counts: Matrix) -> Shares:
    elements, having = np.unique(counts.indices, return_counts=True)
    return Shares(elements, having.astype(float))


def _label(elements: Elements, columns: Indexes, scores: Floats, alpha: Floats) -> Label | None:
    """The few highest; of equals, the one whose attribute weighs more. A word in title and content is shown once."""
    shown: dict[str, str] = {}
    for column in columns[np.lexsort((-alpha[columns], -scores))[: 10 * _SHOWN]].tolist():
        spelling = elements.spellings[column][:LONGEST_LABEL]
        if spelling and len(shown) < _SHOWN and sum(len(s) + 3 for s in shown) + len(spelling) <= LONGEST_LABEL:
            shown.setdefault(spelling.lower(), spelling)
    name, *terms = shown.values() or [""]
    return Label(name, tuple(terms)) if name else None
