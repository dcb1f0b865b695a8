"""Brings the database up to date, so that no command needs a separate set-up step."""

import os
import sqlite3
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from datetime import UTC, datetime, timedelta
from pathlib import Path

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.utils.translation import gettext as _

from topictree_site.data_folder import written_whole
from topictree_site.library.errors import Refused
from topictree_site.library.locks import site_lock
from topictree_site.release import RELEASE
from topictree_site.workflows.counters import raise_counters, read_counters

MigrationKey = tuple[str, str]  # its app and its name

SCHEMA_LOCK, SERVICE_LOCK = "migrate", "service"
# Installed or not as the settings say. Their tables hold nothing that has to last.
OPTIONAL_APPS = {"account", "socialaccount", "django_rq", "django_tasks_database"}
KEPT_COPIES = timedelta(days=30)


def prepare_database() -> None:
    """Raises Refused if the data is from a newer release, or cannot be copied before it is migrated."""
    # A new SQLite file is not even looked at by two: both would set its journal mode, and one would fail.
    if connection.vendor != "sqlite" or (sqlite_path().exists() and sqlite_path().stat().st_size):
        with site_lock(SCHEMA_LOCK, shared=True):
            if not _is_behind(known_migrations()):
                return
    with migrating() as is_behind:
        if is_behind:
            migrate()


@contextmanager
def migrating() -> Iterator[bool]:
    """One process at a time, and not before SQLite is copied. Gives whether there is anything left to migrate."""
    with site_lock(SCHEMA_LOCK):
        loader = known_migrations()
        is_behind = _is_behind(loader)
        if is_behind and loader.applied_migrations and connection.vendor == "sqlite":
            _copy_sqlite()
        # SQLite alters a table by making it anew, and then counts on from its last row.
        counters = read_counters() if connection.vendor == "sqlite" else {}
        try:
            yield is_behind
        finally:
            if counters:
                raise_counters(counters)


def serving() -> AbstractContextManager[object]:
    """Keeps a restore from swapping SQLite's file, even while this process has no connection open."""
    return site_lock(SERVICE_LOCK, shared=True) if connection.vendor == "sqlite" else nullcontext()


def migrate() -> None:
    call_command("migrate", interactive=False, verbosity=0, skip_checks=True)


def known_migrations() -> MigrationLoader:
    """Those of this release, and those that the database has had. Raises Refused if it has had others."""
    loader = MigrationLoader(connection)
    if unknown := unknown_migration(loader, loader.applied_migrations):
        message = _(
            "This data was last used by a newer release of Topictree than this one, %(release)s: it has the "
            "migration %(migration)s. Nothing was changed. Install the newer release again, or restore a backup "
            "from before the upgrade."
        )
        raise Refused(message % {"release": RELEASE, "migration": unknown})
    return loader


def unknown_migration(loader: MigrationLoader, applied: Iterable[MigrationKey]) -> str:
    known = {key for own, migration in loader.disk_migrations.items() for key in (own, *migration.replaces)}
    return max((f"{app}.{name}" for app, name in set(applied) - known if app not in OPTIONAL_APPS), default="")


def sqlite_path() -> Path:
    return Path(connection.settings_dict["NAME"])


def delete_old_copies() -> None:
    """They hold what has been erased since."""
    for copy in _copies_folder().glob("topictree-*"):
        if datetime.now(UTC) - datetime.fromtimestamp(copy.stat().st_mtime, UTC) > KEPT_COPIES:
            copy.unlink(missing_ok=True)


def _is_behind(loader: MigrationLoader) -> bool:
    return not loader.graph.nodes.keys() <= loader.applied_migrations.keys()


def _copies_folder() -> Path:
    return settings.DATA_DIR / "before-upgrade"


def _copy_sqlite() -> None:
    """One copy for each schema, or an upgrade that fails and is started over and over would fill the disk."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT MAX(id) FROM django_migrations")
        copy = _copies_folder() / f"topictree-schema-{cursor.fetchone()[0]}.sqlite3"
    print(_("Upgrading the database. A copy of it is kept as %(path)s.") % {"path": copy}, file=sys.stderr)
    try:
        os.makedirs(copy.parent, 0o700, exist_ok=True)
        with written_whole(copy) as draft, closing(sqlite3.connect(draft.name)) as target:
            target.execute("PRAGMA journal_mode=OFF")
            connection.connection.backup(target)
    except (OSError, sqlite3.Error) as error:
        message = _("The database was not upgraded, because it could not be copied first: %(cause)s.")
        raise Refused(message % {"cause": getattr(error, "strerror", None) or error}) from error
