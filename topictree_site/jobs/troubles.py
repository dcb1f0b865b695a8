"""Tells the faults that pass, and are worth waiting out, from those of the work itself."""

import errno
import sqlite3
import sys

from django.db import InterfaceError
from django.utils.translation import gettext as _

_SQLITE_PRIMARY_CODE = 0xFF
# PostgreSQL's classes: connection, rollback (deadlocks), resources, and the server stopping or starting.
_POSTGRESQL_PASSING = ("08", "40", "53", "57P")
_POSTGRESQL_DISK_FULL = "53100"


def causes_of(error: BaseException | None) -> list[BaseException]:
    """It, and those behind it: tidying up after one fault often raises another."""
    causes: list[BaseException] = []
    while error is not None and error not in causes:
        causes.append(error)
        error = error.__cause__ or error.__context__
    return causes


def passing_trouble(error: BaseException | None) -> str:
    """A sentence for people, or nothing if trying again later would not help."""
    for cause in causes_of(error):
        if _is_disk_full(cause):
            return _("The server's disk is full, or cannot be written.")
        if _is_database_away(cause):
            return _("The database is busy or cannot be reached.")
        if _is_storage_away(cause):
            return _("The storage of files cannot be reached.")
    return ""


def _is_disk_full(error: BaseException) -> bool:
    return (
        getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
        or _sqlite_code(error) in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
        or getattr(error, "sqlstate", None) == _POSTGRESQL_DISK_FULL
    )


def _is_database_away(error: BaseException) -> bool:
    if (psycopg := sys.modules.get("psycopg")) and isinstance(error, psycopg.OperationalError):
        return not error.sqlstate or error.sqlstate.startswith(_POSTGRESQL_PASSING)
    return _sqlite_code(error) == sqlite3.SQLITE_BUSY or (isinstance(error, InterfaceError) and bool(psycopg))


def _is_storage_away(error: BaseException) -> bool:
    if getattr(error, "errno", None) in (errno.ESTALE, errno.ENOTCONN, errno.EHOSTDOWN):  # a share has dropped
        return True
    if not (boto := sys.modules.get("botocore.exceptions")):
        return False
    if isinstance(error, boto.ClientError):
        return error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0) >= 500
    return isinstance(error, boto.ConnectionError | boto.HTTPClientError)


def _sqlite_code(error: BaseException) -> int:
    return getattr(error, "sqlite_errorcode", 0) & _SQLITE_PRIMARY_CODE
