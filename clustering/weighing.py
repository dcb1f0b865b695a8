"""How much each term stands for a resource. Every row depends on its own counts alone."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from clustering.arrays import Floats, Matrix, ones, per_row, scaled, summed, unit_sparse_rows, with_data
from clustering.resources import CONTENT

#: A term that has this weight in the content's unit vector is one of its key words.
KEY_WORD_WEIGHT = 0.25
_SURE = 0.95
#: How much a word inside a compound counts, beside the word itself.
PART = 0.25
#: How much the memorable terms count in the subject, beside all terms.
MEMORABLE = 2.0
_LONGEST_HEADING = 20


@dataclass(frozen=True)
class Block:
    """Some consecutive resources: by attribute, their term counts and the attribute's weight for each."""

    counts: Mapping[str, Matrix]
    weights: Mapping[str, Floats]
    #: The counts of the content's first words.
    opening: Matrix
    idf: Floats
    #: (terms, terms): the parts of compounds.
    parts: Matrix

    def weigh(self) -> tuple[Matrix, Matrix, Matrix]:
        """The subject, and the recall by name and by content, as `Vectors` describes them."""
        by_name, by_content = self._recall()
        words = self._sum(scaled(self._tf_idf(_damped(self.counts[a])), w) for a, w in self.weights.items())
        subject = unit_sparse_rows(unit_sparse_rows(words) + MEMORABLE * self._tf_idf(by_name + by_content))
        return subject, by_name, by_content

    def _recall(self) -> tuple[Matrix, Matrix]:
        by_name = by_content = [self._heading(attribute) for attribute in self.weights if attribute != CONTENT]
        if CONTENT in self.weights:
            content, trust = self._tf_idf(self.counts[CONTENT]), self._trust(CONTENT)
            key_words = scaled(with_data(content, np.minimum(1, content.data / KEY_WORD_WEIGHT) ** 2), trust)
            unwritten = np.diff(content.indptr) == 0
            opening = scaled(ones(self.opening), trust)
            by_content = [key_words, opening, *(scaled(heading, unwritten) for heading in by_name)]
            by_name = [key_words, *by_name]
        return self._any_of(by_name), self._any_of(by_content)

    def _trust(self, attribute: str) -> Floats:
        """An attribute of ordinary weight is remembered in full; one of little weight, less."""
        return np.minimum(1, 2.5 * self.weights[attribute])

    def _heading(self, attribute: str) -> Matrix:
        """A title or a tag is remembered whole; of a long list, only a part."""
        present = ones(self.counts[attribute])
        shares = np.minimum(1, _LONGEST_HEADING / per_row(present, present.data))
        return scaled(with_data(present, shares), self._trust(attribute))

    def _tf_idf(self, counts: Matrix) -> Matrix:
        return unit_sparse_rows(with_data(counts, counts.data * self.idf[counts.indices]))

    def _any_of(self, chances: list[Matrix]) -> Matrix:
        """The chance that at least one source brings a term to mind, be it as part of a compound."""
        misses = self._sum(with_data(matrix, np.log1p(-_SURE * matrix.data)) for matrix in chances)
        found = with_data(misses, -np.expm1(misses.data))
        inside = found @ self.parts
        return found.maximum(with_data(inside, np.minimum(PART * inside.data, 2 * PART)))

    def _sum(self, matrices: Iterable[Matrix]) -> Matrix:
        return summed(matrices, self.opening.shape)


def _damped(counts: Matrix) -> Matrix:
    return with_data(counts, 1 + np.log(counts.data))
