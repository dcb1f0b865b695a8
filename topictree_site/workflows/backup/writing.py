"""Making a backup while the site runs."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import IO

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import connection, transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from topictree_site.data_folder import written_whole
from topictree_site.jobs.progress import Progress
from topictree_site.library.errors import Refused
from topictree_site.library.locks import site_lock
from topictree_site.library.originals import digest_in, keeping_files
from topictree_site.workflows.backup.archive import Manifest, Writer, is_backup
from topictree_site.workflows.backup.files import for_each_file, noted, original_names, upload_names
from topictree_site.workflows.backup.tables import columns_of, dump, tables_of
from topictree_site.workflows.counters import read_counters
from topictree_site.workflows.database import OPTIONAL_APPS, SCHEMA_LOCK, known_migrations

_TABLES_SHARE = 0.5  # of the progress bar


@dataclass
class Summary:
    rows: Counter[str] = field(default_factory=Counter)  # by table
    files: int = 0
    faulty: int = 0  # originals that were missing from the storage or damaged there
    path: Path | None = None

    @property
    def documents(self) -> int:
        return self.rows["library_document"]


def back_up_to(path: Path, progress: Progress, *, replace: bool = False) -> Summary:
    path = path.resolve()
    has_earlier = path.exists() and not (path.is_file() and path.stat().st_size == 0)
    if has_earlier:
        if not (path.is_file() and is_backup(path)):
            raise Refused(_("%(path)s exists and is not a backup. Choose another file name.") % {"path": path})
        if not replace:
            raise Refused(_("%(path)s exists already. Choose another name, or add --replace.") % {"path": path})
    path.parent.mkdir(parents=True, exist_ok=True)
    # The earlier backup may hold the last copy of an original that the storage has lost.
    first = path.with_name(path.name + ".incomplete") if has_earlier else path
    with written_whole(first) as draft:
        summary = back_up(draft, progress)
    summary.path = first if summary.faulty else first.replace(path)
    return summary


def back_up(output: IO[bytes], progress: Progress) -> Summary:
    """Writes the rows as they are at one moment, and then the files that they name."""
    summary, archive = Summary(), Writer(output)
    with keeping_files(), ExitStack() as later:
        # SQLite's journal grows for as long as the moment lasts, so the files are only listed in it.
        with site_lock(SCHEMA_LOCK, shared=True), _one_moment():
            _write_tables(archive, summary, progress)
            names, total = later.enter_context(noted(chain(upload_names(), original_names())))
        stage = _("Copying files")
        for done in _write_files(archive, names, summary):
            progress(stage, _TABLES_SHARE + (1 - _TABLES_SHARE) * done / total, f"{done:,}")
    archive.finish()
    return summary


def digest_of_secret_key(key: str) -> str:
    return hashlib.sha256(f"topictree-backup:{key}".encode()).hexdigest()[:8]


@contextmanager
def _one_moment() -> Iterator[None]:
    """A transaction that keeps no writer waiting."""
    if connection.vendor == "sqlite":
        connection.ensure_connection()
        connection.connection.execute("BEGIN DEFERRED")  # `atomic` would take the write lock
        try:
            yield
        finally:
            connection.connection.rollback()
    else:
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            yield


def _write_tables(archive: Writer, summary: Summary, progress: Progress) -> None:
    loader = known_migrations()
    applied = sorted(key for key in loader.applied_migrations if key in loader.graph and key[0] not in OPTIONAL_APPS)
    if not applied:
        message = _("There is nothing to back up: the database %(name)s is new. Is TOPICTREE_DATA set?")
        raise Refused(message % {"name": connection.settings_dict["NAME"]})
    tables = tables_of(loader.project_state(applied))
    manifest = Manifest(
        made_at=timezone.now(),
        migrations=applied,
        columns={name: list(columns_of(table)) for name, table in tables.items()},
        counters={name: last for name, last in read_counters().items() if name in tables},
        secret_key="" if os.environ.get("TOPICTREE_SECRET_KEY") else settings.SECRET_KEY,
        secret_key_digest=digest_of_secret_key(settings.SECRET_KEY),
    )
    archive.add_manifest(manifest)
    for number, (name, table) in enumerate(tables.items()):
        for lines, count in dump(table):
            archive.add_rows(name, lines)
            summary.rows[name] += count
            progress(_("Copying the database"), _TABLES_SHARE * number / len(tables), f"{summary.rows.total():,}")


def _write_files(archive: Writer, names: Iterable[str], summary: Summary) -> Iterator[int]:
    """One lost original is no reason to have no backup. Yields how many are done."""
    for done, (name, file) in enumerate(for_each_file(_fetch, names), 1):
        digest = ""
        if file is not None:
            with file:
                digest = archive.add_file(name, file, file.size)
            summary.files += 1
        summary.faulty += digest_in(name) not in ("", digest)
        yield done


def _fetch(name: str) -> tuple[str, File | None]:
    try:
        file = default_storage.open(name)
        file.seek(0)  # a remote storage downloads it now
    except (FileNotFoundError, PermissionError):
        return name, None
    return name, file
