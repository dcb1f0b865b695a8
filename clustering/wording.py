"""The rules that make a labeller's terms read like a folder's name."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from clustering.arrays import Indexes, among
from clustering.phrases import Passages, Phrase, read_passages
from clustering.tree import LABELLERS, LONGEST_LABEL, Label
from clustering.vectors import Vectors

#: The share of a term's uses that must have the same neighbour for the two to be shown as a phrase.
NAME_AGREEMENT = 0.5
TERM_AGREEMENT = 0.8
#: In a smaller collection, it means nothing that a word never starts a sentence.
_TELLING_SIZE = 300
#: The further terms of a larger topic list its parts, and a reader who came for one looks for it again.
_LISTS_ITS_PARTS = 400


@dataclass(frozen=True)
class Naming:
    """A topic's label by each labeller, and the terms that the labels below it may not repeat."""

    labels: dict[str, Label]
    se_terms: list[int]
    #: Closed to all descendants: banned words, and the names from the root down to this topic.
    names: dict[str, frozenset[int]]
    #: Those, and the further terms of this topic.
    shown: dict[str, frozenset[int]]
    #: Closed to the children: `shown`, or in a large topic `names`.
    taken: dict[str, frozenset[int]]

    @classmethod
    def root(cls, banned: frozenset[int]) -> Self:
        return cls({}, [], *(dict.fromkeys(LABELLERS, banned) for _ in range(3)))

    @property
    def closed(self) -> frozenset[int]:
        """The terms that neither labeller may use for a child."""
        return frozenset.intersection(*self.taken.values())


def word_siblings(
    vectors: Vectors, members: Sequence[Indexes], chosen: Mapping[str, Sequence[list[int]]], parent: Naming
) -> list[Naming]:
    """members: each sibling's rows. chosen: by labeller, each sibling's terms, the name's first."""
    passages = read_passages(vectors, members)
    worded = {
        name: _phrases(vectors, passages, terms, parent.taken[name], parent.shown[name])
        for name, terms in chosen.items()
    }
    return [
        _naming(vectors, {name: worded[name][i] for name in worded}, parent, len(rows))
        for i, rows in enumerate(members)
    ]


def _phrases(
    vectors: Vectors,
    passages: Sequence[Passages],
    terms: Sequence[list[int]],
    taken: frozenset[int],
    above: frozenset[int],
) -> list[list[Phrase]]:
    """No sibling takes another's first term, so no two labels are equal. Each has a term that is not `above`."""
    heads = frozenset(label[0] for label in terms if label)
    worded: list[list[Phrase]] = []
    spellings = vectors.vocabulary.spellings
    for passage, label in zip(passages, terms, strict=True):
        phrases, used, room = list[Phrase](), frozenset[int](), LONGEST_LABEL
        for position, term in enumerate(label):
            if term in used:
                continue
            avoided = taken | used | heads - {label[0]}
            phrase = passage.phrase(term, TERM_AGREEMENT if phrases else NAME_AGREEMENT, label, avoided)
            # Resources were filed under the later terms too, so a phrase must leave room for them.
            later = [other for other in label[position + 1 :] if other not in phrase.terms]
            if len(phrase.text) + sum(len(spellings[other]) + len(", ") for other in later) >= room:
                phrase = passage.phrase(term, math.inf, (), ())
            if len(phrase.text) <= room:
                phrases.append(phrase)
                used |= vectors.forms_of(phrase.terms)
                room -= len(phrase.text) + len(", " if position else " · ")
        worded.append(phrases)
    for phrases, passage in zip(worded, passages, strict=True):
        if all(phrase.terms and phrase.terms <= above for phrase in phrases):
            phrases.append(_last_resort(vectors, passage.rows, above | heads, sum(map(bool, worded))))
            heads |= phrases[-1].terms
            while sum(len(phrase.text) + len(" · ") for phrase in phrases[:-1]) + len(phrases[-1].text) > LONGEST_LABEL:
                del phrases[-2]
    return worded


def _last_resort(vectors: Vectors, rows: Indexes, taken: frozenset[int], number: int) -> Phrase:
    """For a topic whose members share no usable term: the most telling word of any, or else a number."""
    terms, counts = np.unique(vectors.present[rows].indices, return_counts=True)
    scores = counts * vectors.quality[terms] / np.sqrt(vectors.frequencies[terms]) * ~among(terms, taken)
    if not scores.any():
        return Phrase(f"#{number + 1}", frozenset())
    term = int(terms[scores.argmax()])
    return Phrase(vectors.vocabulary.spellings[term], frozenset([term]))


def _naming(vectors: Vectors, worded: Mapping[str, list[Phrase]], parent: Naming, size: int) -> Naming:
    labels, names, shown = {}, {}, {}
    for labeller, (name, *others) in worded.items():
        labels[labeller] = Label(_capitalised(name.text, vectors), tuple(phrase.text for phrase in others))
        names[labeller] = parent.names[labeller] | vectors.forms_of(name.terms)
        shown[labeller] = names[labeller].union(*(vectors.forms_of(phrase.terms) for phrase in others))
    se_terms = sorted({term for phrase in worded["se"] for term in phrase.terms})
    return Naming(labels, se_terms, names, shown, names if size > _LISTS_ITS_PARTS else shown)


def _capitalised(name: str, vectors: Vectors) -> str:
    """A name starts with a capital, unless nobody ever writes it so ("kubectl", "iPhone")."""
    first = name.replace("-", " ").split()[0]
    seen = first.capitalize() in vectors.vocabulary.token_numbers or len(vectors.resources) < _TELLING_SIZE
    return name[0].upper() + name[1:] if seen and first.islower() and first.isalpha() else name
