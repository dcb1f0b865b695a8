"""The ledger's stored documents that the source has not given again, and the arrivals that wait to know their fate."""

import sqlite3
from collections.abc import Iterable, Iterator
from enum import IntEnum

from topictree_site.library.batches import IDS_A_QUERY
from topictree_site.workflows.importing.arrivals import Arrival
from topictree_site.workflows.importing.packing import pack_arrival, unpack_arrival
from topictree_site.workflows.importing.traces import StoredTrace, Trace, stored_traces

_TABLES = """
    CREATE TABLE awaited (
        pk INTEGER PRIMARY KEY, fate INTEGER, readership INTEGER, is_gone INTEGER,
        key TEXT, name TEXT, contents TEXT, identity TEXT);
    CREATE INDEX by_key ON awaited (key) WHERE key IS NOT NULL;
    CREATE INDEX by_contents ON awaited (contents, fate, name) WHERE contents IS NOT NULL;
    CREATE INDEX readers_by_name ON awaited (name, is_gone, readership) WHERE name IS NOT NULL;
    CREATE INDEX readers_by_contents ON awaited (contents, readership) WHERE contents IS NOT NULL;
    CREATE INDEX readers_by_identity ON awaited (identity, readership) WHERE identity IS NOT NULL;
    CREATE TABLE replaced (contents TEXT, identity TEXT, readership INTEGER, UNIQUE (identity, readership));
    CREATE INDEX replaced_contents ON replaced (contents, readership);
    CREATE TABLE taken (pk INTEGER PRIMARY KEY);
    CREATE TABLE waiting (key TEXT UNIQUE, turn INTEGER, arrival BLOB);
    CREATE INDEX by_turn ON waiting (turn);
    CREATE TABLE rivals (contents TEXT, key TEXT, PRIMARY KEY (contents, key)) WITHOUT ROWID;
"""
_INSIDE = "key >= :path || '/' AND key < :path || '0'"  # "0" is the character after "/"
_MOST_COMPARED = 50  # of files with the same bytes, such as a logo in every mail


class Fate(IntEnum):
    EXPECTED = 0  # its file or list is being read, and may still give it
    MISSING = 1  # it is not where it was, so it may turn up elsewhere
    UNSEEN = 2  # the file that holds it could not be opened


class Turn(IntEnum):
    """The order in which the arrivals that waited are compared again."""

    FIRST = 0
    AFTER_MOVES = 1  # it lies in the place of another, and what that means depends on what has moved


