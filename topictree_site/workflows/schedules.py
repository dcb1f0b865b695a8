"""Rebuilds whose time has come, and upkeep that a stopped process has left undone."""

import logging
from datetime import timedelta

from django.utils import timezone

from topictree_site.jobs.models import Job
from topictree_site.jobs.periodic import periodic
from topictree_site.library.errors import Refused
from topictree_site.trees.drift import drift_of
from topictree_site.trees.filing import unfiled
from topictree_site.trees.models import Build, Facet, Rhythm, Schedule
from topictree_site.workflows.rebuilding import start_rebuild
from topictree_site.workflows.tree_upkeep import start_upkeep

logger = logging.getLogger(__name__)

# The least time from one build or attempt to the next.
_PAUSES = {
    Rhythm.DRIFT: timedelta(hours=1),
    Rhythm.DAILY: timedelta(days=1),
    Rhythm.WEEKLY: timedelta(weeks=1),
}


@periodic(seconds=60)
def start_due_rebuilds() -> None:
    for schedule in Schedule.objects.filter(rhythm__in=_PAUSES, collection__deleted=False):
        # A rebuild in the middle of an import would be out of date at once.
        if Job.objects.active().filter(collection_id=schedule.collection_id).exists():
            continue
        live = schedule.collection.builds.filter(is_live=True)
        for build in [build for build in live if _is_due(schedule, build)]:
            Schedule.objects.filter(pk=schedule.pk).update(tried_at=timezone.now())
            try:
                start_rebuild(schedule.collection, build.tree_settings)
            except Refused as refusal:
                logger.warning("%s was not rebuilt: %s", schedule.collection, refusal)


@periodic(seconds=600)
def resume_upkeep() -> None:
    for build in Build.objects.ready().filter(collection__deleted=False):
        is_stale = Facet.objects.of(build).filter(stale=True).exists()
        is_busy = Job.objects.active().filter(collection_id=build.collection_id).exists()
        if not is_busy and (is_stale or (build.is_live and unfiled(build).exists())):
            start_upkeep(build.collection_id)


def _is_due(schedule: Schedule, build: Build) -> bool:
    last = max(build.started_at, schedule.tried_at or build.started_at)
    if timezone.now() - last < _PAUSES[Rhythm(schedule.rhythm)]:
        return False
    drift = drift_of(build)
    return drift.is_large if schedule.rhythm == Rhythm.DRIFT else drift.share > 0
