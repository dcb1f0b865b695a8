"""The ways that participants took, by the names of what they clicked."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from django.utils.translation import gettext as _

from topictree_site.library.batches import batches
from topictree_site.library.models import Document
from topictree_site.studies.models import Action, Attempt, Step
from topictree_site.studies.testing.reading import FrozenView
from topictree_site.studies.testing.results import Results, Task
from topictree_site.studies.testing.statistics import Summary, Trial, summarise


class Path(NamedTuple):
    trial: Trial
    attempt: Attempt
    steps: list[tuple[Step, str]]


class TreePaths(NamedTuple):
    """One task in one tree."""

    name: str
    colour: str
    right_way: list[str]
    summary: Summary | None
    first_clicks: list[tuple[str, bool, int]]  # what, whether it was on course, and how many chose it
    paths: list[Path]


def paths(results: Results, searches: Sequence[tuple[Trial, Attempt]]) -> list[Path]:
    """Names are read now, through the gate, so that no record keeps the words of a removed document."""
    steps = [(trial.tree, step) for trial, attempt in searches for step in attempt.steps.all()]
    titles: dict[int | None, str] = {}
    for batch in batches({step.document_id for _tree, step in steps if step.document_id}):
        titles.update(Document.objects.visible_to(results.user).filter(pk__in=batch).values_list("pk", "title"))
    folders = [
        FrozenView(tree, results.user).folders(number__in={step.folder for of, step in steps if of == number})
        for number, tree in enumerate(results.trees)
    ]

    def name(tree: int, step: Step) -> str:
        if step.entry is not None:
            return titles.get(step.document_id, _("(a removed document)"))
        if step.folder in folders[tree]:
            return folders[tree][step.folder].name
        return _("(a removed folder)") if step.folder else _("(the top level)")

    return [
        Path(trial, attempt, [(step, name(trial.tree, step)) for step in attempt.steps.all()])
        for trial, attempt in searches
    ]


def task_paths(results: Results, task: Task) -> list[TreePaths]:
    taken = paths(results, [search for search in results.searches if search[0].task == task.number])
    listed = []
    for number, tree in enumerate(results.trees):
        view, own = FrozenView(tree, results.user), [path for path in taken if path.trial.tree == number]
        place = view.documents.filter(document=task.document.pk).first() if task.document else None
        right_way = (
            [folder.name for folder in view.folders(number__in=tree.trail(place.folder)).values()] if place else []
        )
        firsts = Counter(_first_click(path) for path in own)
        listed.append(
            TreePaths(
                results.names[number],
                results.colours[number],
                right_way,
                summarise([path.trial for path in own]),
                [(*click, count) for click, count in firsts.most_common()],
                own,
            )
        )
    return listed


def _first_click(path: Path) -> tuple[str, bool]:
    clicks = ((name, step.is_on_course) for step, name in path.steps if step.action != Action.MORE)
    return next(clicks, (_("(no click)"), False))
