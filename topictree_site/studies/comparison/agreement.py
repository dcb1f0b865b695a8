"""How far two trees group the same documents together. `table` is a contingency table of counts."""

from bisect import bisect
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from django.utils.translation import gettext as _

from clustering.arrays import Indexes, Matrix
from topictree_site.browse.templatetags.ui import percent
from topictree_site.studies.comparison.overlap import Overlap
from topictree_site.studies.wording import number, quoted

# How much of the way from chance to full agreement each of the four verdicts takes at least.
VERDICT_STEPS = (0.1, 0.35, 0.7)


class Kept(NamedTuple):
    """Of the pairs of documents in one row, the share that is in one column too, and that share by chance."""

    share: float
    chance: float

    @property
    def beyond_chance(self) -> float:
        return (self.share - self.chance) / (1 - self.chance)


class Measure(NamedTuple):
    name: str
    value: str
    meaning: str


@dataclass(frozen=True)
class Agreement:
    verdict: str
    measures: list[Measure]


def pairs_kept(table: Matrix) -> Kept | None:
    """None if no two documents share a row, or if all share one column, so that nothing can part them."""
    in_rows, in_columns, everywhere = _pairs(table.sum(axis=1)), _pairs(table.sum(axis=0)), _pairs(table.sum())
    if not in_rows or in_columns == everywhere:
        return None
    return Kept(_pairs(table.data) / in_rows, in_columns / everywhere)


def adjusted_rand_index(table: Matrix) -> float:
    """(together in both − expected) / (mean of together in each − expected), counting pairs of documents."""
    in_rows, in_columns = _pairs(table.sum(axis=1)), _pairs(table.sum(axis=0))
    expected = in_rows * in_columns / max(_pairs(table.sum()), 1)
    most = (in_rows + in_columns) / 2
    return (_pairs(table.data) - expected) / (most - expected) if most > expected else 1.0


def normalised_mutual_information(table: Matrix) -> float:
    """I(rows; columns) over the mean of the two entropies."""
    apart = _entropy(table.sum(axis=1)) + _entropy(table.sum(axis=0))
    return max(0.0, 2 * (apart - _entropy(table.data)) / apart) if apart else 1.0


def agreement(overlap: Overlap) -> Agreement:
    left, right = overlap.left, overlap.right
    left_tops, right_tops = left.branches_of(0), right.branches_of(0)
    directions = [
        (left, right, pairs_kept(overlap.grouped(np.arange(len(left)), right_tops))),
        (right, left, pairs_kept(overlap.grouped(left_tops, np.arange(len(right))).T.tocsr())),
    ]
    measures = [
        Measure(
            _("Neighbours in %(tree)s that stay together") % {"tree": quoted(first.choice.name)},
            percent(kept.share),
            _(
                "Take two documents from one folder of %(first)s. This is how often they also share a top-level "
                "folder of %(second)s. Chance alone would give %(chance)s."
            )
            % {
                "first": quoted(first.choice.name),
                "second": quoted(second.choice.name),
                "chance": percent(kept.chance),
            },
        )
        for first, second, kept in directions
        if kept
    ]
    tops = overlap.grouped(left_tops, right_tops)
    measures += [
        Measure(
            _("Same top-level groups"),
            number(adjusted_rand_index(tops), 2),
            _(
                "The adjusted Rand index: 1 if the top levels divide the documents alike, near 0 if no more than by "
                "chance. It is low whenever one top level is much coarser than the other."
            ),
        ),
        Measure(
            _("One top level tells the other"),
            percent(normalised_mutual_information(tops)),
            _(
                "Normalised mutual information: how much of the doubt about a document’s top-level folder in one tree "
                "goes once you know it in the other."
            ),
        ),
    ]
    return Agreement(_verdict(overlap.counts, [kept for _first, _second, kept in directions if kept]), measures)


def _verdict(counts: Matrix, directions: list[Kept]) -> str:
    if _pairs(counts.data) == _pairs(counts.sum(axis=0)) == _pairs(counts.sum(axis=1)):
        return _("The two trees put exactly the same documents together.")
    if not directions:
        return _("The trees have too few folders to say how far they agree.")
    verdicts = (
        _("The two trees have little more in common than chance would give."),
        _("The two trees agree in part, but mostly group the documents in different ways."),
        _("The two trees agree on much, and each also makes groups that the other lacks."),
        _("The two trees group the documents in largely the same way."),
    )
    return verdicts[bisect(VERDICT_STEPS, float(np.mean([kept.beyond_chance for kept in directions])))]


def _pairs(sizes: Indexes) -> float:
    return float(np.sum(sizes * (sizes - 1)) / 2)


def _entropy(sizes: Indexes) -> float:
    shares = sizes[sizes > 0] / sizes.sum()
    return float(-np.sum(shares * np.log(shares)))
