"""The rules that make a labeller's terms read like a folder's name."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from clustering.arrays import Indexes, among
from clustering.phrases import Passages, Phrase
from clustering.tree import LABELLERS, Label
from clustering.vectors import Vectors

LONGEST_LABEL = 60
#: The share of a term's uses that must have the same neighbour for the two to be shown as a phrase.
NAME_AGREEMENT = 0.5
TERM_AGREEMENT = 0.8
#: In a smaller collection, it means nothing that a word never starts a sentence.
_TELLING_SIZE = 300


@dataclass(frozen=True)
class Naming:
    """A topic's label by each labeller, and the terms that the labels below it may not repeat."""

    labels: dict[str, Label]
    se_terms: list[int]
    #: Closed to the children: this topic's terms, the names above it, and banned words.
    taken: dict[str, frozenset[int]]
    #: The part of `taken` that is closed to all descendants.
    names: dict[str, frozenset[int]]

    @classmethod
    def root(cls, banned: frozenset[int]) -> Self:
        return cls({}, [], dict.fromkeys(LABELLERS, banned), dict.fromkeys(LABELLERS, banned))

    @property
    def closed(self) -> frozenset[int]:
        """The terms that neither labeller may use for a child."""
        return frozenset.intersection(*self.taken.values())


def word_siblings(
    vectors: Vectors, members: Sequence[Indexes], chosen: Mapping[str, Sequence[list[int]]], parent: Naming
) -> list[Naming]:
    """members: each sibling's rows. chosen: by labeller, each sibling's terms, the name's first."""
    passages = [Passages(vectors, rows) for rows in members]
    worded = {name: _phrases(vectors, passages, terms, parent.taken[name]) for name, terms in chosen.items()}
    return [_naming(vectors, {name: worded[name][i] for name in worded}, parent) for i in range(len(members))]


def _phrases(
    vectors: Vectors, passages: Sequence[Passages], terms: Sequence[list[int]], taken: frozenset[int]
) -> list[list[Phrase]]:
    """No sibling takes another's first term, so no two labels are equal."""
    heads = frozenset(label[0] for label in terms if label)
    worded: list[list[Phrase]] = []
    for passage, label in zip(passages, terms, strict=True):
        phrases, used, room = list[Phrase](), frozenset[int](), LONGEST_LABEL
        for term in label:
            if term in used:
                continue
            agreement = TERM_AGREEMENT if phrases else NAME_AGREEMENT
            phrase = passage.phrase(term, agreement, label, taken | used | heads - {label[0]})
            if len(phrase.text) <= room:
                phrases.append(phrase)
                used |= vectors.forms_of(phrase.terms)
                room -= len(phrase.text) + len(" · ")
        worded.append(phrases)
    for phrases, passage in zip(worded, passages, strict=True):
        if not phrases:
            phrases.append(_last_resort(vectors, passage.rows, taken | heads, sum(map(bool, worded))))
            heads |= phrases[0].terms
    return worded


def _last_resort(vectors: Vectors, rows: Indexes, taken: frozenset[int], number: int) -> Phrase:
    """For a topic whose members share no usable term: the most telling word of any, or else a number."""
    terms, counts = np.unique(vectors.present[rows].indices, return_counts=True)
    scores = counts * vectors.quality[terms] / np.sqrt(vectors.frequencies[terms]) * ~among(terms, taken)
    if not scores.any():
        return Phrase(f"#{number + 1}", frozenset())
    term = int(terms[scores.argmax()])
    return Phrase(vectors.vocabulary.spellings[term], frozenset([term]))


def _naming(vectors: Vectors, worded: Mapping[str, list[Phrase]], parent: Naming) -> Naming:
    labels, taken, names = {}, {}, {}
    for labeller, (name, *others) in worded.items():
        labels[labeller] = Label(_capitalised(name.text, vectors), tuple(phrase.text for phrase in others))
        names[labeller] = parent.names[labeller] | vectors.forms_of(name.terms)
        taken[labeller] = names[labeller].union(*(vectors.forms_of(phrase.terms) for phrase in others))
    return Naming(labels, sorted({term for phrase in worded["se"] for term in phrase.terms}), taken, names)


def _capitalised(name: str, vectors: Vectors) -> str:
    """A name starts with a capital, unless nobody ever writes it so ("kubectl", "iPhone")."""
    first = name.replace("-", " ").split()[0]
    seen = first.capitalize() in vectors.vocabulary.token_numbers or len(vectors.resources) < _TELLING_SIZE
    return name[0].upper() + name[1:] if seen and first.islower() and first.isalpha() else name
