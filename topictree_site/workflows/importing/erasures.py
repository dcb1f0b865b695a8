"""Keeps erased documents out of later imports.

Erased contents stay out wherever they turn up in their source. An erasure also has one place, that of the file or
row which it stands for, so that an edit there stays out too. The place moves with the file, and is free without it.

An import works on a copy in its ledger and saves it at the end, so that an interrupted one decides alike next time.
"""

import sqlite3
from collections.abc import Iterable
from enum import IntEnum

from django.db import transaction

from topictree_site.library.batches import batches
from topictree_site.library.models import Erasure
from topictree_site.library.turns import bulk_turn
from topictree_site.workflows.importing.models import Source, SourceFile
from topictree_site.workflows.importing.succession import Succession
from topictree_site.workflows.importing.traces import Trace

_TABLES = """
    CREATE TABLE erased (pk INTEGER, digest TEXT, identity TEXT, file_digest TEXT, state TEXT, found INTEGER);
    CREATE INDEX erased_by_place ON erased (digest);
    CREATE INDEX erased_by_contents ON erased (identity, state, found);
    CREATE INDEX erased_by_file ON erased (file_digest, found);
"""
_IN_PLACE = f"state = '{Erasure.State.IN_PLACE}'"
_AWAY = f"state = '{Erasure.State.AWAY}'"
_COPY = f"state = '{Erasure.State.COPY}'"


class _Found(IntEnum):
    """What this import knows of an erasure's place. The lower, the likelier it is that the file has moved."""

    NOTHING = 0
    OTHER_CONTENTS = 1
    UNSEEN = 2
    THE_SAME = 3
    SUPERSEDED = 4  # a new row says where the file is


