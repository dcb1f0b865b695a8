"""The matrices that the methods work on. Each has one row a resource and one column a term."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np
from scipy import sparse

from clustering.arrays import (
    Floats,
    Indexes,
    Mask,
    Matrix,
    document_frequencies,
    per_row,
    unit_rows,
    unit_sparse_rows,
    with_data,
)
from clustering.fillers import name_quality
from clustering.kinship import other_forms, parts
from clustering.resources import Resource
from clustering.vocabulary import Vocabulary

CONTENT = "content"
MEANING = "meaning"
#: A term that more than this share of a collection has may be boilerplate.
WIDESPREAD = 0.4
#: About two sentences: what someone who skimmed a text has read.
OPENING_TOKENS = 40
#: A term that has this weight in the content's unit vector is one of its key words.
KEY_WORD_WEIGHT = 0.25
_SURE = 0.95
#: In a larger collection, the same share of resources is a longer list, so a common word helps less.
STEEP = 0.25
#: How much a word inside a compound counts, beside the word itself.
PART = 0.25
#: How much the memorable terms count in the subject, beside all terms.
MEMORABLE = 2.0
_LONGEST_HEADING = 20


class Vectors:
    def __init__(self, resources: Sequence[Resource], weights: Mapping[str, float]) -> None:
        self.resources = resources
        self.vocabulary = vocabulary = Vocabulary(resources)
        self.counts = {attribute: vocabulary.counts(attribute) for attribute in vocabulary.streams}
        self._meaning_weight = weights.get(MEANING, max(weights.values())) / max(weights.values())
        self.weights = self._row_weights(weights)
        self.present = _ones(self._sum(_scaled(self.counts[a], w > 0) for a, w in self.weights.items()))
        self.frequencies: Indexes = document_frequencies(self.present)
        idf = 1 + np.log((1 + len(resources)) / (1 + self.frequencies))
        self.idf: Floats = (idf * (self.frequencies > 1)).astype(np.float32)
        #: How much it tells a reader to meet a term: less, if many resources have it.
        steepness = max(1.0, (len(resources) / 300) ** STEEP)
        self.rarity: Floats = (
            1 - np.minimum(WIDESPREAD * min(2, steepness), steepness * self.frequencies / len(resources))
        ).astype(np.float32)

    def prepare(self) -> None:
        """Make the matrices that are otherwise made on first use, so that forked processes share them."""
        _ = self.subject, self.quality, self.meanings, self._forms, self.vocabulary.spelled_lengths

    @cached_property
    def recall(self) -> tuple[Matrix, Matrix]:
        """How surely a term comes to mind, from 0 to 1: for someone who knows the resource by its title
        and tags, and for someone who knows only what it says."""
        by_name = by_content = [self._heading(attribute) for attribute in self.weights if attribute != CONTENT]
        if CONTENT in self.weights:
            content, trust = self._tf_idf(self.counts[CONTENT]), self._trust(CONTENT)
            key_words = _scaled(with_data(content, np.minimum(1, content.data / KEY_WORD_WEIGHT) ** 2), trust)
            opening = _scaled(_ones(self.vocabulary.counts(CONTENT, OPENING_TOKENS)), trust)
            unwritten = np.diff(content.indptr) == 0
            by_content = [key_words, opening, *(_scaled(heading, unwritten) for heading in by_name)]
            by_name = [key_words, *by_name]
        within = PART * parts(self.vocabulary.stems, self.frequencies)
        return self._any_of(by_name, within), self._any_of(by_content, within)

    @cached_property
    def subject(self) -> Matrix:
        """Unit vectors: the weighted sum of the attributes' tf-idf vectors, with more weight on memorable terms."""
        words = self._sum(_scaled(self._tf_idf(_damped(self.counts[a])), w) for a, w in self.weights.items())
        return unit_sparse_rows(unit_sparse_rows(words) + MEMORABLE * self._tf_idf(self.recall[0] + self.recall[1]))

    @cached_property
    def meanings(self) -> Floats | None:
        """(resources, dimensions): sentence embeddings times their weight, if every resource has one."""
        if not self._meaning_weight:
            return None
        if len({len(resource.embedding) for resource in self.resources}) != 1 or not self.resources[0].embedding:
            return None
        halves = np.frombuffer(b"".join(resource.embedding for resource in self.resources), np.float16)
        return self._meaning_weight * unit_rows(halves.reshape(len(self.resources), -1).astype(np.float32))

    @property
    def texts(self) -> Matrix:
        """The terms that versions of a document have in common."""
        return self.counts.get(CONTENT, self.present)

    @cached_property
    def quality(self) -> Floats:
        """How well each term would serve as a folder's name, from 0 to 1."""
        headings = self._sum(self.counts[a] for a, w in self.weights.items() if a != CONTENT and w.all())
        return name_quality(self.vocabulary, self.frequencies, document_frequencies(headings))

    def forms_of(self, terms: Iterable[int]) -> frozenset[int]:
        """These terms, and those that are other forms of the same words."""
        return frozenset([form for term in terms for form in self._forms.get(term, (term,))])

    @cached_property
    def _forms(self) -> dict[int, list[int]]:
        stems = self.vocabulary.stems
        return other_forms({stems[term]: term for term in np.flatnonzero(self.frequencies > 1).tolist()})

    def _row_weights(self, weights: Mapping[str, float]) -> dict[str, Floats]:
        """Each attribute's weight for each resource. Images and people have little text, so all they have counts."""
        size, heaviest = len(self.resources), max(weights.values())
        lengths = {attribute: np.diff(counts.indptr) for attribute, counts in self.counts.items()}
        shared_terms = np.zeros(size)
        for attribute, counts in self.counts.items():
            if weights.get(attribute):
                shared_terms += _ones(counts) @ (document_frequencies(counts) > 1)
        bare = (shared_terms < 2) & (lengths.get(CONTENT, 0) < 3)
        rows = {a: np.full(size, weights[a] / heaviest) if weights.get(a) else 0.4 * bare for a in lengths}
        return {a: row.astype(np.float32) for a, row in rows.items() if (row * lengths[a]).any()}

    def _trust(self, attribute: str) -> Floats:
        """An attribute of ordinary weight is remembered in full; one of little weight, less."""
        return np.minimum(1, 2.5 * self.weights[attribute])

    def _heading(self, attribute: str) -> Matrix:
        """A title or a tag is remembered whole; of a long list, only a part."""
        present = _ones(self.counts[attribute])
        shares = np.minimum(1, _LONGEST_HEADING / per_row(present, present.data))
        return _scaled(with_data(present, shares), self._trust(attribute))

    def _tf_idf(self, counts: Matrix) -> Matrix:
        return unit_sparse_rows(with_data(counts, counts.data * self.idf[counts.indices]))

    def _any_of(self, chances: list[Matrix], within: Matrix) -> Matrix:
        """The chance that at least one source brings a term to mind, be it as part of a compound."""
        misses = self._sum(with_data(matrix, np.log1p(-_SURE * matrix.data)) for matrix in chances)
        found = with_data(misses, -np.expm1(misses.data))
        inside = found @ within
        return found.maximum(with_data(inside, np.minimum(inside.data, 2 * PART)))

    def _sum(self, matrices: Iterable[Matrix]) -> Matrix:
        return sum(matrices, sparse.csr_array((len(self.resources), len(self.vocabulary.stems)), dtype=np.float32))


def _scaled(matrix: Matrix, row_factors: Floats | Mask) -> Matrix:
    return with_data(matrix, matrix.data * np.repeat(row_factors, np.diff(matrix.indptr)))


def _ones(counts: Matrix) -> Matrix:
    return with_data(counts, np.ones_like(counts.data))


def _damped(counts: Matrix) -> Matrix:
    return with_data(counts, 1 + np.log(counts.data))
