"""A study's finished searches, arranged for its results page. People appear by pseudonym only."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import NamedTuple

from django.db.models import prefetch_related_objects
from django.utils.translation import gettext as _

from topictree_site.library.models import Document, User
from topictree_site.studies.choices import tree_name
from topictree_site.studies.models import Action, Attempt, Design, Outcome, Participant, Study, Target
from topictree_site.studies.pictures.svg import series_colours
from topictree_site.studies.testing.counterbalancing import tree_orders
from topictree_site.studies.testing.statistics import Summary, Trial, summarise
from topictree_site.studies.testing.verdicts import Match, matches


class Task(NamedTuple):
    number: int  # from 1
    target: Target
    document: Document | None

    @property
    def title(self) -> str:
        return self.document.title if self.document else _("(a removed document)")


class Person(NamedTuple):
    participant: Participant
    order: list[tuple[str, Summary | None]]  # the trees as they met them
    done: int
    planned: int


class Results:
    """Trees are numbered from 0, in the study's order."""

    def __init__(self, study: Study, user: User) -> None:
        self.study, self.user = study, user
        self.trees = list(study.trees.all())
        builds = {tree.build_number for tree in self.trees} - {None}
        self.names = [tree_name(tree.kind, tree.build_number if len(builds) > 1 else None) for tree in self.trees]
        self.colours = series_colours([tree.kind for tree in self.trees])
        targets = list(study.targets.all())
        documents = Document.objects.visible_to(user).in_bulk({target.document_id for target in targets})
        self.tasks = [Task(n, target, documents.get(target.document_id)) for n, target in enumerate(targets, 1)]
        self.participants = list(study.participants.all())

    @cached_property
    def searches(self) -> list[tuple[Trial, Attempt]]:
        """By task, person and tree. Each attempt has its steps loaded."""
        people = {participant.pk: participant.pseudonym for participant in self.participants}
        trees = {tree.pk: number for number, tree in enumerate(self.trees)}
        tasks = {task.target.pk: task.number for task in self.tasks}
        finished = [attempt for attempt in self._attempts if attempt.outcome]
        prefetch_related_objects(finished, "steps")
        searches = [
            (_trial(attempt, people[attempt.participant_id], trees[attempt.tree_id], tasks[attempt.target_id]), attempt)
            for attempt in finished
        ]
        return sorted(searches, key=lambda search: (search[0].task, search[0].person, search[0].tree))

    @cached_property
    def trials(self) -> list[Trial]:
        return [trial for trial, _attempt in self.searches]

    @cached_property
    def summaries(self) -> list[Summary | None]:
        return self._summaries(self.trials)

    @cached_property
    def matches(self) -> list[Match]:
        return matches(self.trials, self.names, same_targets=self.study.design == Design.SAME)

    @cached_property
    def table(self) -> list[tuple[Task, list[tuple[str, list[Trial | None]]], list[Summary | None]]]:
        """The published table: for each task, each person's search in each tree, then their summaries."""
        by_task, table = _grouped(self.trials, lambda trial: trial.task), []
        for task in self.tasks:
            people = [
                (str(person), [next((t for t in trials if t.tree == tree), None) for tree in range(len(self.trees))])
                for person, trials in _grouped(by_task[task.number], lambda trial: trial.person).items()
            ]
            table.append((task, people, self._summaries(by_task[task.number])))
        return table

    @cached_property
    def people(self) -> list[Person]:
        orders, trials = tree_orders(len(self.trees)), _grouped(self.trials, lambda trial: trial.person)
        planned = _grouped(self._attempts, lambda attempt: attempt.participant_id)
        people = []
        for each in self.participants:
            summaries = self._summaries(trials[each.pseudonym])
            order = [(self.names[tree], summaries[tree]) for tree in orders[each.seat % len(orders)]]
            people.append(Person(each, order, len(trials[each.pseudonym]), len(planned[each.pk])))
        return people

    @property
    def round_size(self) -> int:
        """So many people take the trees in every order once."""
        return len(tree_orders(len(self.trees)))

    @property
    def is_balanced(self) -> bool:
        done = [
            person.participant.seat % self.round_size for person in self.people if 0 < person.done == person.planned
        ]
        return len({done.count(order) for order in range(self.round_size)}) == 1

    @cached_property
    def _attempts(self) -> list[Attempt]:
        attempts = Attempt.objects.filter(participant__in=[each.pk for each in self.participants])
        return list(attempts.exclude(outcome=Outcome.SKIPPED))

    def _summaries(self, trials: Sequence[Trial]) -> list[Summary | None]:
        return [summarise([trial for trial in trials if trial.tree == tree]) for tree in range(len(self.trees))]


def _trial(attempt: Attempt, person: str, tree: int, task: int) -> Trial:
    clicks = [step for step in attempt.steps.all() if step.action != Action.MORE]
    return Trial(
        person,
        tree,
        task,
        attempt.seconds,
        found=attempt.outcome == Outcome.FOUND,
        backtracks=sum(step.is_backtrack for step in clicks),
        wrong_picks=sum(step.action == Action.PICK and not step.is_on_course for step in clicks),
        first_click_right=bool(clicks) and clicks[0].is_on_course,
    )


def _grouped(items: Sequence, key: Callable[..., Hashable]) -> dict[Hashable, list]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups
