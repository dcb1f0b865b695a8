"""What an admin does with a study: making it, picking its targets, opening and closing it."""

from collections.abc import Collection, Sequence

from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from topictree_site.library import log
from topictree_site.library.errors import Refused
from topictree_site.library.models import User
from topictree_site.studies.choices import TreeChoice
from topictree_site.studies.models import Attempt, Design, Outcome, Participant, Stage, Study, new_token
from topictree_site.studies.testing.freezing import freeze
from topictree_site.studies.testing.labelling import start_labelling
from topictree_site.studies.testing.targets import draw_targets
from topictree_site.trees.bulk import locked

SPARE_TARGETS = 6
MOST_TARGETS = 120


def create_study(admin: User, study: Study, trees: Sequence[TreeChoice], tasks: int) -> Study:
    """Saves the draft, freezes the trees, and draws enough targets for so many tasks in each, and some spare."""
    with locked(study.collection_id):
        if any(choice.build and not study.collection.builds.ready().filter(pk=choice.build.pk) for choice in trees):
            raise Refused(_("One of these builds is no longer kept. Choose another tree."))
        study.save()
        for choice in trees:
            freeze(study, choice, admin)
        picked = tasks * len(trees) if study.design == Design.ROTATED else tasks
        if not draw_targets(study, picked + SPARE_TARGETS, picked=picked):
            raise Refused(_("No document is in all of these trees, so there is nothing to look for."))
        start_labelling(study.collection_id)
        log.record(admin, gettext_noop("Made a study"), study)
    return study


def pick_targets(study: Study, target_ids: Collection[int], *, draw_more: bool = False) -> None:
    with locked(study.collection_id):
        _require(study, Stage.DRAFT)
        targets = list(study.targets.all())
        for target in targets:
            target.is_picked = target.pk in target_ids
        study.targets.bulk_update(targets, ["is_picked"])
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
    log.record(admin, gettext_noop("Deleted a study"), study)
    study.delete()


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
