"""A model of someone who stands before a row of labels, looking for one resource.

Each label has a scent for them: it is strong if one of its words comes to their mind, and a little stronger
if its words are about the right subject. They choose by softmax. Being unsure costs little; being misled
costs a lot. Labels and topics are chosen together to make that cost, plus the cost of reading, small.
"""

import math

import numpy as np

from clustering.arrays import Floats, Indexes
from clustering.level import Level
from clustering.tree import LONGEST_LABEL

#: The scent, in log odds, of a label whose words come to mind; the first such word gives most of it.
MATCH = 3.8
FIRST_MATCH = 0.8
#: The scent of words that are merely about the right subject.
RELATED = 0.9
#: A further pull towards such words when terms are chosen, so that a label hangs together.
COHERENCE = 0.7
#: The surprise, in nats, up to which a reader loses little.
PATIENCE = 0.5
_PATIENT = math.exp(PATIENCE)
#: What reading one more word costs each visitor where a thousand resources are at stake; less where more are.
WORD_COST = 0.0063
_STAKES_POWER = 0.4
MOST_TERMS = 6
#: Characters that are kept free for growing the name into a phrase.
_PHRASE_ROOM = 5


class Reader:
    """The labels of one level as they grow. Arrays are (2 ways of knowing a resource, labels, rows)."""

    def __init__(self, level: Level, count: int) -> None:
        self.level = level
        self.labels: list[list[int]] = [[] for _ in range(count)]
        self._unmatched = np.ones((2, count, len(level.rows)), np.float32)
        self._directions = np.zeros((count, level.points.shape[1]), np.float32)
        self._lengths = np.zeros(count, np.float32)
        self._room = np.full((count, 1), LONGEST_LABEL - _PHRASE_ROOM)
        self._word_cost = WORD_COST * len(level.rows) * (1000 / level.stakes) ** _STAKES_POWER
        self._chances = np.full_like(self._unmatched, 1 / count)
        self._costs = _cost(self._chances)

    def extend(self, groups: Indexes, allowed: Floats, standing: Floats | None = None) -> bool:
        """Give each label its best next term, if that is worth reading. Says whether any grew.

        allowed: (labels, candidates) factors on the gains; a term that is taken is struck out in it.
        standing: (labels, rows), what else speaks against each label. With it, a term is also credited
        for the rows that it would win over.
        """
        level = self.level
        gains = self._gains(groups, standing) * allowed * (level.characters <= self._room)
        grown, terms = [], []
        for label in np.argsort(-gains.max(axis=1), kind="stable").tolist():
            term = int(gains[label].argmax())
            if gains[label, term] > (self._word_cost if self.labels[label] else 0):
                self.labels[label].append(term)
                gains[:, term] = allowed[:, term] = 0
                grown.append(label)
                terms.append(term)
        if not grown:
            return False
        which, chosen = np.array(grown), np.array(terms)
        self._unmatched[:, which] *= 1 - FIRST_MATCH * level.recall[:, chosen]
        self._directions[which] += level.directions[chosen]
        self._lengths[which] += 1
        self._room[which, 0] -= level.characters[chosen] + len(", ")
        self._chances = self._choose(self._unmatched, level.points)
        self._costs = _cost(self._chances)
        return True

    def costs(self) -> Floats:
        """(labels, rows): what finding a row would cost if it lay under a label."""
        return (self._costs[0] + self._costs[1]) / 2

    def costs_of(self, recall: Floats, points: Floats) -> Floats:
        """The same for other rows. `recall` has the terms of the labels, in their order."""
        ends = np.cumsum(self._lengths).astype(int)
        unmatched = [np.prod(1 - FIRST_MATCH * part, axis=1) for part in np.split(recall, ends[:-1], axis=1)]
        return _cost(self._choose(np.stack(unmatched, axis=1), points)).mean(axis=0)

    def _choose(self, unmatched: Floats, points: Floats) -> Floats:
        """The chance that each label is chosen."""
        subjects = self._directions * (RELATED / np.sqrt(np.maximum(self._lengths, 1)))[:, None]
        odds = np.exp(subjects @ points.T - MATCH * unmatched)
        return odds / odds.sum(axis=1, keepdims=True)

    def _gains(self, groups: Indexes, standing: Floats | None) -> Floats:
        """(labels, candidates): the cost that each term would save in each label.

        For a row, the saving depends only on the ways in which the term is recalled: by name, by content,
        or both. So one matrix product gives the savings of all terms at once.
        """
        level, chances, there = self.level, self._chances, self._costs
        count, size = chances.shape[1:]
        homes = groups * size + np.arange(size)
        own, here = (values.reshape(2, 1, -1).take(homes, axis=2) for values in (chances, there))
        boosted = chances * np.exp(MATCH * FIRST_MATCH * self._unmatched)
        total = 1 + boosted - chances
        there_boosted, here_boosted = _cost(boosted / total), _cost(own / total)
        if standing is None:
            moves: Floats = np.full((count, size), 1e3, np.float32)
            moves.put(homes, 0)
        else:
            moves = 2 * (standing - standing.take(homes))

        by_name, by_name_boosted = there[0] + moves, there_boosted[0] + moves
        now = np.minimum(here[0] + here[1], by_name + there[1])
        savings = np.empty((count, 3, size), np.float32)
        np.minimum(here_boosted[0] + here[1], by_name_boosted + there[1], out=savings[:, 0])
        np.minimum(here[0] + here_boosted[1], by_name + there_boosted[1], out=savings[:, 1])
        np.minimum(here_boosted[0] + here_boosted[1], by_name_boosted + there_boosted[1], out=savings[:, 2])
        gains = (level.ways @ (now[:, None] - savings).reshape(count, -1).T).T

        weights = 1 / (1 + own * _PATIENT)
        pull = -chances[0] * weights[0] - chances[1] * weights[1]
        pull.reshape(-1)[homes] += weights[0, 0] + weights[1, 0]
        share = (RELATED + COHERENCE) * (np.sqrt(self._lengths + 1) - np.sqrt(self._lengths))
        return (gains + share[:, None] * (pull @ level.points) @ level.directions.T) / 2


def _cost(chances: Floats) -> Floats:
    """Near 0 for a likely choice, and growing with the surprise of an unlikely one."""
    return np.log(1 + (1 / _PATIENT) / chances)
