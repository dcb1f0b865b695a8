"""The arithmetic of a study. People, not tasks, are the independent observations."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean, median, stdev
from typing import NamedTuple

from scipy.special import ndtri, stdtr, stdtrit

CONFIDENCE = 0.95
POWER = 0.8


@dataclass(frozen=True)
class Trial:
    """A finished search. One that was given up counts with the time until then, as in the published study."""

    person: str
    tree: int
    task: int
    seconds: float
    found: bool
    backtracks: int = 0
    wrong_picks: int = 0
    first_click_right: bool = False

    @property
    def is_direct(self) -> bool:
        return self.found and not self.backtracks and not self.wrong_picks

    @property
    def backtracks_a_minute(self) -> float:
        return 60 * self.backtracks / self.seconds if self.seconds else 0.0


class Summary(NamedTuple):
    trials: int
    mean: float
    median: float
    backtracks_a_minute: float  # the mean of the searches' own rates
    success: float
    directness: float
    first_clicks: float


class Difference(NamedTuple):
    """The first tree less the second: the mean of each person's own difference, with Student's t interval."""

    people: int
    mean: float
    deviation: float  # 0 for one person, who has no interval

    @property
    def interval(self) -> tuple[float, float] | None:
        if self.people < 2:
            return None
        reach = float(stdtrit(self.people - 1, (1 + CONFIDENCE) / 2)) * self.deviation / math.sqrt(self.people)
        return self.mean - reach, self.mean + reach

    @property
    def p_value(self) -> float:
        if not self.deviation:
            return 0.0 if self.mean and self.people > 1 else 1.0
        return 2 * float(stdtr(self.people - 1, -abs(self.mean) / self.deviation * math.sqrt(self.people)))

    @property
    def people_needed(self) -> float:
        """About how many would show a true difference of this size, four times out of five."""
        if not self.mean:
            return math.inf
        critical = ndtri((1 + CONFIDENCE) / 2)
        # The last term is Guenther's correction from the normal distribution to Student's.
        return math.ceil(((critical + ndtri(POWER)) * self.deviation / self.mean) ** 2 + critical**2 / 2)


class Cases(NamedTuple):
    """Of the searches that one person made for one target in both trees, how many were quicker in each."""

    first: int
    second: int
    total: int


def summarise(trials: Sequence[Trial]) -> Summary | None:
    if not trials:
        return None
    times = [trial.seconds for trial in trials]
    return Summary(
        len(trials),
        fmean(times),
        median(times),
        fmean(trial.backtracks_a_minute for trial in trials),
        fmean(trial.found for trial in trials),
        fmean(trial.is_direct for trial in trials),
        fmean(trial.first_click_right for trial in trials),
    )


def paired_difference(
    trials: Iterable[Trial], first: int, second: int, measure: Callable[[Trial], float], *, same_targets: bool
) -> Difference | None:
    """With the same targets in each tree, only those count that a person has looked for in both."""
    if same_targets:
        trials = [trial for pair in _pairs(trials, first, second) for trial in pair]
    values: dict[int, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for trial in trials:
        values[trial.tree][trial.person].append(measure(trial))
    ours, theirs = values[first], values[second]
    differences = [fmean(ours[person]) - fmean(theirs[person]) for person in ours if person in theirs]
    if not differences:
        return None
    return Difference(len(differences), fmean(differences), stdev(differences) if len(differences) > 1 else 0.0)


def cases(trials: Iterable[Trial], first: int, second: int) -> Cases:
    gaps = [ours.seconds - theirs.seconds for ours, theirs in _pairs(trials, first, second)]
    return Cases(sum(gap < 0 for gap in gaps), sum(gap > 0 for gap in gaps), len(gaps))


def _pairs(trials: Iterable[Trial], first: int, second: int) -> list[tuple[Trial, Trial]]:
    known = {(trial.person, trial.task, trial.tree): trial for trial in trials}
    return [
        (trial, known[person, task, second])
        for (person, task, tree), trial in known.items()
        if tree == first and (person, task, second) in known
    ]
