"""Files from a browser: staged in storage as they come, then imported together by a worker."""

import shutil
import tempfile
import time
from collections.abc import Iterable, Iterator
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

from topictree_site.jobs.models import Job
from topictree_site.jobs.progress import JobFailed, Progress
from topictree_site.jobs.running import enqueue
from topictree_site.library.errors import Refused
from topictree_site.library.models import Folder, User
from topictree_site.readers.entries import Entry, is_litter, list_entries
from topictree_site.readers.fields import clean_path
from topictree_site.readers.problems import SourceError
from topictree_site.readers.sources import JSON_LINES_ENDINGS, TABLE_ENDINGS
from topictree_site.workflows.importing.destinations import UploadDestination
from topictree_site.workflows.importing.importer import Importer
from topictree_site.workflows.importing.models import Report, Source, StagedFile
from topictree_site.workflows.importing.running import READING_SHARE, importing, job_options

ABANDONED_AFTER = timedelta(days=1)


def stage(user: User, batch: UUID, file: File, path: str = "", modified: float = 0) -> None:
    """Keeps one file of an upload. Staging the same path again replaces it."""
    path = clean_path(path or file.name or "") or "_"
    _discard(StagedFile.objects.filter(batch=batch, user=user, path=path))
    # The row comes first, so that a file that was cut short is found and cleaned up.
    name = f"uploads/{uuid4().hex}"
    staged = StagedFile.objects.create(
        batch=batch, user=user, path=path, modified=modified or time.time(), size=-1, storage_name=name
    )
    default_storage.save(name, file)
    StagedFile.objects.filter(pk=staged.pk).update(size=file.size)


@transaction.atomic
def start_upload(user: User, batch: UUID, folder: Folder, *, as_list: bool = False, date_order: str = "") -> Report:
    """Hands the staged files to a worker. With `as_list`, one table is a list of documents."""
    files = _staged(batch, user.pk)
    paths = list(files.values_list("path", flat=True)[:2])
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
    files.update(batch=(batch := uuid4()))
    report = Report.objects.create(source=source, user=user)
    arguments = {"report_id": report.pk, "batch": str(batch)}
    report.job = enqueue(run_upload, arguments, **job_options(source, user))
    report.save(update_fields=["job"])
    return report


def run_upload(progress: Progress, report_id: int, batch: str) -> dict[str, int]:
    with importing(progress, report_id) as report, tempfile.TemporaryDirectory() as scratch:
        if not (report.user and report.user.is_editor):
            raise JobFailed(_("Whoever made this upload may no longer add documents."))
        files = _staged(UUID(batch), report.user.pk)
        destination = UploadDestination(report.source, report.user)
        with closing(Importer(report, destination, progress.part(0, READING_SHARE))) as importer:
            _import(importer, files, Path(scratch))
            importer.store.save_report()
    _discard(files)
    return {"report_id": report.pk}


def discard_abandoned() -> None:
    awaited = Job.objects.active().filter(function=f"{__name__}.{run_upload.__name__}")
    old = StagedFile.objects.filter(created_at__lt=timezone.now() - ABANDONED_AFTER)
    _discard(old.exclude(batch__in=[job.arguments["batch"] for job in awaited]))


def _import(importer: Importer, files: QuerySet[StagedFile], scratch: Path) -> None:
    def count_litter() -> None:
        importer.report.skipped += 1

    def entries(staged: Iterable[StagedFile]) -> Iterator[Entry]:
        for file in staged:
            folder, _slash, name = file.path.rpartition("/")
            if any(map(is_litter, file.path.split("/"))):
                count_litter()
            else:
                location = str(_on_disk(file, scratch))
                yield Entry(file.path, folder, name, location, file.size, "", file.modified)

    only = files.get() if files.count() == 1 else None
    if not (only and (importer.source.path or only.path.lower().endswith(".zip"))):
        importer.import_entries(entries(files.order_by("pk").iterator()))
        return
    # Readers of whole sources go by the file's name.
    named = scratch / only.path.rpartition("/")[2][-60:]
    named.symlink_to(_on_disk(only, scratch))
    if importer.source.path:
        importer.import_list(named)
        return
    try:
        members = list(list_entries(named, importer.store.note, count_litter))
    except SourceError:  # An archive that cannot be opened is kept as it is, like any file.
        members = []
    importer.import_entries(members or entries([only]))


def _staged(batch: UUID, user_id: int) -> QuerySet[StagedFile]:
    return StagedFile.objects.filter(batch=batch, user=user_id, size__gte=0)


def _on_disk(file: StagedFile, scratch: Path) -> Path:
    try:
        return Path(default_storage.path(file.storage_name))
    except NotImplementedError:  # remote storage
        copy = scratch / f"{file.pk}.staged"
        with default_storage.open(file.storage_name) as stored, copy.open("wb") as target:
            shutil.copyfileobj(stored, target)
        return copy


def _discard(files: QuerySet[StagedFile]) -> None:
    for name in files.values_list("storage_name", flat=True).iterator():
        default_storage.delete(name)
    files.delete()
