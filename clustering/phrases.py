"""From terms to words that people wrote: the phrase around a term, in its usual form and case."""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from clustering.arrays import Indexes, evenly
from clustering.resources import CONTENT
from clustering.text import is_unspaced, write_phrase
from clustering.vectors import Vectors
from clustering.vocabulary import NO_TERM

_MEMBERS_READ = 32
_TOKENS_READ = 250
_USES_READ = 20
_HEADING_VOTES = 3
_EVERYWHERE = 0.7
#: How many words a phrase may add to its term.
_REACH = 2
_OFFSETS = np.arange(-_REACH, _REACH + 1)

#: One occurrence of a term: the terms around it, then their tokens, its votes, and its resource.
Use = list[int]
_TOKENS, _VOTES, _OWNER = len(_OFFSETS), -2, -1
_USE_FIELDS = np.repeat(np.arange(4), [_TOKENS, _TOKENS, 1, 1])
_USE_OFFSETS = np.concatenate([_OFFSETS, _OFFSETS, [0, 0]])


class Phrase(NamedTuple):
    text: str
    terms: frozenset[int]


def read_passages(vectors: Vectors, members: Sequence[Indexes]) -> list["Passages"]:
    """The passages of several topics, cut out together."""
    vocabulary, samples = vectors.vocabulary, [evenly(rows, _MEMBERS_READ) for rows in members]
    rows, topics = np.concatenate(samples), np.repeat(np.arange(len(samples)), [len(rows) for rows in samples])
    # The table has a column a token: its term, itself, its votes, resource and topic. A margin comes first.
    parts = [np.tile([[NO_TERM], [0], [0], [0], [-1]], _REACH)]
    for attribute, weights in vectors.weights.items():
        stream, read = vocabulary.streams[attribute], weights[rows] > 0
        positions, lengths = stream.positions(rows[read], _TOKENS_READ)
        tokens = stream.tokens[positions]
        tokens[np.cumsum(lengths) - 1] = 0  # token 0 ends a phrase
        votes = np.full(len(tokens), 1 if attribute == CONTENT else _HEADING_VOTES)
        owners = rows[read].repeat(lengths), topics[read].repeat(lengths)
        parts.append(np.array([vocabulary.term_of[tokens], tokens, votes, *owners]))
    table = np.concatenate(parts, axis=1)
    table = table.take(table[-1].argsort(kind="stable"), axis=1)
    starts = table[-1].searchsorted(np.arange(len(samples) + 1)).tolist()
    cells = _USE_FIELDS * table.shape[1] + _USE_OFFSETS
    return [
        Passages(vectors, sample, table[0, start:end], table.ravel(), cells + start)
        for sample, (start, end) in zip(samples, pairwise(starts), strict=True)
    ]


class Passages:
    """The titles, tags and first words of some of a topic's members."""

    def __init__(self, vectors: Vectors, rows: Indexes, terms: Indexes, table: Indexes, cells: Indexes) -> None:
        """The use of terms[i] is table[i + cells]."""
        self.vectors, self.rows, self._terms, self._table, self._cells = vectors, rows, terms, table, cells
        # The labellers choose many of the same terms.
        self._known_uses: dict[int, list[Use]] = {}
        self._known_spellings: dict[tuple[int, ...], str] = {}

    def phrase(self, term: int, agreement: float, partners: Collection[int], avoided: Collection[int]) -> Phrase:
        """Grow a term by the neighbour that most of its uses have, while `agreement` of them do.

        `partners` are in the label anyway, so less agreement is enough for them.
        """
        if term not in self._known_uses:
            self._known_uses[term] = self._uses(term)
        uses = self._known_uses[term]
        if not uses:
            return Phrase(self.vectors.vocabulary.spellings[term], frozenset([term]))
        total, first, last = sum([use[_VOTES] for use in uses]), _REACH, _REACH
        while last - first < _REACH and not is_unspaced(self.vectors.vocabulary.stems[term]):
            closed = {*avoided, *self.vectors.forms_of(uses[0][first : last + 1])}
            votes, place, neighbour = max(
                self._neighbour(uses, first - 1, closed), self._neighbour(uses, last + 1, closed)
            )
            if votes < total * (agreement / 2 if neighbour in partners else agreement):
                break
            followed = [use for use in uses if use[place] == neighbour]
            if len({use[_OWNER] for use in followed}) < 2:  # one document's habit is no phrase
                break
            uses, first, last = followed, min(first, place), max(last, place)
        terms = uses[0][first : last + 1]
        if (key := (first, *terms)) not in self._known_spellings:
            self._known_spellings[key] = self._spelled(uses, first, last)
        return Phrase(self._known_spellings[key], frozenset(terms))

    def _uses(self, term: int) -> list[Use]:
        found = evenly((self._terms == term).nonzero()[0], _USES_READ)[:, None]
        return self._table.take(found + self._cells).tolist()

    def _neighbour(self, uses: list[Use], place: int, closed: set[int]) -> tuple[int, int, int]:
        """The votes, place and term of the commonest neighbour at a place; no votes if it may not be shown."""
        tally: dict[int, int] = {}
        for use in uses:
            tally[use[place]] = tally.get(use[place], 0) + use[_VOTES]
        neighbour, vectors = max(tally, key=tally.__getitem__), self.vectors
        if neighbour == NO_TERM or neighbour in closed or not vectors.quality[neighbour]:
            return 0, place, NO_TERM
        everywhere = vectors.frequencies[neighbour] > _EVERYWHERE * len(vectors.resources)
        return 0 if everywhere else tally[neighbour], place, neighbour

    def _spelled(self, uses: list[Use], first: int, last: int) -> str:
        """Headings decide the form ("management", not "manager"); running text decides the case."""
        tokens = self.vectors.vocabulary.tokens
        forms: dict[str, int] = {}
        cases: dict[str, int] = {}
        spans = Counter(map(itemgetter(_VOTES, *range(_TOKENS + first, _TOKENS + last + 1)), uses))
        for (votes, *span), times in spans.items():
            text = write_phrase([tokens[token] for token in span])
            text = text.replace("_", " ") if text.islower() else text
            forms[text.lower()] = forms.get(text.lower(), 0) + votes * times
            cases[text] = cases.get(text, 0) + times * (3 if votes == 1 else 1) * (2 if text.islower() else 1)
        form = max(forms, key=forms.__getitem__)
        return max([text for text in cases if text.lower() == form], key=cases.__getitem__)
