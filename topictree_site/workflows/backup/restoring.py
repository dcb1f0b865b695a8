"""Bringing a backup back.

Its rows go into the tables of the release that made it, and are then migrated like any older database. So a backup
stays readable for as long as the migrations of its release are kept.
"""

import gzip
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import Group
from django.core.files import File
from django.db import DatabaseError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from topictree_site.data_folder import SECRET_KEY_FILE, written_whole
from topictree_site.jobs.models import Job
from topictree_site.jobs.progress import Progress
from topictree_site.jobs.recovery import recover_jobs
from topictree_site.library import log
from topictree_site.library.errors import Refused
from topictree_site.library.locks import site_lock
from topictree_site.library.models import Collection, Document, User
from topictree_site.library.originals import digest_in, keeping_files, replace_file, settle_files
from topictree_site.library.search import index_documents
from topictree_site.release import RELEASE
from topictree_site.workflows.backup import archive
from topictree_site.workflows.backup.archive import FILES, TABLES, Manifest, Member
from topictree_site.workflows.backup.files import for_each_file
from topictree_site.workflows.backup.replacing import bulk_loading, new_database, refuse_if_in_use
from topictree_site.workflows.backup.tables import Table, columns_of, load, tables_of
from topictree_site.workflows.backup.verifying import fault_of, faults
from topictree_site.workflows.backup.writing import digest_of_secret_key
from topictree_site.workflows.counters import raise_counters
from topictree_site.workflows.database import SCHEMA_LOCK, migrate, unknown_migration
from topictree_site.workflows.strays import discard_strays

_CHARACTERS_AT_ONCE = 2_000_000
_LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)


@dataclass
class Restored:
    manifest: Manifest
    documents: int = 0
    files: int = 0
    altered: Counter[str] = field(default_factory=Counter)  # values that PostgreSQL could not take, by column
    has_own_secret_key: bool = True


def check(path: Path, progress: Progress) -> Manifest:
    """Reads the whole archive, and raises Refused unless this release can restore it."""
    manifest = _usable_manifest(path)
    advance = partial(progress.part(0, 0.1), _("Checking the backup"))
    for _member in archive.read_members(path, advance, wanted=lambda kind, name: False):
        pass
    return manifest


def restore(path: Path, progress: Progress, *, replace: bool = False) -> Restored:
    """Until its last step, it only adds files to the storage."""
    _usable_manifest(path)
    with site_lock(SCHEMA_LOCK):
        has_data = _has_data()
        if has_data and not replace:
            message = _(
                "The database %(name)s holds a site already. Back that up if you need it, and add --replace; "
                "or restore into an empty data folder or database."
            )
            raise Refused(message % {"name": connection.settings_dict["NAME"]})
        refuse_if_in_use()
        restored = Restored(check(path, progress))
        with new_database():
            _load(path, restored, progress)
            migrate()
            raise_counters(restored.manifest.counters)
            with transaction.atomic():
                restored.documents = _index_all(progress)
                # Whoever was running them did so elsewhere, or long ago.
                Job.objects.active().exclude(heartbeat_at=None).update(heartbeat_at=_LONG_AGO, pid=None)
                recover_jobs()
                log.record(None, gettext_noop("Restored a backup"), f"{restored.manifest.made_at:%Y-%m-%d %H:%M} UTC")
                if has_data:
                    discard_strays(however_old=True)
            settle_files()
        restored.has_own_secret_key = _adopt_secret_key(restored.manifest)
    return restored


def mend_originals(path: Path, progress: Progress) -> tuple[int, int]:
    """Takes from the backup just the originals that are missing or damaged. Returns how many, and how many not."""
    archive.read_manifest(path)
    with keeping_files():
        wanted = {name for name, _fault in faults(progress.part(0, 0.5))}
        mended = 0
        advance = partial(progress.part(0.5, 1), _("Reading the backup"))
        for member in archive.read_members(path, advance, lambda kind, name: kind == FILES and name in wanted):
            if member.digest == digest_in(member.name):
                _put_back(member)
                mended += 1
            member.content.close()
        settle_files()
    return mended, len(wanted) - mended


