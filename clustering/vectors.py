"""The matrices that the browsing and topological methods work on."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
from scipy import sparse

from clustering.arrays import (
    Floats,
    Indexes,
    Matrix,
    document_frequencies,
    per_row,
    unit_rows,
    unit_sparse_rows,
    with_data,
)
from clustering.fillers import name_quality
from clustering.resources import Resource
from clustering.vocabulary import Vocabulary

CONTENT = "content"
OPENING_TOKENS = 35
#: A term that has this weight in the content's unit vector is one of its key words.
KEY_WORD_WEIGHT = 0.3
KW_POWER = 2
SURE = 0.95
EVW = 1.0
COMMON = 1.0


class Vectors:
    """One row a resource and one column a term, in each matrix.

    subject: unit tf-idf vectors, the weighted sum of the attributes' own.
    by_name, by_content: how surely a term comes to the mind of someone who knows the resource by its
    title and tags, or only by what it says. From 0 to 1.
    """

    def __init__(self, resources: Sequence[Resource], weights: Mapping[str, float]) -> None:
        self.resources = resources
        self.vocabulary = vocabulary = Vocabulary(resources)
        self.counts = {attribute: vocabulary.counts(attribute) for attribute in vocabulary.streams}
        self.weights = self._row_weights(weights)
        self.present = self._sum([self._scaled(_ones(self.counts[a]), w > 0) for a, w in self.weights.items()])
        self.present.data[:] = 1
        self.frequencies: Indexes = document_frequencies(self.present)
        idf = 1 + np.log((1 + len(resources)) / (1 + self.frequencies))
        self.idf: Floats = (idf * (self.frequencies > 1)).astype(np.float32)

        headings = [self._heading(attribute) for attribute in self.weights if attribute != CONTENT]
        if CONTENT in self.weights:
            trust = self._trust(CONTENT)
            content = self._tf_idf(self.counts[CONTENT])
            key_words = self._scaled(
                with_data(content, np.minimum(1, content.data / KEY_WORD_WEIGHT) ** KW_POWER), trust
            )
            opening = self._scaled(_ones(vocabulary.counts(CONTENT, OPENING_TOKENS)), trust)
            unwritten = np.diff(content.indptr) == 0
            self.by_name = self._any_of([key_words, *headings])
            self.by_content = self._any_of([key_words, opening, *(self._scaled(m, unwritten) for m in headings)])
        else:
            self.by_name = self.by_content = self._any_of(headings)

        words = self._sum([self._scaled(self._tf_idf(_damped(self.counts[a])), w) for a, w in self.weights.items()])
        memorable = self._tf_idf(self.by_name + self.by_content)
        self.subject = unit_sparse_rows(unit_sparse_rows(words) + EVW * memorable)

    @cached_property
    def meanings(self) -> Floats | None:
        """Unit sentence embeddings, if every resource has one."""
        if len({len(resource.embedding) for resource in self.resources}) != 1 or not self.resources[0].embedding:
            return None
        halves = np.frombuffer(b"".join(resource.embedding for resource in self.resources), np.float16)
        return unit_rows(halves.reshape(len(self.resources), -1).astype(np.float32))

    @cached_property
    def texts(self) -> Matrix:
        """The terms that versions of a document have in common."""
        return self.counts.get(CONTENT, self.present)

    @cached_property
    def quality(self) -> Floats:
        """How well each term would serve as a folder's name, from 0 to 1."""
        headings = self._sum([self.counts[a] for a in self.weights if a != CONTENT and self.weights[a].all()])
        return name_quality(self.vocabulary, self.frequencies, document_frequencies(headings))

    @cached_property
    def rarity(self) -> Floats:
        """How much it tells a reader to meet a term: little, if most resources have it."""
        return np.clip(1 - COMMON * self.frequencies / len(self.resources), 0.05, 1).astype(np.float32)

    def _row_weights(self, weights: Mapping[str, float]) -> dict[str, Floats]:
        """Each attribute's weight for each resource. Images and people have little text, so all they have counts."""
        lengths = {attribute: np.diff(counts.indptr) for attribute, counts in self.counts.items()}
        described = np.zeros(len(self.resources), int)
        for attribute, counts in self.counts.items():
            if weights.get(attribute, 0):
                shared = document_frequencies(counts) > 1
                described += (with_data(counts, shared[counts.indices].astype(np.float32)).sum(axis=1)).astype(int)
        bare = (described < 2) & (lengths.get(CONTENT, 0 * described) < 3)
        heaviest = max(weights.values())
        rows = {
            a: np.where(bare, 0.4, 0) if not weights.get(a) else np.full(len(bare), weights[a] / heaviest)
            for a in lengths
        }
        return {a: row.astype(np.float32) for a, row in rows.items() if (row * lengths[a]).any()}

    def _trust(self, attribute: str) -> Floats:
        return np.minimum(1, 2.5 * self.weights[attribute])

    def _heading(self, attribute: str) -> Matrix:
        """A title or a tag is remembered whole; of a long list, only a part."""
        present = _ones(self.counts[attribute])
        return self._scaled(
            with_data(present, np.minimum(1, 20 / per_row(present, present.data))), self._trust(attribute)
        )

    def _tf_idf(self, counts: Matrix) -> Matrix:
        return unit_sparse_rows(with_data(counts, counts.data * self.idf[counts.indices]))

    def _any_of(self, chances: list[Matrix]) -> Matrix:
        misses = self._sum([with_data(matrix, np.log1p(-SURE * matrix.data)) for matrix in chances])
        return with_data(misses, -np.expm1(misses.data))

    def _sum(self, matrices: list[Matrix]) -> Matrix:
        return sum(matrices, sparse.csr_array((len(self.resources), len(self.vocabulary.stems)), dtype=np.float32))

    @staticmethod
    def _scaled(matrix: Matrix, factors: np.ndarray) -> Matrix:
        return with_data(matrix, matrix.data * np.repeat(factors, np.diff(matrix.indptr)))


def _ones(counts: Matrix) -> Matrix:
    return with_data(counts, np.ones_like(counts.data))


def _damped(counts: Matrix) -> Matrix:
    return with_data(counts, 1 + np.log(counts.data))
