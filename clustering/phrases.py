"""From terms to words that people wrote: the phrase around a term, in its usual form and case."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from clustering.arrays import Indexes, evenly
from clustering.text import write_phrase
from clustering.vectors import CONTENT, Vectors
from clustering.vocabulary import NO_TERM

_MEMBERS_READ = 32
_TOKENS_READ = 250
_LONGEST = 3
_LINKS = frozenset({"of", "de", "di", "du", "der", "des"})
HEADING_VOTES = 3
_MARGIN = 8


@dataclass(frozen=True)
class Phrase:
    text: str
    terms: frozenset[int]


class Passages:
    """The titles, tags and first words of some of a topic's members."""

    def __init__(self, vectors: Vectors, rows: Indexes) -> None:
        self.vectors, vocabulary = vectors, vectors.vocabulary
        rows = evenly(rows, _MEMBERS_READ)
        tokens, owners, votes = [], [], []
        for attribute, weights in vectors.weights.items():
            stream, read = vocabulary.streams[attribute], rows[weights[rows] > 0]
            positions, lengths = stream.positions(read, _TOKENS_READ)
            part = stream.tokens[positions]
            part[np.cumsum(lengths) - 1] = 0  # token 0 ends a phrase
            tokens.append(part)
            owners.append(np.repeat(read, lengths))
            votes.append(np.full(len(part), 1 if attribute == CONTENT else HEADING_VOTES))
        margin = np.zeros(_MARGIN, np.int32)
        self._tokens, self._owners, self._votes = (np.concatenate([*p, margin]) for p in (tokens, owners, votes))
        self._terms = vocabulary.term_of[self._tokens]

    def phrase(self, term: int, agreement: float, partners: Collection[int], avoided: Collection[int]) -> Phrase:
        """Grow a term by the neighbour that most of its uses have, while `agreement` of them do.

        `partners` are in the label anyway, so less agreement is enough for them.
        """
        uses = np.flatnonzero(self._terms == term)
        if not len(uses):
            return Phrase(self.vectors.vocabulary.spellings[term], frozenset([term]))
        uses = evenly(uses, 2 * _MEMBERS_READ)
        total, first, last, terms = self._votes[uses].sum(), 0, 0, {term}
        while len(terms) < _LONGEST and last - first < _LONGEST:
            options = [self._neighbour(uses, edge, side, terms, avoided) for edge, side in ((first, -1), (last, 1))]
            votes, offset, neighbour = max(options)
            followed = uses[self._terms[uses + offset] == neighbour]
            needed = agreement / 2 if neighbour in partners else agreement
            if votes < needed * total or len(set(self._owners[followed].tolist())) < 2:
                break
            uses, first, last = followed, min(first, offset), max(last, offset)
            terms.add(neighbour)
        return Phrase(self._spelled(uses, first, last), frozenset(terms))

    def _neighbour(
        self, uses: Indexes, edge: int, side: int, terms: set[int], avoided: Collection[int]
    ) -> tuple[int, int, int]:
        """The votes, offset and term of the commonest neighbour on one side, over a link such as "of" too."""
        tokens, quality, tally = self.vectors.vocabulary.tokens, self.vectors.quality, Counter[tuple[int, int]]()
        places = uses + edge + side
        beside = zip(
            self._terms[places].tolist(),
            self._tokens[places].tolist(),
            self._terms[places + side].tolist(),
            self._votes[uses].tolist(),
            strict=True,
        )
        for neighbour, token, beyond, votes in beside:
            if neighbour != NO_TERM:
                tally[edge + side, neighbour] += votes
            elif beyond != NO_TERM and tokens[token] in _LINKS:
                tally[edge + 2 * side, beyond] += votes
        for (offset, neighbour), votes in tally.most_common(1):
            if quality[neighbour] and neighbour not in terms and neighbour not in avoided:
                return votes, offset, neighbour
        return 0, 0, NO_TERM

    def _spelled(self, uses: Indexes, first: int, last: int) -> str:
        """Headings decide the form ("management", not "manager"); running text decides the case."""
        tokens = self.vectors.vocabulary.tokens
        spans = map(tuple, self._tokens[uses[:, None] + np.arange(first, last + 1)].tolist())
        forms, cases = Counter[str](), Counter[str]()
        for (span, votes), times in Counter(zip(spans, self._votes[uses].tolist(), strict=True)).items():
            text = write_phrase([tokens[token] for token in span])
            text = text.replace("_", " ") if text.islower() else text
            forms[text.lower()] += votes * times
            cases[text] += times * (3 if votes == 1 else 1) * (2 if text.islower() else 1)
        form = max(forms, key=forms.__getitem__)
        return max((text for text in cases if text.lower() == form), key=cases.__getitem__)
