"""Lets an edit in between two batches of a bulk writer, on SQLite.

SQLite has no queue for its write lock: whoever waits looks again every tenth of a second, and mostly
finds the bulk writer back. So a waiting writer holds a shared file lock, which a batch needs alone.
This only orders the writers. SQLite's own lock keeps them apart.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.core.files import locks
from django.db import connection

_PATIENCE_SECONDS = 5  # a process that hangs must not hold up the others for longer than SQLite would
_POLL_SECONDS = 0.002
_WRITES = ("BEGIN", "INSERT", "UPDATE", "DELETE")


class _Thread(threading.local):
    has_turn = False


_thread = _Thread()


@contextmanager
def bulk_turn() -> Iterator[None]:
    """Put it around the transaction of each batch."""
    if connection.vendor != "sqlite" or connection.in_atomic_block or _thread.has_turn:
        yield
        return
    with _turn(locks.LOCK_EX):
        yield


@contextmanager
def out_of_turn() -> Iterator[None]:
    """For a write that would rather be given up than wait."""
    had_turn, _thread.has_turn = _thread.has_turn, True
    try:
        yield
    finally:
        _thread.has_turn = had_turn


def take_turns(connection: Any, **signal: Any) -> None:
    """Receives `connection_created`."""
    if connection.vendor == "sqlite" and _queue_writes not in connection.execute_wrappers:
        connection.execute_wrappers.insert(0, _queue_writes)


def _queue_writes(execute: Callable[..., Any], sql: str, parameters: Any, many: bool, context: dict[str, Any]) -> Any:
    if not sql.startswith(_WRITES) or _thread.has_turn or context["connection"].connection.in_transaction:
        return execute(sql, parameters, many, context)
    with _turn(locks.LOCK_SH):
        return execute(sql, parameters, many, context)


@contextmanager
def _turn(kind: int) -> Iterator[None]:
    with open(settings.DATA_DIR / "turn.lock", "ab", buffering=0) as file:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not locks.lock(file, kind | locks.LOCK_NB) and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
        try:
            with out_of_turn():
                yield
        finally:
            locks.unlock(file)  # closing is not enough where a forked child has the file too
