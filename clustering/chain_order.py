"""The order of a chain's nodes. Training leaves it roughly right, but joining nodes and a bad start tie knots."""

from functools import cache
from itertools import combinations, permutations

import numpy as np

from clustering.arrays import Floats, Indexes, unit_rows
from clustering.cells import Cells
from clustering.chain_features import group_sums
from clustering.vectors import Vectors
from clustering.vocabulary import Vocabulary

#: People remember where a topic stood, so an order is kept while it has this share of the best one's closeness.
_GOOD_ENOUGH = 0.95
_TOKENS_READ = 300
#: The ways to put the two stretches between three cuts back: 1 and 2 are the ends of one, 3 and 4 of the other.
_REJOININGS = np.array(
    [
        (0, *first[::a], *second[::b], 5)
        for first, second in permutations([(1, 2), (3, 4)])
        for a in (1, -1)
        for b in (1, -1)
    ]
)


def telling_words(vocabulary: Vocabulary, worth: Floats) -> Indexes:
    """For each token, its word as written; -1 if it has no term of any worth, or only continues an identifier."""
    is_telling = np.append(worth, 0)[vocabulary.term_of] > 0  # the last stands for NO_TERM
    is_telling &= np.array(vocabulary.tokens, "U1") != "_"
    return np.where(is_telling, vocabulary.word_of_token, -1).astype(np.int64)


def similarities(vectors: Vectors, words: Indexes, rows: Indexes, groups: Indexes, count: int) -> Floats:
    """The cosines of the groups' centroids, by plain tf-idf over the `telling_words`.

    What all of a chain's nodes share makes them close, too. Stems would not do: between unrelated nodes,
    "general" and "generate" decide.
    """
    vocabulary, size, found = vectors.vocabulary, len(rows), []
    for attribute, weights in vectors.weights.items():
        stream, read = vocabulary.streams[attribute], weights[rows].nonzero()[0]
        positions, lengths = stream.positions(rows[read], _TOKENS_READ)
        written = words.take(stream.tokens.take(positions))
        found.append((written << 32 | read.repeat(lengths))[written >= 0])
    cells, uses = np.unique(np.concatenate(found), return_counts=True)
    frequencies = np.unique(cells >> 32, return_counts=True)[1]
    tf_idf = uses * (1 + np.log((1 + size) / (1 + frequencies))).repeat(frequencies)
    columns = np.arange(len(frequencies)).repeat(frequencies)
    centres = unit_rows(group_sums(Cells(cells & 0xFFFFFFFF, columns, tf_idf, (size, len(frequencies))), groups, count))
    return centres @ centres.T


def arrange(similarity: Floats, sizes: Indexes, *, is_known: bool) -> Indexes:
    """The nodes in the order to show. With `is_known`, people have seen them in the order given."""
    order = untangle(similarity)
    if not is_known:
        return order[::-1] if sizes[order[0]] < sizes[order[-1]] else order  # start from the fuller end
    if np.trace(similarity, 1) >= _GOOD_ENOUGH * similarity[order[:-1], order[1:]].sum():
        return np.arange(len(order))
    return order[::-1] if order[0] > order[-1] else order


def untangle(similarity: Floats) -> Indexes:
    """An order of the chain's nodes: two stretches are turned round or swapped while that brings neighbours closer."""
    size = len(similarity)
    # One more node at both ends, equally far from all, spares the ends a special case.
    padded, path = np.zeros((size + 1, size + 1)), np.arange(-1, size + 1)
    padded[:size, :size] = similarity
    cuts = _cuts(size)
    while True:
        ends = path[cuts][_REJOININGS]
        links = padded[ends[:, ::2], ends[:, 1::2]].sum(axis=1)
        gains = links - links[0]
        way, cut = divmod(int(gains.argmax()), cuts.shape[1])
        if gains[way, cut] < 1e-6:
            return path[1:-1]
        before, start, end, next_start, next_end, after = cuts[_REJOININGS[way], cut].tolist()
        path[before + 1 : after] = path[[*_stretch(start, end), *_stretch(next_start, next_end)]]


@cache
def _cuts(size: int) -> Indexes:
    """(6, ways): the places on both sides of any three links of a path."""
    return np.array([(a, a + 1, b, b + 1, c, c + 1) for a, b, c in combinations(range(size + 1), 3)]).T


def _stretch(start: int, end: int) -> range:
    return range(start, end + 1) if start <= end else range(start, end - 1, -1)
