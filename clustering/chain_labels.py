"""Labels for the chains of a list of snippets: each node's heaviest and most frequent terms.

Whole texts get labels that are fitted to a model of the reader, which takes longer than a first answer may.
"""

from collections.abc import Sequence

import numpy as np

from clustering.arrays import Floats, Indexes, evenly, one_hot
from clustering.outline import Branch, children_of, rows_below
from clustering.topological import SAMPLE, Chains
from clustering.wording import Naming, word_siblings

_MOST_TERMS = 3
#: A further term must be worth this share of the first.
_WORTH_READING = 0.2


def label_chains(chains: Chains, branches: Sequence[Branch], banned: frozenset[int]) -> None:
    """Sets each branch's "se" label. Wording and clean-up are those of every other tree."""
    vectors, below, namings = chains.vectors, rows_below(branches), {0: Naming.root(banned)}
    for index, children in enumerate(children_of(branches)):
        if not children:
            continue
        members, taken = [below[child] for child in children], namings[index].taken["se"]
        samples = [evenly(rows, SAMPLE // len(members)) for rows in members]
        features = chains.features(np.concatenate(samples))
        groups = np.repeat(np.arange(len(members)), [len(sample) for sample in samples])
        quality = vectors.quality[features.terms] * ~np.isin(features.terms, list(taken))
        terms = [features.terms[label].tolist() for label in _heaviest(features.vectors, groups, quality)]
        for child, naming in zip(children, word_siblings(vectors, members, {"se": terms}, namings[index]), strict=True):
            namings[child], branches[child].labels = naming, naming.labels


def _heaviest(weights: Floats, groups: Indexes, quality: Floats) -> list[list[int]]:
    """For each group, the columns that weigh most in it and little elsewhere; each for members not yet covered."""
    members, present = one_hot(groups, int(groups.max()) + 1), weights > 0
    labels: list[list[int]] = [[] for _ in members.T]
    if not len(quality):
        return labels
    having = members.T @ present
    shares = having / members.sum(axis=0)[:, None]
    own = np.sqrt(shares / shares.sum(axis=0) * having / having.sum(axis=0)) * (having > 1) * quality
    weights, uncovered, floors = np.sqrt(weights), np.ones(len(groups), np.float32), np.zeros(len(labels))
    for _ in range(_MOST_TERMS):
        scores = (members.T * uncovered) @ weights * own
        for group in np.argsort(-scores.max(axis=1), kind="stable").tolist():
            term = int(scores[group].argmax())
            if scores[group, term] > floors[group]:
                floors[group] = floors[group] or _WORTH_READING * scores[group, term]
                labels[group].append(term)
                scores[:, term] = own[:, term] = 0
                uncovered[present[:, term] & (groups == group)] *= 0.25
    return labels
