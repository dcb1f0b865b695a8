"""Labels for the chains of a list of snippets: each node's heaviest and most frequent terms.

Whole texts get labels that are fitted to a model of the reader, which takes longer than a first answer may.
"""

from collections.abc import Sequence

import numpy as np

from clustering.arrays import Floats, Indexes, among, one_hot
from clustering.chain_features import Features
from clustering.outline import Branch
from clustering.topological import Chain
from clustering.tree import children_of
from clustering.vectors import Vectors
from clustering.wording import Naming, word_siblings

_MOST_TERMS = 3
#: Only a term with this share of the best one's promise is tried.
_PROMISING = 0.15
#: A further term must be worth this share of the first.
_WORTH_READING = 0.2


def label_chains(vectors: Vectors, branches: Sequence[Branch], chains: Sequence[Chain], banned: frozenset[int]) -> None:
    """Sets each branch's "se" label. Wording and clean-up are those of every other tree."""
    namings, families = {0: Naming.root(banned)}, children_of(branches)
    for chain in chains:
        features, parent = chain.features, namings[chain.parent]
        quality = vectors.quality[features.terms] * ~among(features.terms, parent.taken["se"])
        heaviest = _heaviest(features, chain.groups, len(chain.nodes), quality)
        terms = [features.terms[label].tolist() for label in heaviest]
        named = word_siblings(vectors, [node.rows for node in chain.nodes], {"se": terms}, parent)
        for child, naming in zip(families[chain.parent], named, strict=True):
            namings[child], branches[child].labels = naming, naming.labels


def _heaviest(features: Features, groups: Indexes, count: int, quality: Floats) -> list[list[int]]:
    """For each group, the columns that weigh most in it and little elsewhere; each for members not yet covered."""
    members, labels = one_hot(groups, count).T, [list[int]() for _ in range(count)]
    having = members @ features.present
    shares = having / np.maximum(members.sum(axis=1), 1)[:, None]
    own = np.sqrt(shares * having / (shares.sum(axis=0) * having.sum(axis=0) + 1e-9)) * (having > 1) * quality
    promise = own * having
    candidates = (promise > _PROMISING * promise.max(axis=1, keepdims=True, initial=0)).any(axis=0).nonzero()[0]
    if not len(candidates):
        return labels
    weights, own, floors = np.sqrt(features.vectors[:, candidates]), own[:, candidates], [0.0] * count
    for _ in range(_MOST_TERMS):
        scores = members @ weights * own
        for group in np.argsort(-scores.max(axis=1), kind="stable").tolist():
            term = int(scores[group].argmax())
            if (score := float(scores[group, term])) > floors[group]:
                floors[group] = floors[group] or _WORTH_READING * score
                labels[group].append(int(candidates[term]))
                scores[:, term] = own[:, term] = 0
                members[group, weights[:, term] > 0] *= 0.25  # they are covered
    return labels
