"""What a finished topic says about itself: its explanation for people, and its profile for filing."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse

from clustering.arrays import Floats, Indexes, Matrix, largest
from clustering.filing import profile_key
from clustering.outline import Branch, rows_below
from clustering.resources import CONTENT
from clustering.tree import Reason
from clustering.vectors import Vectors
from clustering.vocabulary import name_counts

_WORDS = 8
_NAMES = 4
PROFILE_TERMS = 40
_ROWS_AT_ONCE = 200_000


def explanations(vectors: Vectors, branches: Sequence[Branch], banned: frozenset[int]) -> list[list[Reason]]:
    """For each branch, the names and words that its documents share, with the share that have each."""
    below, resources = rows_below(branches), vectors.resources
    reasons: list[list[Reason]] = [[] for _ in branches]
    for attribute in sorted({attribute for resource in resources for attribute in resource.names}):
        counts, names = name_counts(resources, attribute)
        for found, rows, (columns, having) in zip(reasons, below, _sums(counts, below), strict=True):
            best = largest(having * (having >= min(2, len(rows))), _NAMES)
            found += [Reason(attribute, names[c], n / len(rows)) for c, n in _pairs(columns, having, best)]

    spellings, quality = vectors.vocabulary.spellings, vectors.quality.copy()
    quality[list(banned)] = 0
    usual = vectors.frequencies / (len(resources) + 1)
    for found, rows, (terms, having) in zip(reasons, below, _sums(vectors.present, below), strict=True):
        shares = having / max(1, len(rows))
        telling = shares * np.log(shares / usual[terms]) * quality[terms] * (having >= min(2, len(rows)))
        best = largest(telling, _WORDS)
        best = best[np.argsort(-having[best], kind="stable")]
        found += [Reason(CONTENT, spellings[t], n / len(rows)) for t, n in _pairs(terms, having, best)]
    return reasons


def profiles(vectors: Vectors, branches: Sequence[Branch]) -> list[dict[str, float]]:
    """For each branch, the heaviest terms of its centroid and the terms of its label, times their idf."""
    vocabulary, found = vectors.vocabulary, []
    keys = [
        profile_key(vocabulary.languages[language], stem)
        for language, stem in zip(vocabulary.term_languages.tolist(), vocabulary.stems, strict=True)
    ]
    for branch, (terms, sums) in zip(branches, _sums(vectors.subject, rows_below(branches)), strict=True):
        best = largest(sums, PROFILE_TERMS)
        weights = (sums / max(float(np.linalg.norm(sums[best])), 1e-9) * vectors.idf[terms]).astype(float).round(2)
        profile = {keys[term]: weight for term, weight in _pairs(terms, weights, best)}
        profile.update({keys[term] + "!": round(float(vectors.idf[term]), 2) for term in branch.label_terms})
        found.append(profile)
    return found


def _pairs(columns: Indexes, values: Floats, chosen: Indexes) -> Iterator[tuple[int, float]]:
    return zip(columns[chosen].tolist(), values[chosen].tolist(), strict=True)


def _sums(matrix: Matrix, groups: Sequence[Indexes]) -> Iterator[tuple[Indexes, Floats]]:
    """For each group of rows, the columns and values of their sum."""
    ends = np.cumsum([len(rows) for rows in groups])
    for batch in np.split(np.arange(len(groups)), np.flatnonzero(np.diff(ends // _ROWS_AT_ONCE)) + 1):
        rows = np.concatenate([groups[index] for index in batch]).astype(np.int32)
        starts = np.cumsum([0, *(len(groups[index]) for index in batch)], dtype=np.int32)
        members = sparse.csr_array((np.ones(len(rows), np.float32), rows, starts), shape=(len(batch), matrix.shape[0]))
        sums = members @ matrix
        bounds = sums.indptr.tolist()
        for start, end in itertools.pairwise(bounds):
            yield sums.indices[start:end], sums.data[start:end]
