"""Imports sources again when their time has come."""

from django.utils import timezone

from topictree_site.jobs.periodic import periodic
from topictree_site.workflows.importing.models import Report, Share, Source


@periodic(seconds=60)
def start_due_imports() -> None:
    from topictree_site.workflows.importing.running import start_import

    for source in Source.objects.filter(every_hours__gt=0, collection__deleted=False):
        last = source.reports.select_related("job").first()
        if last and last.job and last.job.is_active:
            continue
        if last is None or timezone.now() - last.created_at >= source.interval:
            start_import(source)


@periodic(seconds=60)
def withdraw_abandoned_shares() -> None:
    """They hold documents' text, and an import that was killed for good leaves them behind."""
    from topictree_site.workflows.importing.sharing import withdraw

    if (abandoned := Share.objects.exclude(report__in=Report.objects.unfinished())).exists():
        withdraw(abandoned)


@periodic(seconds=3600)
def discard_abandoned_uploads() -> None:
    from topictree_site.workflows.importing.uploads import discard_abandoned

    discard_abandoned()
