"""What one import has to remember, kept in a temporary file so that memory stays flat."""

import sqlite3
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import orjson

from topictree_site.readers.entries import Entry
from topictree_site.workflows.importing.packing import pack_entry, unpack_entry

_TABLES = """
    PRAGMA journal_mode = OFF;
    CREATE TABLE claims (id TEXT PRIMARY KEY, count INTEGER) WITHOUT ROWID;
    CREATE TABLE listed (path TEXT PRIMARY KEY, unchanged INTEGER) WITHOUT ROWID;
    CREATE TABLE pending (entry BLOB);
    CREATE TABLE awaited (
        pk INTEGER PRIMARY KEY, original TEXT, filename TEXT, readership INTEGER, missing INTEGER);
    CREATE INDEX by_original ON awaited (original, filename) WHERE missing;
    CREATE INDEX by_filename ON awaited (filename) WHERE missing;
"""


class Awaited(NamedTuple):
    """A stored document that counts as gone unless the source gives it again."""

    pk: int
    original: str = ""
    filename: str = ""
    readership: int = 0
    missing: bool = False  # its file is no longer where it was, so it may turn up elsewhere


class Ledger:
    def __init__(self) -> None:
        self._db = sqlite3.connect("")
        self._db.executescript(_TABLES)

    def close(self) -> None:
        self._db.close()

    def claim(self, key: str) -> int:
        """How often this id has been used, this time included."""
        if self._db.execute("INSERT OR IGNORE INTO claims VALUES (?, 1)", [key]).rowcount:
            return 1
        counted = "UPDATE claims SET count = count + 1 WHERE id = ? RETURNING count"
        return self._db.execute(counted, [key]).fetchone()[0]

    def note_listed(self, paths: Iterable[tuple[str, bool]]) -> None:
        self._db.executemany("INSERT OR REPLACE INTO listed VALUES (?, ?)", paths)

    def unchanged_files(self, keys: list[str]) -> dict[str, bool]:
        """For the ids whose file was listed, whether it is unchanged.

        The id of a part starts with the path of the file that holds it.
        """
        found: dict[str, bool] = {}
        holders = {key: key for key in keys}
        while holders:
            query = "SELECT value, unchanged FROM json_each(?) CROSS JOIN listed ON listed.path = value"
            states = dict(self._db.execute(query, [orjson.dumps(list(holders.values())).decode()]))
            found |= {key: bool(states[path]) for key, path in holders.items() if path in states}
            holders = {key: path.rpartition("/")[0] for key, path in holders.items() if path and path not in states}
        return found

    def postpone(self, entries: Iterable[Entry]) -> int:
        rows = ([pack_entry(entry)] for entry in entries)
        return self._db.executemany("INSERT INTO pending VALUES (?)", rows).rowcount

    def pending(self) -> Iterator[Entry]:
        return (unpack_entry(row) for (row,) in self._db.execute("SELECT entry FROM pending ORDER BY rowid"))

    def expect(self, documents: Iterable[Awaited]) -> None:
        self._db.executemany("INSERT INTO awaited VALUES (?, ?, ?, ?, ?)", documents)

    def arrived(self, pks: Iterable[int]) -> None:
        self._db.executemany("DELETE FROM awaited WHERE pk = ?", ([pk] for pk in pks))

    def take_moved(self, original: str, filename: str) -> int | None:
        """A missing document with these bytes, by preference one with the same name."""
        same_bytes = "SELECT pk FROM awaited WHERE missing AND original = ?"
        row = (
            self._db.execute(f"{same_bytes} AND filename = ?", [original, filename]).fetchone()
            or self._db.execute(same_bytes, [original]).fetchone()
        )
        if row:
            self.arrived(row)
        return row[0] if row else None

    def readerships_of_missing(self, filename: str) -> list[int]:
        query = "SELECT DISTINCT readership FROM awaited WHERE missing AND filename = ?"
        return [readership for (readership,) in self._db.execute(query, [filename])]

    def never_arrived(self) -> Iterator[int]:
        return (pk for (pk,) in self._db.execute("SELECT pk FROM awaited"))