class Erasures:
    def __init__(self, source: Source, succession: Succession, db: sqlite3.Connection) -> None:
        self._source, self._db, self._succession = source, db, succession
        self._db.executescript(_TABLES)
        self._newest = 0
        self.exist = False
        self.catch_up(_Found.NOTHING)

    def catch_up(self, found: _Found = _Found.UNSEEN) -> None:
        """People may erase while an import runs."""
        if self._source.is_upload:  # whoever uploads an erased file again wants it back
            return
        new = Erasure.objects.filter(collection=self._source.collection_id, pk__gt=self._newest).order_by("pk")
        rows = new.values_list("pk", "source", "digest", "identity", "file_digest", "state")
        for pk, source, digest, identity, file_digest, state in rows.iterator():
            self._newest = pk
            if source == self._source.pk:
                self._add(pk, digest, identity, file_digest, state, found)
            elif source not in self._succession.others and state != Erasure.State.COPY:
                # This may be the same drive, mounted elsewhere.
                self._add(None, digest, identity, "", Erasure.State.AWAY, found)

    def note_unchanged_files(self, file_digests: Iterable[str]) -> None:
        if self.exist:
            self._db.executemany(
                f"UPDATE erased SET found = {_Found.THE_SAME} WHERE file_digest = ?", ([each] for each in file_digests)
            )

    def spare(self, file_digest: str | None = None) -> None:
        """Not all of this file, or of the source, could be read. What was not found there may still be in place."""
        where = "file_digest = :file AND" if file_digest else ""
        self._db.execute(
            f"UPDATE erased SET found = {_Found.UNSEEN} WHERE {where} found = {_Found.NOTHING}", {"file": file_digest}
        )

    def lie_in(self, file_digest: str) -> bool:
        return bool(self._first("file_digest = ?", file_digest))

    def have_contents_of(self, trace: Trace) -> bool:
        return any(self._first(f"identity = ? AND {state}", trace.identity) for state in (_IN_PLACE, _AWAY))

    def hold_place_of(self, trace: Trace) -> bool:
        return bool(self._at(trace, _IN_PLACE))

    def have_lost_contents_of(self, trace: Trace) -> bool:
        """Whether an erased file with these contents has left its place. Ask once the whole source is read."""
        return bool(self._departed(trace))

    def meet(self, trace: Trace, file_digest: str, *, is_readable: bool) -> bool:
        """Notes what lies in this place. Says whether it is what was kept out there before."""
        same = self._at(
            trace, f"NOT {_AWAY} AND (identity = ? OR (? AND {_IN_PLACE}))", trace.identity, not is_readable
        )
        if not same:
            self._note(self._at(trace, _IN_PLACE), _Found.OTHER_CONTENTS)
            return False
        query = "SELECT digest, identity, file_digest, state FROM erased WHERE rowid = ?"
        digest, identity, known_file, state = self._db.execute(query, [same]).fetchone()
        self._note(same, _Found.THE_SAME if known_file == file_digest else _Found.SUPERSEDED)
        if known_file != file_digest:
            self._add(None, digest, identity, file_digest, state, _Found.THE_SAME)
        return True

    def follow(self, trace: Trace, file_digest: str) -> None:
        """Erased contents in a new place are the erased file, if that has moved or come back, and else a copy."""
        former = self._departed(trace) or self._at(trace, f"{_AWAY} AND identity = ?", trace.identity)
        self._note(former, _Found.SUPERSEDED)
        self._keep_out(trace, file_digest, Erasure.State.IN_PLACE if former else Erasure.State.COPY)

    def add_edit(self, trace: Trace, file_digest: str) -> None:
        """The new contents of an erased file are erased too."""
        self._keep_out(trace, file_digest, Erasure.State.IN_PLACE)

    def save(self) -> int:
        """Gives the number of files and rows that are kept out."""
        if not self.exist:
            return 0
        left = f"pk AND found NOT IN ({_Found.UNSEEN}, {_Found.THE_SAME})"
        needless = f"{left} AND (found = {_Found.SUPERSEDED} OR {_COPY})"
        kept_out = f"found = {_Found.THE_SAME} AND NOT {_AWAY}"
        fields = ("digest", "identity", "file_digest", "state")
        new = self._db.execute(f"SELECT {', '.join(fields)} FROM erased WHERE pk IS NULL AND {kept_out}")
        owner = {"collection_id": self._source.collection_id, "source": self._source.pk}
        with bulk_turn(), transaction.atomic():
            for digests in self._batches("file_digest", left):  # should they come back, they must be read
                SourceFile.objects.filter(source=self._source.pk, path_digest__in=digests).delete()
            for pks in self._batches("pk", needless):
                Erasure.objects.filter(pk__in=pks).delete()
            for pks in self._batches("pk", f"{left} AND {_IN_PLACE}"):
                Erasure.objects.filter(pk__in=pks).update(state=Erasure.State.AWAY, file_digest="")
            for rows in batches(new):
                Erasure.objects.bulk_create(Erasure(**owner, **dict(zip(fields, row, strict=True))) for row in rows)
        return self._db.execute(f"SELECT count(*) FROM erased WHERE {kept_out}").fetchone()[0]

    def _batches(self, column: str, condition: str) -> Iterable[list]:
        return batches(each for (each,) in self._db.execute(f"SELECT {column} FROM erased WHERE {condition}"))

    def _keep_out(self, trace: Trace, file_digest: str, state: str) -> None:
        self._add(None, Erasure.digest_of(trace.key), trace.identity, file_digest, state, _Found.THE_SAME)

    def _add(self, *row: object) -> None:
        self._db.execute("INSERT INTO erased VALUES (?, ?, ?, ?, ?, ?)", row)
        self.exist = True

    def _departed(self, trace: Trace) -> int | None:
        return self._first(f"identity = ? AND {_IN_PLACE} AND found < {_Found.UNSEEN} ORDER BY found", trace.identity)

    def _at(self, trace: Trace, condition: str, *values: object) -> int | None:
        place = f"digest = ? AND found != {_Found.SUPERSEDED} AND {condition}"
        return self._first(place, Erasure.digest_of(trace.key), *values, hint="INDEXED BY erased_by_place")

    def _first(self, condition: str, *values: object, hint: str = "") -> int | None:
        row = self._db.execute(f"SELECT rowid FROM erased {hint} WHERE {condition} LIMIT 1", values).fetchone()
        return row[0] if row else None

    def _note(self, rowid: int | None, found: _Found) -> None:
        if rowid:
            self._db.execute("UPDATE erased SET found = ? WHERE rowid = ?", [found, rowid])
