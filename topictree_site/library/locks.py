"""Locks between all processes of a site, on one machine or many. A process that dies gives up its locks."""

import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.files import locks
from django.db import Error, connection


class _Held(threading.local):
    def __init__(self) -> None:
        self.names: list[str] = []


_held = _Held()


@contextmanager
def site_lock(name: str, *, shared: bool = False, wait: bool = True) -> Iterator[bool]:
    """Gives whether the lock was taken, which it always is with `wait`. It outlasts transactions."""
    if name in _held.names and not shared:
        # PostgreSQL would grant it to the connection that shares it, and a file lock would wait for ever.
        if wait:
            raise RuntimeError(f"This thread holds the lock {name} already.")
        yield False
        return
    take = _file_lock if connection.vendor == "sqlite" else _advisory_lock
    with take(name, shared, wait) as is_taken:
        _held.names.append(name)
        try:
            yield is_taken
        finally:
            _held.names.remove(name)


@contextmanager
def _file_lock(name: str, shared: bool, wait: bool) -> Iterator[bool]:
    with open(settings.DATA_DIR / f"{name}.lock", "a+") as file:
        is_taken = locks.lock(file, (locks.LOCK_SH if shared else locks.LOCK_EX) | (0 if wait else locks.LOCK_NB))
        try:
            yield is_taken
        finally:
            locks.unlock(file)  # closing is not enough where a forked child has the file too


@contextmanager
def _advisory_lock(name: str, shared: bool, wait: bool) -> Iterator[bool]:
    key, kind = zlib.crc32(f"topictree:{name}".encode()), "_shared" if shared else ""
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT pg_{'' if wait else 'try_'}advisory_lock{kind}(%s)", [key])
        is_taken = wait or cursor.fetchone()[0]
    try:
        yield is_taken
    finally:
        if is_taken:
            try:
                with connection.cursor() as cursor:
                    cursor.execute(f"SELECT pg_advisory_unlock{kind}(%s)", [key])
            except Error:
                connection.close()  # which gives it up too