class Awaited:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._db.executescript(_TABLES)
        self.is_settled = False

    def note(self, traces: Iterable[StoredTrace], fate: Fate) -> None:
        rows = (
            (pk, fate, readership, is_gone, trace.key, trace.name, trace.contents, trace.identity)
            for pk, readership, trace, is_gone in traces
        )
        self._db.executemany("INSERT OR REPLACE INTO awaited VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def note_replaced(self, traces: Iterable[StoredTrace]) -> None:
        """Their documents have other contents now, and these may turn up elsewhere."""
        rows = ((each.trace.contents, each.trace.identity, each.readership) for each in traces)
        self._db.executemany("INSERT OR IGNORE INTO replaced VALUES (?, ?, ?)", rows)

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

    def may_be_origin_of(self, trace: Trace) -> bool:
        if not trace.is_file:  # the rows that have yet to come are not traced, so it could be any of them
            return self.has_any()
        alike = "awaited WHERE contents = :contents OR name = :name"
        return self._any(alike, **trace._asdict()) or self.has_replaced(trace)

    def misses(self, trace: Trace) -> bool:
        return self._any("awaited WHERE identity = :identity AND is_gone = 0", identity=trace.identity)

    def has_replaced(self, trace: Trace) -> bool:
        return self._any("replaced WHERE identity = :identity", identity=trace.identity)

    def has_any(self) -> bool:
        return self._any("awaited") or self._any("replaced")

    def is_undecided(self, path: str) -> bool:
        """Whether a document of this file has yet to be stored, or to be marked as gone."""
        in_file = f"(key = :path OR {_INSIDE})"
        return self._any(f"waiting WHERE {in_file}", path=path) or self._any(
            f"awaited WHERE {in_file} AND fate = {Fate.EXPECTED}", path=path
        )

    def readerships_like(self, trace: Trace, *, is_edit: bool) -> set[int]:
        """Of the documents that it may stem from.

        What looks like an edit of the document in its place most often is one. So a namesake that went in an earlier
        import does not count for it, nor does a row that only shares its text.
        """
        column, value = ("identity", trace.identity) if is_edit else ("contents", trace.contents)
        clues = [(f"{table} WHERE {column} = ?", value) for table in ("awaited", "replaced")]
        clues.append(("awaited WHERE name = ? AND is_gone = 0", trace.name))
        if not is_edit:
            clues.append(("awaited WHERE name = ? AND is_gone = 1", trace.name))
        return {readership for rows, clue in clues for readership in self._readerships(rows, clue)}

    def _readerships(self, rows: str, clue: str) -> Iterator[int]:
        """Leaps from one to the next in an index, since thousands of files may have the same name."""
        query, last = f"SELECT min(readership) FROM {rows} AND readership > ?", 0
        while last := self._db.execute(query, [clue, last]).fetchone()[0]:
            yield last

    def take_moved(self, trace: Trace, *, even_gone: bool = True) -> int | None:
        """A missing document with these contents, by preference one with the same name, unless a rival is closer."""
        self._db.execute("DELETE FROM rivals WHERE contents = ? AND key = ?", [trace.contents, trace.key])
        same = f"SELECT pk, key FROM awaited WHERE contents = ? AND fate = {Fate.MISSING} AND is_gone <= {even_gone:d}"
        found = self._few(f"{same} AND name = ?", trace.contents, trace.name)
        if trace.is_file and not found:
            found = self._few(same, trace.contents)
        rivals = self._few("SELECT key FROM rivals WHERE contents = ?", trace.contents) if found else []
        for pk, key in sorted(found, key=lambda row: _likeness(row[1], trace.key), reverse=True):
            if all(_likeness(key, rival) <= _likeness(key, trace.key) for (rival,) in rivals):
                self.arrived([pk])
                self._db.execute("INSERT INTO taken VALUES (?)", [pk])
                return pk
        return None

    def was_taken(self, pk: int) -> bool:
        return self._any("taken WHERE pk = :pk", pk=pk)

    def let_wait(self, arrival: Arrival, turn: Turn, rival: Trace | None = None) -> None:
        """With a trace, it competes with the others of its contents for the documents that are missing."""
        self._db.execute("INSERT INTO waiting VALUES (?, ?, ?)", [arrival.record.id, turn, pack_arrival(arrival)])
        if rival:
            self._db.execute("INSERT INTO rivals VALUES (?, ?)", [rival.contents, rival.key])

    def has_waiting(self) -> bool:
        return self._any("waiting")

    def settle(self) -> Iterator[Arrival]:
        """The source is read to its end, so what has not come is missing. Gives the arrivals that waited for that."""
        self.is_settled = True
        self._db.execute(f"UPDATE awaited SET fate = {Fate.MISSING} WHERE fate = {Fate.EXPECTED}")
        untraced = f"SELECT pk FROM awaited WHERE key IS NULL AND pk > ? ORDER BY pk LIMIT {IDS_A_QUERY}"
        pks = [0]
        while pks := [pk for (pk,) in self._db.execute(untraced, [pks[-1]])]:
            self.note(stored_traces(pks), Fate.MISSING)
        waiting = self._db.execute("SELECT arrival FROM waiting ORDER BY turn, rowid")
        return (unpack_arrival(row) for (row,) in waiting)

    def _any(self, rows: str, **values: object) -> bool:
        return self._db.execute(f"SELECT 1 FROM {rows} LIMIT 1", values).fetchone() is not None

    def _few(self, query: str, *values: str) -> list[tuple]:
        return self._db.execute(f"{query} LIMIT {_MOST_COMPARED}", values).fetchall()


def _likeness(first: str, second: str) -> tuple[bool, int]:
    """Of two paths: whether they end alike, and how many names they share."""
    one, other = first.split("/"), second.split("/")
    return one[-1] == other[-1], len(set(one) & set(other))
