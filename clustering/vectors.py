"""The matrices that the methods work on. Each has one row a resource and one column a term."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np

from clustering.arrays import Floats, Indexes, Matrix, Pile, document_frequencies, ones, scaled, summed, unit_rows
from clustering.fillers import name_quality
from clustering.kinship import other_forms, parts
from clustering.resources import CONTENT, Resource
from clustering.vocabulary import Vocabulary
from clustering.weighing import Block

MEANING = "meaning"
#: A term that more than this share of a collection has may be boilerplate.
WIDESPREAD = 0.4
#: About two sentences: what someone who skimmed a text has read.
OPENING_TOKENS = 40
#: In a larger collection, the same share of resources is a longer list, so a common word helps less.
STEEP = 0.25
#: So many rows are weighed at a time, which bounds the memory of the steps in between.
_BLOCK = 20_000


class Vectors:
    def __init__(self, resources: Sequence[Resource], weights: Mapping[str, float]) -> None:
        self.resources = resources
        self.vocabulary = vocabulary = Vocabulary(resources)
        self.counts = {attribute: vocabulary.counts(attribute) for attribute in vocabulary.streams}
        self._meaning_weight = weights.get(MEANING, max(weights.values())) / max(weights.values())
        self.weights = self._row_weights(weights)
        self.present = ones(self._sum(scaled(self.counts[a], w > 0) for a, w in self.weights.items()))
        self.frequencies: Indexes = document_frequencies(self.present)
        idf = 1 + np.log((1 + len(resources)) / (1 + self.frequencies))
        self.idf: Floats = (idf * (self.frequencies > 1)).astype(np.float32)
        #: How much it tells a reader to meet a term: less, if many resources have it.
        steepness = max(1.0, (len(resources) / 300) ** STEEP)
        self.rarity: Floats = (
            1 - np.minimum(WIDESPREAD * min(2, steepness), steepness * self.frequencies / len(resources))
        ).astype(np.float32)

    def prepare_terms(self) -> None:
        """Find out now what is otherwise found out about each term on first use."""
        _ = self.quality, self._parts, self._forms, self.vocabulary.spelled_lengths

    def prepare(self) -> None:
        """Make all that is otherwise made on first use, so that forked processes share it."""
        self.prepare_terms()
        _ = self._weighed, self.meanings

    @property
    def subject(self) -> Matrix:
        """Unit vectors: the weighted sum of the attributes' tf-idf vectors, with more weight on memorable terms."""
        return self._weighed[0]

    @property
    def recall(self) -> tuple[Matrix, Matrix]:
        """How surely a term comes to mind, from 0 to 1: for someone who knows the resource by its title
        and tags, and for someone who knows only what it says."""
        return self._weighed[1], self._weighed[2]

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

    @cached_property
    def _parts(self) -> Matrix:
        return parts(self.vocabulary.stems, self.frequencies)

    @cached_property
    def _weighed(self) -> list[Matrix]:
        piles = [Pile(len(self.vocabulary.stems)) for _ in range(3)]
        for start in range(0, len(self.resources), _BLOCK):
            rows = slice(start, start + _BLOCK)
            block = Block(
                {attribute: self.counts[attribute][rows] for attribute in self.weights},
                {attribute: weights[rows] for attribute, weights in self.weights.items()},
                self.vocabulary.counts(CONTENT, OPENING_TOKENS, range(len(self.resources))[rows]),
                self.idf,
                self._parts,
            )
            for pile, matrix in zip(piles, block.weigh(), strict=True):
                pile.add(matrix.data, matrix.indices, matrix.indptr)
        return [pile.matrix() for pile in piles]

    def _row_weights(self, weights: Mapping[str, float]) -> dict[str, Floats]:
        """Each attribute's weight for each resource. Images and people have little text, so all they have counts."""
        size, heaviest = len(self.resources), max(weights.values())
        lengths = {attribute: np.diff(counts.indptr) for attribute, counts in self.counts.items()}
        shared_terms = np.zeros(size)
        for attribute, counts in self.counts.items():
            if weights.get(attribute):
                shared_terms += ones(counts) @ (document_frequencies(counts) > 1)
        bare = (shared_terms < 2) & (lengths.get(CONTENT, 0) < 3)
        rows = {a: np.full(size, weights[a] / heaviest) if weights.get(a) else 0.4 * bare for a in lengths}
        return {a: row.astype(np.float32) for a, row in rows.items() if (row * lengths[a]).any()}

    def _sum(self, matrices: Iterable[Matrix]) -> Matrix:
        return summed(matrices, (len(self.resources), len(self.vocabulary.stems)))
