"""Tidying that the workers do by themselves."""

import time
from datetime import timedelta

from axes.models import AccessLog
from django.core.management import call_command
from django.utils import timezone
from django.utils.translation import gettext as _
from django_tasks_db.models import DBTaskResult

from topictree_site.jobs.models import Job
from topictree_site.jobs.periodic import periodic
from topictree_site.jobs.progress import Progress
from topictree_site.jobs.running import enqueue
from topictree_site.library.models import Collection, Discard
from topictree_site.library.originals import DELETED_AT_ONCE, delete_discarded
from topictree_site.trees.models import BuildState
from topictree_site.trees.pruning import discard_unfinished, prune_builds
from topictree_site.workflows.database import delete_old_copies
from topictree_site.workflows.erasing import empty_journal, start_purging
from topictree_site.workflows.rebuilding import jobs_of, lock_of
from topictree_site.workflows.strays import discard_strays

KEPT_JOBS = KEPT_SIGN_INS = timedelta(days=90)
_DELETING_SECONDS = 5  # at a time: the worker has other things to watch


@periodic(seconds=3600)
def tidy_up() -> None:
    now = timezone.now()
    call_command("clearsessions")
    Job.objects.filter(finished_at__lt=now - KEPT_JOBS).delete()
    AccessLog.objects.filter(attempt_time__lt=now - KEPT_SIGN_INS).delete()
    DBTaskResult.objects.filter(enqueued_at__lt=now - timedelta(days=7)).delete()
    for collection in Collection.objects.filter(deleted=True):  # its job failed or was cancelled
        start_purging(collection)
    unfinished = [state for state in BuildState if state != BuildState.READY]
    for collection in Collection.objects.filter(deleted=False, builds__state__in=unfinished).distinct():
        if not jobs_of(collection).active().exists():
            title = _("Clearing away unfinished builds")
            enqueue(clear_builds, {"collection_id": collection.pk}, title=title, lock=lock_of(collection.pk))
    delete_old_copies()
    empty_journal()


def clear_builds(progress: Progress, collection_id: int) -> None:
    """The job. It has the lock of rebuilds, so whatever is unfinished was left by one that died."""
    discard_unfinished(collection_id)
    prune_builds(collection_id)


@periodic(seconds=30)
def delete_due_files() -> None:
    """Those that an import, a backup or a crash kept from being deleted at once, and strays."""
    deadline = time.monotonic() + _DELETING_SECONDS
    due = Discard.objects.filter(due_at__lte=timezone.now()).order_by("due_at")
    while time.monotonic() < deadline and (discards := list(due[:DELETED_AT_ONCE])):
        if not delete_discarded(discards):
            return


@periodic(seconds=24 * 3600)
def start_looking_for_strays() -> None:
    # A first start should not begin with a job that has nothing to do.
    if Job.objects.filter(created_at__lt=timezone.now() - timedelta(hours=1)).exists():
        enqueue(look_for_strays, {}, title=_("Looking for unused files"), lock="strays")


def look_for_strays(progress: Progress) -> dict[str, int]:
    return {"found": discard_strays()}
