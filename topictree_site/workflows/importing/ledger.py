"""What one import has to remember, kept in a temporary file so that memory stays flat."""

import sqlite3
from collections.abc import Iterable, Iterator

import orjson

from topictree_site.readers.entries import Entry
from topictree_site.workflows.importing.awaited import Awaited
from topictree_site.workflows.importing.erasures import Erasures
from topictree_site.workflows.importing.models import Source, SourceFile
from topictree_site.workflows.importing.packing import pack_entry, unpack_entry
from topictree_site.workflows.importing.succession import Succession

_TABLES = """
    PRAGMA journal_mode = OFF;
    CREATE TABLE claims (id TEXT PRIMARY KEY, count INTEGER) WITHOUT ROWID;
    CREATE TABLE listed (path TEXT PRIMARY KEY, unchanged INTEGER) WITHOUT ROWID;
    CREATE TABLE pending (entry BLOB);
    CREATE TABLE held_back (path TEXT, stamp TEXT);
"""


class Ledger:
    def __init__(self, source: Source, succession: Succession) -> None:
        self._db = sqlite3.connect("")
        self._db.executescript(_TABLES)
        self.awaited = Awaited(self._db)
        self.erasures = Erasures(source, succession, self._db)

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

    def files_of(self, keys: Iterable[str]) -> dict[str, tuple[str, bool]]:
        """For the ids whose file was listed, its path and whether it is unchanged.

        The id of a part starts with the path of the file that holds it.
        """
        found: dict[str, tuple[str, bool]] = {}
        holders = {key: key for key in keys}
        while holders:
            query = "SELECT value, unchanged FROM json_each(?) CROSS JOIN listed ON listed.path = value"
            states = dict(self._db.execute(query, [orjson.dumps(list(holders.values())).decode()]))
            found |= {key: (path, states[path]) for key, path in holders.items() if path in states}
            holders = {key: path.rpartition("/")[0] for key, path in holders.items() if path and path not in states}
        return found

    def file_digest_of(self, key: str) -> str:
        """Of the path of the file that is or holds this document; blank for a row."""
        file = self.files_of([key]).get(key)
        return SourceFile.digest_of(file[0]) if file else ""

    def postpone(self, entries: Iterable[Entry]) -> int:
        rows = ([pack_entry(entry)] for entry in entries)
        return self._db.executemany("INSERT INTO pending VALUES (?)", rows).rowcount

    def pending(self) -> Iterator[Entry]:
        return (unpack_entry(row) for (row,) in self._db.execute("SELECT entry FROM pending ORDER BY rowid"))

    def hold_back(self, path: str, stamp: str) -> None:
        self._db.execute("INSERT INTO held_back VALUES (?, ?)", [path, stamp])

    def held_back(self) -> Iterator[tuple[str, str]]:
        return self._db.execute("SELECT path, stamp FROM held_back")