def _usable_manifest(path: Path) -> Manifest:
    manifest = archive.read_manifest(path)
    if _numbers(manifest.release) > _numbers(RELEASE):
        raise archive.too_new(path, manifest.release)
    if unknown := unknown_migration(MigrationLoader(None), manifest.migrations):
        raise archive.too_new(path, f"{manifest.release}, {unknown}")
    return manifest


def _numbers(release: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", release)[:3]]


def _has_data() -> bool:
    """A site that was only started has none: just its first admin, who has never signed in."""
    try:
        tables = set(connection.introspection.table_names())
        if User._meta.db_table not in tables:
            # Some of our own tables are there if the first migration was cut short.
            if foreign := tables - {"django_migrations", *connection.introspection.django_table_names()}:
                message = _("The database %(name)s is another program's: it has the table %(table)s. Use an empty one.")
                raise Refused(message % {"name": connection.settings_dict["NAME"], "table": min(foreign)})
            return False
        people = User.objects.exclude(username="admin", last_login=None, password__startswith="!")
        return people.exists() or Collection.objects.exists() or Group.objects.exists()
    except DatabaseError:
        if connection.vendor != "sqlite":
            raise
        return True  # too damaged to tell


def _load(path: Path, restored: Restored, progress: Progress) -> None:
    columns = restored.manifest.columns
    tables = _make_tables(restored.manifest)
    if any(name not in tables or set(columns[name]) != set(columns_of(tables[name])) for name in columns):
        raise archive.damaged(path)

    def files_after_loading(members: Iterable[Member]) -> Iterator[Member]:
        for member in members:
            if member.kind != TABLES:
                yield member
            elif member.name in columns:
                with member.content, gzip.open(member.content) as part:
                    load(tables[member.name], columns[member.name], part.read().splitlines(), restored.altered)
            else:
                raise archive.damaged(path)

    members = archive.read_members(path, partial(progress.part(0.1, 0.5), _("Reading the backup")))
    with bulk_loading():
        restored.files = sum(1 for _done in for_each_file(_put_back, files_after_loading(members)))
    raise_counters(restored.manifest.counters)


def _make_tables(manifest: Manifest) -> dict[str, Table]:
    executor = MigrationExecutor(connection)
    everything = executor.migration_plan(executor.loader.graph.leaf_nodes())
    plan = [step for step in everything if (step[0].app_label, step[0].name) in manifest.migrations]
    return tables_of(executor.migrate([], plan))


def _put_back(member: Member) -> None:
    """A sound original stays, as the one in the backup may have been damaged before it was copied."""
    with member.content:
        if not digest_in(member.name) or fault_of(member.name):
            replace_file(member.name, File(member.content))


def _index_all(progress: Progress) -> int:
    """The search index differs by database and by release, so it is made anew."""
    total = Document.objects.count()
    batch, characters = [], 0
    documents = Document.objects.select_related("text").defer("text__analysis").order_by("pk")
    for done, document in enumerate(documents.iterator(50), 1):
        batch.append(document)
        characters += len(document.text.content) + 1000
        if characters >= _CHARACTERS_AT_ONCE or done == total:
            index_documents(batch)
            batch, characters = [], 0
            progress(_("Making the search index"), 0.5 + 0.5 * done / total, f"{done:,}")
    return total


def _adopt_secret_key(manifest: Manifest) -> bool:
    """Sessions and invitation links work only with the key that they were made with."""
    if manifest.secret_key:
        with written_whole(settings.DATA_DIR / SECRET_KEY_FILE) as file:
            file.write(manifest.secret_key.encode())
    key = os.environ.get("TOPICTREE_SECRET_KEY") or manifest.secret_key or settings.SECRET_KEY
    return digest_of_secret_key(key) == manifest.secret_key_digest
