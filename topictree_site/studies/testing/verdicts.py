"""Each pair of trees set against each other, and what can be said of it in plain words."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from topictree_site.studies.testing.statistics import CONFIDENCE, Cases, Difference, Trial, cases, paired_difference
from topictree_site.studies.wording import quoted, seconds

# With fewer, nothing can be known of the spread, and an interval that happens to be narrow would mislead.
FEWEST_PEOPLE = 5
MOST_PEOPLE_ADVISED = 200
# Giving up early is quick, so a tree is not called better while people find this much less in it.
NOTABLY_LESS_FOUND = 0.05


class Verdict(NamedTuple):
    kind: str  # too_few, unclear, doubtful or clear
    text: str


@dataclass(frozen=True)
class Match:
    """The first tree is the one that was quicker on average, so `time` is never positive."""

    first: str
    second: str
    time: Difference
    success: Difference
    cases: Cases | None
    rivals: int  # how many pairs the study compares

    @property
    def name(self) -> str:
        return _("%(first)s against %(second)s") % {"first": self.first, "second": self.second}

    @cached_property
    def verdict(self) -> Verdict:
        time = self.time
        facts = {"first": quoted(self.first), "second": quoted(self.second), "gap": seconds(-time.mean)}
        if time.people < FEWEST_PEOPLE:
            text = ngettext(
                "Too few people to tell: %(people)d has tried both trees, and it takes at least %(fewest)d.",
                "Too few people to tell: %(people)d have tried both trees, and it takes at least %(fewest)d.",
                time.people,
            )
            return Verdict("too_few", text % {"people": time.people, "fewest": FEWEST_PEOPLE})
        if time.p_value >= 1 - CONFIDENCE and time.people_needed <= MOST_PEOPLE_ADVISED:
            text = _(
                "Too few people to tell. %(first)s was %(gap)s a task quicker, which may be chance. "
                "A difference of that size takes about %(needed)d people to show."
            )
            return Verdict("too_few", text % (facts | {"needed": max(time.people_needed, time.people + 1)}))
        if time.p_value >= 1 - CONFIDENCE:
            return Verdict("unclear", _("No difference in time shows between %(first)s and %(second)s.") % facts)
        if self.success.mean <= -NOTABLY_LESS_FOUND:
            text = _("%(first)s took %(gap)s a task less, but people gave up more often in it than in %(second)s.")
            return Verdict("doubtful", text % facts)
        if time.p_value * self.rivals >= 1 - CONFIDENCE:
            text = _(
                "%(first)s is probably quicker than %(second)s, by about %(gap)s a task. "
                "With several pairs compared, that could still be chance."
            )
            return Verdict("doubtful", text % facts)
        return Verdict("clear", _("%(first)s is quicker than %(second)s, by about %(gap)s a task.") % facts)


def matches(trials: Sequence[Trial], names: Sequence[str], *, same_targets: bool) -> list[Match]:
    pairs = list(combinations(range(len(names)), 2))
    found = []
    for pair in pairs:
        for first, second in (pair, pair[::-1]):
            time = paired_difference(trials, first, second, lambda trial: trial.seconds, same_targets=same_targets)
            success = paired_difference(trials, first, second, lambda trial: trial.found, same_targets=same_targets)
            if time and success and time.mean <= 0:
                counted = cases(trials, first, second) if same_targets else None
                found.append(Match(names[first], names[second], time, success, counted, len(pairs)))
                break
    return found
