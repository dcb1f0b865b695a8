from collections import Counter
from itertools import pairwise

import pytest
from scipy import stats

from topictree_site.studies.testing.counterbalancing import plan, tree_orders
from topictree_site.studies.testing.statistics import Trial, cases, paired_difference
from topictree_site.studies.testing.verdicts import matches


def seconds_of(trial):
    return trial.seconds


def trials_with(*trees, given_up=None):
    """One task; each argument has a tree's seconds, person by person."""
    return [
        Trial(str(person), tree, 1, seconds, (tree, person) not in (given_up or ()))
        for tree, times in enumerate(trees)
        for person, seconds in enumerate(times)
    ]


def verdict(*trees, given_up=None):
    return matches(trials_with(*trees, given_up=given_up), "ABC"[: len(trees)], same_targets=True)[0].verdict


def test_the_interval_is_that_of_a_paired_t_test():
    first, second = [80, 95, 60, 120, 75, 99], [62, 90, 66, 70, 41, 80]
    difference = paired_difference(trials_with(first, second), 0, 1, seconds_of, same_targets=True)
    expected = stats.ttest_rel(first, second)
    assert difference.interval == pytest.approx(tuple(expected.confidence_interval()))
    assert difference.p_value == pytest.approx(expected.pvalue)


def test_many_tasks_of_one_person_are_one_observation():
    trials = [Trial("A", tree, task, 10 + 50 * tree + task, True) for tree in (0, 1) for task in range(30)]
    difference = paired_difference(trials, 0, 1, seconds_of, same_targets=True)
    assert (difference.people, difference.mean, difference.interval) == (1, -50, None)


def test_a_target_sought_in_one_tree_only_is_left_out_unless_targets_rotate():
    trials = [Trial("A", 0, 1, 10, True), Trial("A", 0, 2, 90, True), Trial("A", 1, 1, 30, True)]
    assert paired_difference(trials, 0, 1, seconds_of, same_targets=True).mean == -20
    assert paired_difference(trials, 0, 1, seconds_of, same_targets=False).mean == 20


def test_a_tie_is_a_win_for_neither():
    assert cases(trials_with([5, 5, 9], [5, 7, 2]), 0, 1) == (1, 1, 3)


def test_four_people_are_too_few_however_well_they_agree():
    assert verdict([100] * 4, [20] * 4).kind == "too_few"


def test_a_clear_difference_names_the_quicker_tree():
    assert verdict([100, 110, 90, 105, 95], [20, 35, 25, 10, 10]) == (
        "clear",
        "“B” is quicker than “A”, by about 80 s a task.",
    )


def test_a_noisy_difference_says_how_many_people_it_would_take():
    # The differences have mean 10 and deviation 20; tables of the paired t test give 34 for that.
    kind, text = verdict([90, 90, 110, 130, 130], [100] * 5)
    assert kind == "too_few"
    assert "about 34 people" in text


def test_equal_trees_show_no_difference():
    assert verdict([50, 60, 70, 80, 90], [60, 50, 70, 90, 80]).kind == "unclear"
    assert verdict([50] * 5, [50] * 5).kind == "unclear"


def test_giving_up_early_does_not_make_a_tree_the_better_one():
    kind, text = verdict([100, 110, 90, 105, 95], [20, 35, 25, 10, 10], given_up={(1, 3), (1, 4)})
    assert kind == "doubtful"
    assert "gave up more often" in text


def test_a_narrow_result_among_several_pairs_is_only_probable():
    slow, quick = [102, 106, 110, 114, 120], [100] * 5
    assert verdict(slow, quick).kind == "clear"
    assert verdict(slow, quick, slow).kind == "doubtful"


@pytest.mark.parametrize("count", [2, 3, 4])
def test_each_tree_is_equally_often_in_each_position_and_after_each_other(count):
    orders = tree_orders(count)
    positions = Counter(pair for order in orders for pair in enumerate(order))
    successions = Counter(pair for order in orders for pair in pairwise(order))
    assert (len(positions), len(set(positions.values()))) == (count * count, 1)
    assert (len(successions), len(set(successions.values()))) == (count * (count - 1), 1)
    assert orders[1] == orders[0][::-1]


@pytest.mark.parametrize("count", [2, 3, 4])
def test_rotated_targets_come_once_a_person_and_equally_often_in_each_tree(count):
    plans = [plan(seat, count, 2 * count, rotated=True) for seat in range(len(tree_orders(count)))]
    assert all(sorted(target for _tree, target in each) == list(range(2 * count)) for each in plans)
    meetings = Counter(task for each in plans for task in each)
    assert (len(meetings), len(set(meetings.values()))) == (2 * count * count, 1)
