"""Putting a new database in the place of the site's, all at once or not at all."""

import os
import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path

from django.apps import apps
from django.db import connection, transaction
from django.db.migrations.recorder import MigrationRecorder
from django.utils.translation import gettext as _

from topictree_site.data_folder import sync_folder
from topictree_site.library.errors import Refused
from topictree_site.library.locks import site_lock
from topictree_site.workflows.database import SERVICE_LOCK, sqlite_path

_PATIENCE_SECONDS = 1.0  # for connections that are closing
_OTHER_CONNECTIONS = """
    SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND usename = current_user
    AND pid <> pg_backend_pid() AND backend_type = 'client backend' AND wait_event IS DISTINCT FROM 'advisory'"""


def new_database() -> AbstractContextManager[None]:
    """Within it the database is empty. It takes the old one's place if the block ends well."""
    return _new_sqlite_file() if connection.vendor == "sqlite" else _emptied_postgresql()


def refuse_if_in_use() -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while _is_in_use():
        if time.monotonic() > deadline:
            raise Refused(_("The database is in use. Stop the site and its workers, and restore then."))
        time.sleep(0.1)


@contextmanager
def bulk_loading() -> Iterator[None]:
    """Rows may come in any order. What they refer to is checked at the end."""
    if connection.vendor != "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("SET CONSTRAINTS ALL DEFERRED")
            yield
            cursor.execute("SET CONSTRAINTS ALL IMMEDIATE")
        return
    with connection.constraint_checks_disabled(), transaction.atomic(), connection.cursor() as cursor:
        # Sorting an index once is much faster than keeping it in order.
        indexes = cursor.execute("SELECT name, sql FROM sqlite_master WHERE type = 'index' AND sql > ''").fetchall()
        for name, _definition in indexes:
            cursor.execute(f"DROP INDEX {connection.ops.quote_name(name)}")
        yield
        for _name, definition in indexes:
            cursor.execute(definition)
        connection.check_constraints()


@contextmanager
def _new_sqlite_file() -> Iterator[None]:
    name, live = connection.settings_dict["NAME"], sqlite_path().resolve()
    scratch = live.with_name(f"{live.name}.restoring")
    shutil.rmtree(scratch, ignore_errors=True)  # of a restore that was killed
    scratch.mkdir(mode=0o700)
    try:
        draft = scratch / live.name
        draft.touch(mode=0o600)
        connection.close()
        connection.settings_dict["NAME"] = str(draft)
        try:
            with connection.cursor() as cursor:
                cursor.execute("PRAGMA journal_mode=MEMORY")  # a draft that fails is thrown away
                cursor.execute("PRAGMA synchronous=OFF")
            yield
            with connection.cursor() as cursor:
                cursor.execute("PRAGMA journal_mode=WAL")
        finally:
            connection.close()
            connection.settings_dict["NAME"] = name
        with draft.open("rb") as file:
            os.fsync(file.fileno())
        refuse_if_in_use()
        for ending in ("-wal", "-shm", "-journal"):  # only a damaged database still has them
            Path(f"{live}{ending}").unlink(missing_ok=True)
        draft.replace(live)
        sync_folder(live.parent)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def _emptied_postgresql() -> Iterator[None]:
    with transaction.atomic(), connection.cursor() as cursor:
        labels = {app for app, _name in MigrationRecorder(connection).applied_migrations()}
        known = {"django_migrations", *(model._meta.db_table for model in apps.get_models())}
        for table in connection.introspection.table_names():
            if table in known or table.startswith(tuple(f"{label}_" for label in labels)):
                cursor.execute(f"DROP TABLE IF EXISTS {connection.ops.quote_name(table)} CASCADE")
        yield
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE")


def _is_in_use() -> bool:
    if connection.vendor != "sqlite":
        with connection.cursor() as cursor:
            cursor.execute(_OTHER_CONNECTIONS)
            return cursor.fetchone() is not None
    with site_lock(SERVICE_LOCK, wait=False) as is_free:
        if not is_free:
            return True
    connection.close()
    try:
        with closing(sqlite3.connect(sqlite_path(), timeout=0, isolation_level=None)) as probe:
            # This fails while any other connection is open. Closing then writes the journal into the file.
            probe.execute("PRAGMA locking_mode=EXCLUSIVE")
            probe.execute("BEGIN EXCLUSIVE")
    except sqlite3.DatabaseError as error:  # a damaged database is in nobody's use
        return error.sqlite_errorname.startswith("SQLITE_BUSY")
    return False
