"""What becomes of a trained chain's nodes: those of one subject are joined, and each document finds its place.

A map spends its nodes where the points are, so it cuts up a large subject and gives one to any chance huddle.
"""

import numpy as np

from clustering.arrays import Floats, Indexes, Mask, one_hot, unit_rows
from clustering.chain_features import Features, group_sums

#: The mean cosine above which two even parts are joined.
SAME_PART = 0.4
#: Two subjects are joined if their mean cosine exceeds this share of the reach of their own words.
SAME_SUBJECT = 0.7
#: What a node of few documents must discount: any three have some word that their neighbours lack,
#: and were picked for differing from them.
_CHANCE_MEMBERS = 3
_CHANCE_DISTANCE = 5
#: The mean cosine that a node's members must offer a point to draw it.
SUBJECT_PULL = 0.18
_SETTLING_PASSES = 4
#: A member stays in the parent if it is tied to its node by less than this share of the usual.
STRAY = 0.2
#: Documents of different nodes share a vocabulary from this mean cosine, common words included.
SHARED_VOCABULARY = 0.06
#: Nodes that do are still worth showing from this contrast, or from this tendency to cluster.
CLEAR_CONTRAST = 12.5
CLEAR_TENDENCY = 2.5


def join_parts(points: Floats, nodes: Indexes) -> Indexes:
    return _settle(points, _join(points, nodes, None), SAME_PART)


def join_subjects(points: Floats, nodes: Indexes, words: Floats) -> Indexes:
    """words: (points, terms), 1 for present. Two subjects stay apart as far as each has a word of its own."""
    return _settle(points, _join(points, nodes, words), SUBJECT_PULL)


def fits(points: Floats, members: Floats, nodes: Indexes) -> Floats:
    """(points, nodes): the cosine of each point to the direction in which a node's `members` lie."""
    return points @ unit_rows(_sums(members, nodes)[0]).T


def strays(links: Floats, nodes: Indexes) -> Mask:
    members = one_hot(nodes, int(nodes.max()) + 1)
    ties = np.einsum("ij,ij->i", links @ members, members)
    usual: Floats = members @ (ties @ members / np.maximum(members.sum(axis=0), 1))
    return ties < STRAY * usual


def is_one_subject(features: Features, nodes: Indexes) -> bool:
    """Whether the nodes all speak of the same, and are set apart no more than a map manages in any such texts.

    The contrast is the mean link within nodes over that between them. Long texts overlap more and leave less
    to chance, so it is multiplied by the root of the number of terms in a document.
    """
    members = one_hot(nodes, int(nodes.max()) + 1)
    sizes, links = members.sum(axis=0), members.T @ features.links @ members
    pairs_within, pairs_between = sizes @ (sizes - 1), sizes.sum() ** 2 - sizes @ sizes
    within, between = links.trace() / max(pairs_within, 1), (links.sum() - links.trace()) / pairs_between
    length = np.sqrt(features.present.sum() / len(nodes))
    if within * length >= CLEAR_CONTRAST * between or features.tendency >= CLEAR_TENDENCY:
        return False
    sums = group_sums(features.everything, nodes, len(sizes))
    products = sums @ sums.T
    return bool((products.sum() - products.trace()) / pairs_between > SHARED_VOCABULARY)


def _sums(points: Floats, nodes: Indexes) -> tuple[Floats, Floats]:
    members = one_hot(nodes, int(nodes.max()) + 1)
    return members.T @ points, members.sum(axis=0)


def _join(points: Floats, nodes: Indexes, words: Floats | None) -> Indexes:
    """Join the likest pair of nodes, while there is one that is too alike."""
    members = one_hot(nodes, int(nodes.max()) + 1).T
    if words is not None:  # only a word that is frequent in some node can be its own
        words = words[:, (members @ words > 0.2 * (members.sum(axis=1, keepdims=True) + _CHANCE_MEMBERS)).any(axis=0)]
    while len(members) > 1:
        sizes = members.sum(axis=1, keepdims=True)
        means = members @ points / sizes
        if words is None:
            excess = means @ means.T - SAME_PART
        else:
            having = members @ words
            # How many more of one node's members than of the other's have its most telling word.
            reach = ((having / (sizes + _CHANCE_MEMBERS))[:, None] - having / sizes).max(axis=2, initial=0)
            likeness = means @ means.T * (1 + _CHANCE_DISTANCE / np.minimum(sizes, sizes.T))
            excess = likeness - SAME_SUBJECT * np.minimum(reach, reach.T)
        np.fill_diagonal(excess, 0)
        kept, joined = sorted(divmod(int(excess.argmax()), len(members)))
        if excess.max() <= 0:
            break
        members[kept] += members[joined]
        members = np.delete(members, joined, axis=0)
    return members.argmax(axis=0)


def _settle(points: Floats, nodes: Indexes, alike: float) -> Indexes:
    """Move points to the node that they have most in common with; half at a time, lest two swap for ever."""
    nodes = nodes.copy()
    for turn in range(_SETTLING_PASSES):
        half = slice(turn % 2, None, 2)
        sums, sizes = _sums(points, nodes)
        pull = points[half] @ sums.T - alike * sizes  # Σ (x·y − alike) over a node's members y
        pull[np.arange(len(pull)), nodes[half]] -= 1 - alike  # a point is no reason for itself
        pull[:, sizes == 0] = -np.inf
        nodes[half] = pull.argmax(axis=1)
    return nodes
