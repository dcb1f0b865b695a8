"""Rewriting the index, so that no word of an erased document stays in the database's file."""

from django.db import connection

from topictree_site.library.turns import bulk_turn

PAGES_A_TRANSACTION = 2_000

_MERGE = "INSERT INTO library_search (library_search, rank) VALUES ('merge', %s)"


def compact_index() -> None:
    """A part at a time, since all at once would keep others from writing. On PostgreSQL, autovacuum does it."""
    if connection.vendor == "sqlite":
        _merge(-PAGES_A_TRANSACTION)  # a negative number starts merging all segments into one
        while _merge(PAGES_A_TRANSACTION):
            pass


def _merge(pages: int) -> bool:
    """Whether there was anything left to merge."""
    with bulk_turn(), connection.cursor() as cursor:
        before = connection.connection.total_changes
        cursor.execute(_MERGE, [pages])
        return bool(connection.connection.total_changes - before > 1)
