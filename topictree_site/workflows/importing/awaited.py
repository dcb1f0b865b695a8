"""The ledger's stored documents that the source has not given again, and the arrivals that wait to know their fate."""

import sqlite3
from collections.abc import Iterable, Iterator
from enum import IntEnum

from topictree_site.library.batches import IDS_A_QUERY
from topictree_site.workflows.importing.arrivals import Arrival
from topictree_site.workflows.importing.packing import pack_arrival, unpack_arrival
from topictree_site.workflows.importing.traces import Trace, stored_traces

_TABLES = """
    CREATE TABLE awaited (
        pk INTEGER PRIMARY KEY, fate INTEGER, readership INTEGER, key TEXT, name TEXT, contents TEXT);
    CREATE INDEX by_key ON awaited (key) WHERE key IS NOT NULL;
    CREATE INDEX by_name ON awaited (name, fate, readership) WHERE name IS NOT NULL;
    CREATE INDEX by_contents ON awaited (contents, fate, name) WHERE contents IS NOT NULL;
    CREATE TABLE waiting (key TEXT UNIQUE, arrival BLOB);
    CREATE TABLE rivals (contents TEXT, key TEXT, PRIMARY KEY (contents, key)) WITHOUT ROWID;
"""
_INSIDE = "key >= :path || '/' AND key < :path || '0'"  # "0" is the character after "/"
_MOST_COMPARED = 50  # of files with the same bytes, such as a logo in every mail


class Fate(IntEnum):
    EXPECTED = 0  # its file or list is being read, and may still give it
    MISSING = 1  # it is not where it was, so it may turn up elsewhere
    REPLACED = 2  # it has other contents now, and the old ones may turn up elsewhere
    UNSEEN = 3  # the file that holds it could not be opened


class Awaited:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._db.executescript(_TABLES)

    def note(self, traces: Iterable[tuple[int, int, Trace]], fate: Fate) -> None:
        rows = (
            (pk, fate, readership, trace.key, None if fate is Fate.REPLACED else trace.name, trace.contents)
            for pk, readership, trace in traces
        )
        self._db.executemany("INSERT OR REPLACE INTO awaited VALUES (?, ?, ?, ?, ?, ?)", rows)

    def expect_untraced(self, pks: Iterable[int]) -> None:
        """For rows, nearly all of which will come. Their traces are read only if they are needed."""
        self._db.executemany(f"INSERT INTO awaited (pk, fate) VALUES (?, {Fate.EXPECTED})", ([pk] for pk in pks))

    def arrived(self, pks: Iterable[int]) -> None:
        self._db.executemany("DELETE FROM awaited WHERE pk = ?", ([pk] for pk in pks))

    def spare_parts_of(self, path: str) -> None:
        spare = f"UPDATE awaited SET fate = {Fate.UNSEEN} WHERE {_INSIDE} AND fate = {Fate.EXPECTED}"
        self._db.execute(spare, {"path": path})

    def with_fate(self, *fates: Fate) -> Iterator[int]:
        marks = ", ".join("?" * len(fates))
        return (pk for (pk,) in self._db.execute(f"SELECT pk FROM awaited WHERE fate IN ({marks})", fates))

    def resembles(self, trace: Trace) -> bool:
        return self._any("awaited WHERE contents = :contents OR name = :name", **trace._asdict())

    def expects_contents_of(self, trace: Trace) -> bool:
        return self._any(f"awaited WHERE contents = :contents AND fate = {Fate.EXPECTED}", contents=trace.contents)

    def has_any(self) -> bool:
        return self._any("awaited")

    def is_undecided(self, path: str) -> bool:
        """Whether a document of this file has yet to be stored, or to be marked as gone."""
        in_file = f"(key = :path OR {_INSIDE})"
        return self._any(f"waiting WHERE {in_file}", path=path) or self._any(
            f"awaited WHERE {in_file} AND fate = {Fate.EXPECTED}", path=path
        )

    def readerships_like(self, trace: Trace, *, by_name: bool) -> set[int]:
        query = "SELECT DISTINCT readership FROM awaited WHERE contents = ? OR name = ?"
        return {each for (each,) in self._db.execute(query, [trace.contents, trace.name if by_name else None])}

    def take_moved(self, trace: Trace) -> int | None:
        """A missing document with these contents, by preference one with the same name, unless a rival is closer."""
        self._db.execute("DELETE FROM rivals WHERE contents = ? AND key = ?", [trace.contents, trace.key])
        same = f"SELECT pk, key FROM awaited WHERE contents = ? AND fate = {Fate.MISSING}"
        found = self._few(f"{same} AND name = ?", trace.contents, trace.name)
        if trace.is_file and not found:
            found = self._few(same, trace.contents)
        rivals = self._few("SELECT key FROM rivals WHERE contents = ?", trace.contents) if found else []
        for pk, key in sorted(found, key=lambda row: _likeness(row[1], trace.key), reverse=True):
            if all(_likeness(key, rival) <= _likeness(key, trace.key) for (rival,) in rivals):
                self.arrived([pk])
                return pk
        return None

    def let_wait(self, arrival: Arrival, rival: Trace | None = None) -> None:
        """With a trace, it competes with the others of its contents for the documents that are missing."""
        self._db.execute("INSERT INTO waiting VALUES (?, ?)", [arrival.record.id, pack_arrival(arrival)])
        if rival:
            self._db.execute("INSERT INTO rivals VALUES (?, ?)", [rival.contents, rival.key])

    def has_waiting(self) -> bool:
        return self._any("waiting")

    def settle(self) -> Iterator[Arrival]:
        """The source is read to its end, so what has not come is missing. Gives the arrivals that waited for that."""
        self._db.execute(f"UPDATE awaited SET fate = {Fate.MISSING} WHERE fate = {Fate.EXPECTED}")
        untraced = f"SELECT pk FROM awaited WHERE key IS NULL AND pk > ? ORDER BY pk LIMIT {IDS_A_QUERY}"
        pks = [0]
        while pks := [pk for (pk,) in self._db.execute(untraced, [pks[-1]])]:
            self.note(stored_traces(pks), Fate.MISSING)
        return (unpack_arrival(row) for (row,) in self._db.execute("SELECT arrival FROM waiting ORDER BY rowid"))

    def _any(self, rows: str, **values: object) -> bool:
        return self._db.execute(f"SELECT 1 FROM {rows} LIMIT 1", values).fetchone() is not None

    def _few(self, query: str, *values: str) -> list[tuple]:
        return self._db.execute(f"{query} LIMIT {_MOST_COMPARED}", values).fetchall()


def _likeness(first: str, second: str) -> tuple[bool, int]:
    """Of two paths: whether they end alike, and how many names they share."""
    one, other = first.split("/"), second.split("/")
    return one[-1] == other[-1], len(set(one) & set(other))
