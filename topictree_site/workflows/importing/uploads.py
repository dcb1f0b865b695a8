"""Files from a browser: staged in storage as they come, then imported together by a worker."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from uuid import UUID, uuid4

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from topictree_site.jobs.models import Job
from topictree_site.jobs.progress import JobFailed, Progress
from topictree_site.jobs.running import enqueue
from topictree_site.library import log
from topictree_site.library.errors import Refused
from topictree_site.library.models import Folder, User
from topictree_site.library.originals import discard_files, settle_files
from topictree_site.readers.entries import Entry, is_litter, list_members
from topictree_site.readers.limits import expansion_allowance
from topictree_site.readers.problems import Unreadable
from topictree_site.readers.sources import JSON_LINES_ENDINGS, TABLE_ENDINGS, claims_in_memory, unique
from topictree_site.workflows.importing.destinations import UploadDestination
from topictree_site.workflows.importing.files import FileImporter
from topictree_site.workflows.importing.lists import ListImporter
from topictree_site.workflows.importing.models import Report, Source, StagedFile
from topictree_site.workflows.importing.running import READING_SHARE, importing, job_options
from topictree_site.workflows.importing.staging import FOLDER, LocalCopies

ABANDONED_AFTER = timedelta(days=1)


def stage(user: User, batch: UUID, file: File, path: str = "", modified: float = 0) -> None:
    """Keeps one file of an upload. Staging the same path again replaces it."""
    path = (path or file.name or "").replace("\0", "").encode(errors="replace").decode()
    _discard(StagedFile.objects.filter(batch=batch, user=user, path=path))
    # The row comes first, so that a file that was cut short is found and cleaned up.
    name = FOLDER + uuid4().hex
    staged = StagedFile.objects.create(
        batch=batch, user=user, path=path, modified=modified or time.time(), size=-1, storage_name=name
    )
    default_storage.save(name, file)
    StagedFile.objects.filter(pk=staged.pk).update(size=file.size)


def start_upload(user: User, batch: UUID, folder: Folder, *, as_list: bool = False, date_order: str = "") -> Report:
    """Hands the staged files to a worker. With `as_list`, one table is a list of documents."""
    settle_files()
    with transaction.atomic():
        return _start(user, _staged(batch, user.pk), folder, as_list, date_order)


def _start(user: User, files: QuerySet[StagedFile], folder: Folder, as_list: bool, date_order: str) -> Report:
    paths = [file.tidy_path for file in files[:2]]
    if not paths:
        raise Refused(_("Choose at least one file."))
    only = paths[0].lower() if len(paths) == 1 else ""
    if as_list and not only.endswith(TABLE_ENDINGS + JSON_LINES_ENDINGS):
        raise Refused(_("A list must be a single CSV, TSV, XLSX or JSON Lines file."))
    as_list = as_list or (only.endswith(JSON_LINES_ENDINGS) and not only.endswith(".json"))
    known = {
        "collection_id": folder.collection_id,
        "upload_folder": folder,
        "path": paths[0] if as_list else "",
    }
    source = Source.objects.filter(**known).first() or Source(**known)
    source.date_order = date_order
    source.save()
    # Under a new name, so that sending the form twice cannot import the files twice.
    count = files.update(batch=(batch := uuid4()))
    log.record(user, gettext_noop("Uploaded files"), folder, count)
    report = Report.objects.create(source=source, user=user)
    arguments = {"report_id": report.pk, "batch": str(batch)}
    report.job = enqueue(run_upload, arguments, **job_options(source, user))
    report.save(update_fields=["job"])
    return report


def run_upload(progress: Progress, report_id: int, batch: str) -> dict[str, int]:
    # A worker can be killed after the work and before the end of its job.
    if not Report.objects.filter(pk=report_id, finished_at__isnull=False).exists():
        with importing(progress, report_id) as report:
            if not (report.user and report.user.is_editor):
                raise JobFailed(_("Whoever made this upload may no longer add documents."))
            files = _staged(UUID(batch), report.user.pk)
            destination = UploadDestination(report.source, report.user)
            reading = progress.part(0, READING_SHARE)
            if report.source.path:
                with closing(ListImporter(report, destination, reading)) as lister:
                    _import_list(lister, files.get())
            else:
                with closing(FileImporter(report, destination, reading)) as importer:
                    importer.import_entries(_members(importer, files) or _entries(importer, files))
    _discard(StagedFile.objects.filter(batch=batch))
    return {"report_id": report_id}


def discard_abandoned() -> None:
    awaited = Job.objects.active().filter(function=f"{__name__}.{run_upload.__name__}")
    old = StagedFile.objects.filter(created_at__lt=timezone.now() - ABANDONED_AFTER)
    _discard(old.exclude(batch__in=[job.arguments["batch"] for job in awaited]))


def _import_list(importer: ListImporter, file: StagedFile) -> None:
    with closing(LocalCopies()) as copies, tempfile.TemporaryDirectory() as scratch:
        # Readers of lists go by the file's name.
        named = Path(scratch, file.tidy_path.rpartition("/")[2][-60:])
        named.symlink_to(copies.path_of(file.storage_name))
        importer.import_list(named)


def _members(importer: FileImporter, files: QuerySet[StagedFile]) -> list[Entry]:
    """A ZIP file that comes alone is unpacked into the folder. If it cannot be opened, it is kept like any file."""
    only, *others = files[:2]
    if others or not only.tidy_path.lower().endswith(".zip"):
        return []
    try:
        members = list_members(
            importer.copies.path_of(only.storage_name), expansion_allowance(only.size), importer.count_litter
        )
    except Unreadable:
        return []
    return [member._replace(location=only.storage_name) for member in members]


def _entries(importer: FileImporter, files: QuerySet[StagedFile]) -> Iterator[Entry]:
    claim = claims_in_memory()
    for file in files.order_by("path").iterator():
        path = file.tidy_path
        folder, _slash, name = path.rpartition("/")
        if any(map(is_litter, path.split("/"))):
            importer.count_litter()
        else:
            yield Entry(unique(path, claim), folder, name, file.storage_name, file.size, "", file.modified)


def _staged(batch: UUID, user_id: int) -> QuerySet[StagedFile]:
    return StagedFile.objects.filter(batch=batch, user=user_id, size__gte=0)


def _discard(files: QuerySet[StagedFile]) -> None:
    if names := list(files.values_list("storage_name", flat=True)):
        with transaction.atomic():
            discard_files(names)
            files.delete()
