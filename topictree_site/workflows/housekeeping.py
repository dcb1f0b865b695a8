"""Tidying that the workers do by themselves."""

from datetime import timedelta

from django.core.management import call_command
from django.utils import timezone
from django_tasks_db.models import DBTaskResult

from topictree_site.jobs.models import Job
from topictree_site.jobs.periodic import periodic
from topictree_site.library.models import Collection
from topictree_site.workflows.erasing import start_purging

KEPT_JOBS = timedelta(days=90)


@periodic(seconds=3600)
def tidy_up() -> None:
    now = timezone.now()
    call_command("clearsessions")
    Job.objects.filter(finished_at__lt=now - KEPT_JOBS).delete()
    DBTaskResult.objects.filter(enqueued_at__lt=now - timedelta(days=7)).delete()
    for collection in Collection.objects.filter(deleted=True):  # its job failed or was cancelled
        start_purging(collection)
