"""What an admin does with a study: making it, picking its targets, opening and closing it."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from topictree_site.jobs.models import Job, JobQuerySet
from topictree_site.jobs.progress import JobFailed, Progress
from topictree_site.jobs.running import cancel, enqueue
from topictree_site.library import log
from topictree_site.library.errors import Refused
from topictree_site.library.models import User
from topictree_site.studies.choices import TreeChoice, tree_choices
from topictree_site.studies.models import Attempt, Design, FrozenTree, Outcome, Participant, Stage, Study, new_token
from topictree_site.studies.testing.freezing import delete_tree, freeze, no_longer_kept
from topictree_site.studies.testing.targets import draw_targets
from topictree_site.trees.bulk import locked

SPARE_TARGETS = 6
MOST_TARGETS = 120
FROZEN_AT_ONCE = 5_000


def create_study(admin: User, study: Study, trees: Sequence[TreeChoice], tasks: int) -> Study:
    """Saves it, and makes it a draft: at once in a small collection, otherwise in a job."""
    study.stage = Stage.FREEZING
    with transaction.atomic():
        study.save()
        keys = [choice.key for choice in trees]
        if _is_small(study):
            _prepare(Progress(), study, admin, keys, tasks)
        else:
            arguments = {"study_id": study.pk, "admin_id": admin.pk, "tree_keys": keys, "tasks": tasks}
            _start(prepare, arguments, _("Preparing the study"), study, admin)
        log.record(admin, gettext_noop("Made a study"), study)
    return study


def prepare(progress: Progress, study_id: int, admin_id: int, tree_keys: list[str], tasks: int) -> None:
    """The job."""
    if study := Study.objects.filter(pk=study_id, stage=Stage.FREEZING).first():
        study.targets.all().delete()  # what a killed attempt has left
        for tree in study.trees.all():
            delete_tree(tree)
        try:
            _prepare(progress, study, User.objects.get(pk=admin_id), tree_keys, tasks)
        except Refused as refusal:
            raise JobFailed(str(refusal)) from refusal


def jobs_of(study: Study) -> JobQuerySet:
    return Job.objects.filter(collection_id=study.collection_id, lock=_lock(study))


def pick_targets(admin: User, study: Study, target_ids: Collection[int], *, draw_more: bool = False) -> None:
    with locked(study.collection_id):
        _require(study, Stage.DRAFT)
        targets = list(study.targets.all())
        for target in targets:
            target.is_picked = target.pk in target_ids
        study.targets.bulk_update(targets, ["is_picked"])
        log.record(admin, gettext_noop("Picked a study’s targets"), study)
        if draw_more and len(targets) >= MOST_TARGETS:
            study.targets.filter(is_picked=False).delete()
        is_exhausted = draw_more and not draw_targets(study, SPARE_TARGETS)
    if is_exhausted:
        raise Refused(_("Every document has been drawn already."))


def open_study(admin: User, study: Study) -> None:
    """Fixes the targets of a draft, or lets people into a closed study again."""
    with locked(study.collection_id):
        _require(study, Stage.DRAFT, Stage.CLOSED)
        if study.stage == Stage.DRAFT:
            picked = study.targets.filter(is_picked=True, document__binned_at=None)
            _check_number(study, picked.count())
            study.targets.exclude(pk__in=picked).delete()
        _set_stage(admin, study, Stage.OPEN, gettext_noop("Opened a study"))


def close_study(admin: User, study: Study) -> None:
    with locked(study.collection_id):
        _require(study, Stage.OPEN)
        # Searches under way would run out of time through no fault of their tree.
        under_way = Attempt.objects.filter(participant__study=study, started_at__isnull=False, outcome="")
        under_way.update(outcome=Outcome.SKIPPED)
        _set_stage(admin, study, Stage.CLOSED, gettext_noop("Closed a study"))


@transaction.atomic
def renew_invitation(admin: User, study: Study) -> None:
    study.token = new_token()
    study.save(update_fields=["token"])
    log.record(admin, gettext_noop("Replaced a study’s invitation link"), study)


@transaction.atomic
def remove_participant(admin: User, participant: Participant) -> None:
    """For a trial run, say. The next person takes their seat, which keeps the orders balanced."""
    log.record(admin, gettext_noop("Removed a participant from a study"), participant.study, participant.pseudonym)
    participant.delete()


@transaction.atomic
def delete_study(admin: User, study: Study) -> None:
    """It is gone at once. In a large collection, a job removes its trees."""
    for job in jobs_of(study).active():
        cancel(job)
    _set_stage(admin, study, Stage.DELETED, gettext_noop("Deleted a study"))
    if _is_small(study):
        study.delete()
    else:
        _start(remove, {"study_id": study.pk}, _("Deleting a study"), study, admin)


def remove(progress: Progress, study_id: int) -> None:
    """The job."""
    for tree in FrozenTree.objects.filter(study=study_id):
        delete_tree(tree)
    Study.objects.filter(pk=study_id).delete()


def _prepare(progress: Progress, study: Study, admin: User, tree_keys: list[str], tasks: int) -> None:
    """Freezes the trees, and draws enough targets for so many tasks in each, and some spare."""
    choices = tree_choices(study.collection)
    if not choices.keys() >= set(tree_keys):
        raise no_longer_kept()
    for done, key in enumerate(tree_keys):
        part = progress.part(done / len(tree_keys), (done + 1) / len(tree_keys))
        freeze(study, choices[key], admin, partial(part, _("Copying the trees")))
    picked = tasks * len(tree_keys) if study.design == Design.ROTATED else tasks
    if not draw_targets(study, picked + SPARE_TARGETS, picked=picked):
        raise Refused(_("No document is in all of these trees, so there is nothing to look for."))
    Study.objects.filter(pk=study.pk, stage=Stage.FREEZING).update(stage=Stage.DRAFT)
    study.refresh_from_db(fields=["stage"])


def _is_small(study: Study) -> bool:
    return not study.collection.documents.values("pk")[FROZEN_AT_ONCE:].exists()


def _start(job: Callable[..., None], arguments: dict[str, Any], title: str, study: Study, admin: User) -> None:
    enqueue(job, arguments, title=title, lock=_lock(study), collection_id=study.collection_id, user_id=admin.pk)


def _lock(study: Study) -> str:
    return f"study:{study.pk}"


def _check_number(study: Study, picked: int) -> None:
    trees = study.trees.count()
    if not picked:
        raise Refused(_("Pick at least one target."))
    if study.design == Design.ROTATED and picked % trees:
        message = _("Rotated targets are shared out equally among the trees. Pick a multiple of %(trees)d, not %(n)d.")
        raise Refused(message % {"trees": trees, "n": picked})


def _require(study: Study, *stages: Stage) -> None:
    study.refresh_from_db(fields=["stage"])
    if study.stage not in stages:
        raise Refused(_("The study has changed meanwhile. This is its present state."))


def _set_stage(admin: User, study: Study, stage: Stage, action: str) -> None:
    study.stage = stage
    study.save(update_fields=["stage"])
    log.record(admin, action, study)
