"""A model of someone who stands before a row of labels, looking for one resource.

Each label has a scent for them: it is strong if one of its words comes to their mind, and a little stronger
if its words are about the right subject. They choose by softmax. Being unsure costs little; being misled
costs a lot. Labels and topics are chosen together to make that cost, plus the cost of reading, small.
"""

import numpy as np

from clustering.arrays import Floats, Indexes, one_hot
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
#: What reading one more word costs each visitor where a thousand resources are at stake; less where more are.
WORD_COST = 0.0063
_STAKES_POWER = 0.4
MOST_TERMS = 6
#: Characters that are kept free for growing the name into a phrase.
_PHRASE_ROOM = 5


class Reader:
    """The labels of one level as they grow. Arrays are (2 ways of knowing a resource, rows, labels)."""

    def __init__(self, level: Level, count: int) -> None:
        self.level = level
        self.labels: list[list[int]] = [[] for _ in range(count)]
        self._unmatched = np.ones((2, len(level.rows), count), np.float32)
        self._directions = np.zeros((count, level.points.shape[1]), np.float32)
        self._lengths = np.zeros(count, np.float32)
        self._room = np.full(count, LONGEST_LABEL - _PHRASE_ROOM)
        self._in_both = np.minimum(*level.recall)
        self.chances = self._chances(self._unmatched, level.points)

    def extend(self, groups: Indexes, allowed: Floats, moving_costs: Floats | None = None) -> bool:
        """Give each label its best next term, if that is worth reading. Says whether any grew.

        allowed: (candidates, labels) factors on the gains; a term that is taken is struck out in it.
        moving_costs: (rows, labels). With them, a term is also credited for the rows that it would win over.
        """
        gains = self._gains(groups, moving_costs) * allowed * (self.level.characters[:, None] <= self._room)
        floors = np.where(self._lengths > 0, WORD_COST * len(groups) * (1000 / self.level.stakes) ** _STAKES_POWER, 0)
        grown, terms = [], []
        for label in np.argsort(-gains.max(axis=0), kind="stable").tolist():
            term = int(gains[:, label].argmax())
            if gains[term, label] > floors[label]:
                self.labels[label].append(term)
                gains[term] = allowed[term] = 0
                grown.append(label)
                terms.append(term)
        if grown:
            self._unmatched[:, :, grown] *= 1 - FIRST_MATCH * self.level.recall[:, :, terms]
            self._directions[grown] += self.level.directions[terms]
            self._lengths[grown] += 1
            self._room[grown] -= self.level.characters[terms] + len(", ")
            self.chances = self._chances(self._unmatched, self.level.points)
        return bool(grown)

    def costs(self) -> Floats:
        """(rows, labels): what finding a row would cost if it lay under a label."""
        return _cost(self.chances).mean(axis=0)

    def costs_of(self, recall: Floats, points: Floats) -> Floats:
        """The same for other rows. `recall` has a column for each term of the labels, in their order."""
        ends = np.cumsum(self._lengths).astype(int)
        unmatched = [np.prod(1 - FIRST_MATCH * part, axis=2) for part in np.split(recall, ends[:-1], axis=2)]
        return _cost(self._chances(np.stack(unmatched, axis=2), points)).mean(axis=0)

    def _chances(self, unmatched: Floats, points: Floats) -> Floats:
        subjects = self._directions / np.sqrt(np.maximum(self._lengths, 1))[:, None]
        odds = np.exp(MATCH * (1 - unmatched) + RELATED * (points @ subjects.T))
        return odds / (odds @ np.ones(len(subjects), np.float32))[:, :, None]

    def _gains(self, groups: Indexes, moving_costs: Floats | None) -> Floats:
        """(candidates, labels): the cost that each term would save in each label.

        For a row, the saving depends only on the ways in which the term is recalled: by name, by content,
        or both. So three matrix products give the savings of all terms at once.
        """
        level, chances, rows = self.level, self.chances, np.arange(len(groups))
        home = one_hot(groups, len(self.labels))
        own = chances[:, rows, groups][:, :, None]
        boost = np.exp(MATCH * FIRST_MATCH * self._unmatched)
        total = 1 + chances * (boost - 1)
        there, there_boosted = _cost(chances), _cost(chances * boost / total)
        here, here_boosted = _cost(own), _cost(own / total)
        moves = 1e3 * (1 - home) if moving_costs is None else 2 * (moving_costs - moving_costs[rows, groups][:, None])

        def best(stay: Floats, go: Floats) -> Floats:
            return np.minimum(stay, go + moves)

        now = best(here[0] + here[1], there[0] + there[1])
        by_name = now - best(here_boosted[0] + here[1], there_boosted[0] + there[1])
        by_content = now - best(here[0] + here_boosted[1], there[0] + there_boosted[1])
        by_both = now - best(here_boosted[0] + here_boosted[1], there_boosted[0] + there_boosted[1])
        gains = level.recall[0].T @ by_name + level.recall[1].T @ by_content
        gains += self._in_both.T @ (by_both - by_name - by_content)

        pull = ((home - chances) / (1 + own * np.float32(np.exp(PATIENCE)))).sum(axis=0)
        share = np.sqrt(self._lengths + 1) - np.sqrt(self._lengths)
        gains += (RELATED + COHERENCE) * share * (level.directions @ (level.points.T @ pull))
        return gains / 2


def _cost(chances: Floats) -> Floats:
    """Near 0 for a likely choice, and growing with the surprise of an unlikely one."""
    return np.log(1 + np.float32(np.exp(-PATIENCE)) / chances)
