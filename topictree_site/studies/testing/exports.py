"""A study's results as tables and pictures."""

from collections.abc import Callable

from django.utils.translation import gettext as _

from topictree_site.studies.pictures.bars import Series
from topictree_site.studies.pictures.figures import Figure
from topictree_site.studies.pictures.spreads import Interval, dots_picture, intervals_picture
from topictree_site.studies.testing.paths import paths
from topictree_site.studies.testing.results import Results

# The columns are for programs, so their names and codes are not translated.
Table = tuple[list[str], list[list[object]]]


def searches_table(results: Results) -> Table:
    header = ["participant", "position", "tree", "task", "target", "outcome", "seconds"]
    header += ["backtracks", "backtracks_a_minute", "wrong_picks", "direct", "first_click_right"]
    return header, [
        [
            *(trial.person, attempt.position + 1, results.names[trial.tree]),
            *(trial.task, results.tasks[trial.task - 1].title, attempt.outcome, round(trial.seconds, 2)),
            *(trial.backtracks, round(trial.backtracks_a_minute, 2), trial.wrong_picks),
            *(int(trial.is_direct), int(trial.first_click_right)),
        ]
        for trial, attempt in results.searches
    ]


def steps_table(results: Results) -> Table:
    return ["participant", "tree", "task", "step", "seconds", "action", "name", "backtrack", "on_course"], [
        [
            *(trial.person, results.names[trial.tree], trial.task, number, round(step.seconds, 2)),
            *(step.action, name, int(step.is_backtrack), int(step.is_on_course)),
        ]
        for trial, _attempt, steps in paths(results, results.searches)
        for number, (step, name) in enumerate(steps, 1)
    ]


def participants_table(results: Results) -> Table:
    return ["participant", "order", "tasks_done", "tasks", "comment"], [
        [participant.pseudonym, " > ".join(name for name, _summary in order), done, planned, participant.comment]
        for participant, order, done, planned in results.people
    ]


def times_figure(results: Results) -> Figure:
    title = _("Seconds to find a document")
    caption = _("A dot for each search, hollow if it was given up. The line marks the mean.")
    by_tree = [[trial for trial in results.trials if trial.tree == tree] for tree in range(len(results.trees))]
    trees = list(map(Series, results.names, results.colours, [[t.seconds for t in trials] for trials in by_tree]))
    picture = dots_picture(title, caption, trees, [[not trial.found for trial in trials] for trials in by_tree])
    rows = [
        (name, summary.trials, round(summary.mean), round(summary.median))
        for name, summary in zip(results.names, results.summaries, strict=True)
        if summary
    ]
    return Figure("times", title, caption, picture, [_("Tree"), _("Searches"), _("Mean"), _("Median")], rows)


def differences_figure(results: Results) -> Figure:
    title = _("Paired differences")
    caption = _(
        "Each person’s mean seconds in the first tree less those in the second, with the 95 percent confidence "
        "interval. An interval that crosses 0 leaves open which tree is quicker."
    )
    intervals = [Interval(match.name, match.time.mean, match.time.interval) for match in results.matches]
    rows = [
        (name, match.time.people, round(mean), *(map(round, bounds) if bounds else (None, None)))
        for match, (name, mean, bounds) in zip(results.matches, intervals, strict=True)
    ]
    header = [_("Trees"), _("People"), _("Seconds"), _("From"), _("To")]
    return Figure("differences", title, caption, intervals_picture(title, caption, intervals), header, rows)


TABLES: dict[str, Callable[[Results], Table]] = {
    "searches": searches_table,
    "steps": steps_table,
    "participants": participants_table,
}
FIGURES: dict[str, Callable[[Results], Figure]] = {"times": times_figure, "differences": differences_figure}
