"""Writes that a request which only reads must not wait for."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import OperationalError, connection

from topictree_site.library.turns import out_of_turn

logger = logging.getLogger(__name__)

_PATIENCE_MILLISECONDS = 5


@contextmanager
def unless_busy() -> Iterator[None]:
    """Gives up on the block while an import or a build holds SQLite's one write lock, or the disk is full."""
    _wait_for_lock(_PATIENCE_MILLISECONDS)
    try:
        with out_of_turn():
            yield
    except OperationalError as error:
        logger.info("A request was not noted in the database: %s", error)
    finally:
        _wait_for_lock(int(connection.settings_dict["OPTIONS"].get("timeout", 5) * 1000))


def _wait_for_lock(milliseconds: int) -> None:
    if connection.vendor == "sqlite":
        connection.ensure_connection()
        connection.connection.execute(f"PRAGMA busy_timeout = {milliseconds}")
