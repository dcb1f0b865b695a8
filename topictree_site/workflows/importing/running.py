"""Starting imports, from a command, a page or a schedule."""

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from topictree_site.jobs.models import ACTIVE_STATES, State
from topictree_site.jobs.progress import JobFailed, Progress
from topictree_site.jobs.running import enqueue, run_now
from topictree_site.library import log
from topictree_site.library.collections import choose_collection
from topictree_site.library.errors import Refused
from topictree_site.library.folder_groups import FolderGroups
from topictree_site.library.models import Collection, User
from topictree_site.library.originals import keeping_files
from topictree_site.readers.problems import SourceError
from topictree_site.readers.sources import existing, is_list
from topictree_site.workflows.importing.destinations import ServerDestination, own_folders
from topictree_site.workflows.importing.files import FileImporter
from topictree_site.workflows.importing.lists import ListImporter
from topictree_site.workflows.importing.messages import explain
from topictree_site.workflows.importing.models import Report, Share, Source
from topictree_site.workflows.importing.sharing import withdraw
from topictree_site.workflows.importing.succession import Succession

KEPT_REPORTS = 20
READING_SHARE = 0.95  # of the progress bar; the rest is filing


def checked_path(path: str | Path) -> Path:
    """The absolute path of a source that exists and is not the site's own data."""
    try:
        found = Path(os.path.abspath(existing(path)))
    except SourceError as error:
        raise Refused(explain(error)) from error
    if any(map(found.resolve().is_relative_to, own_folders())) and not is_list(found):
        raise Refused(_("The site's own data folder cannot be imported."))
    return found


def find_source(collection: Collection, path: str | Path, **options: Any) -> Source:
    """The collection's source for this path, made if it is new, with `options` set on it."""
    return collection.sources.update_or_create(defaults=options, path=str(checked_path(path)), upload_folder=None)[0]


def job_options(source: Source, user: User | None = None) -> dict[str, Any]:
    """Imports into one collection run in turn; an upload need not wait for a whole drive."""
    queue = "upload" if source.is_upload else "import"
    return {
        "title": _("Uploaded files") if source.is_upload else _("Import %(path)s") % {"path": source.path},
        "lock": f"{queue}:{source.collection_id}",
        "collection_id": source.collection_id,
        "user_id": user.pk if user else None,
    }


def start_import(source: Source, user: User | None = None, **wishes: Any) -> Report:
    """Hands `run_import` to a worker. If the same is already waiting, its report is returned."""
    with transaction.atomic():
        waiting = source.reports.filter(job__state=State.QUEUED, job__in_foreground=False).first()
        if waiting and not any(wishes.values()):
            return waiting
        report = Report.objects.create(source=source, user=user)
        if user:
            log.record(user, gettext_noop("Asked for an import"), source.collection, source.path)
        report.job = enqueue(run_import, {"report_id": report.pk, **wishes}, **job_options(source, user))
        report.save(update_fields=["job"])
    return report


def import_now(
    collection: Collection, path: str | Path, *, wishes: Mapping[str, Any] | None = None, **options: Any
) -> Report:
    """Imports here and now, with a progress bar on a terminal. Raises Refused or JobFailed.

    `options` are fields of the source, and last; `wishes` are arguments of `run_import`, for this once.
    """
    source = find_source(collection, path, **options)
    report = Report.objects.create(source=source)
    run_now(run_import, {"report_id": report.pk, **(wishes or {})}, **job_options(source))
    report.refresh_from_db()
    return report


def import_demo() -> Collection:
    from topictree_site.workflows.importing.demo import write_demo

    collection = choose_collection(_("Demo: library reference"), create_as="Demo")
    import_now(collection, write_demo(settings.DATA_DIR / "demo.jsonl"))
    return collection


def run_import(
    progress: Progress, report_id: int, retry: bool = False, access: FolderGroups | None = None, widen: bool = False
) -> dict[str, int]:
    """The job. `retry` reads problem files again; `widen` lets the `access` table add readers."""
    with ExitStack() as after_filing, importing(progress, report_id) as report:
        path = existing(report.source.path)
        if access:
            from topictree_site.workflows.importing.access import applied  # loads the builder

            after_filing.enter_context(applied(access, report, widen))
        Succession(report.source).take_over_from_other_path()
        destination = ServerDestination(report.source, holds_files=path.is_dir() or path.suffix.lower() == ".zip")
        reading = progress.part(0, READING_SHARE)
        if is_list(path):
            with closing(ListImporter(report, destination, reading)) as lister:
                lister.import_list(path)
        else:
            with closing(FileImporter(report, destination, reading)) as importer:
                importer.import_files(path, retry=retry)
    return {"report_id": report.pk}


@contextmanager
def importing(progress: Progress, report_id: int) -> Iterator[Report]:
    """What every import job does before and after its reading."""
    reports = Report.objects.filter(source__collection__deleted=False)
    report = reports.select_related("source__collection").filter(pk=report_id).first()
    if report is None:
        raise JobFailed(_("The source or its collection has been removed."))
    # After a killed worker, what the first attempt stored is counted as unchanged.
    report.problems.all().delete()
    withdraw(Share.objects.filter(report=report))
    for count in Report.COUNTS:
        setattr(report, count, 0)
    report.job = progress.job
    report.save()
    outdated = report.source.reports.exclude(job__state__in=ACTIVE_STATES)[KEPT_REPORTS:]
    Report.objects.filter(pk__in=list(outdated.values_list("pk", flat=True))).delete()
    try:
        with keeping_files():
            yield report
    except SourceError as error:
        raise JobFailed(explain(error)) from error
    if _may_have_unfiled_documents(report) and report.source.collection.builds.exists():
        # Imported here, so that an import with nothing to file never loads the builder.
        from topictree_site.workflows.filing import file_new_documents

        file_new_documents(report.source.collection, progress=progress.part(READING_SHARE, 1))
    report.finished_at = timezone.now()
    report.save(update_fields=["finished_at"])
    changes = report.added, report.updated + report.moved, report.gone
    if any(changes) and not report.source.is_upload:
        summary = "{}: +{} ~{} -{}".format(report.source.path, *changes)
        log.record(report.user, gettext_noop("Imported a source"), report.source.collection, summary)


def _may_have_unfiled_documents(report: Report) -> bool:
    """Also after an import that was interrupted between storing and filing."""
    previous = report.source.reports.filter(pk__lt=report.pk).first()
    is_repeated = report.job is not None and report.job.attempts > 1
    return bool(report.added or is_repeated or (previous and not previous.finished_at))
