"""Imports the files of a folder, a ZIP file or an upload."""

import errno
import hashlib
import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path

from django.db import connection
from django.utils.translation import gettext as _

from topictree_site.library.batches import batches
from topictree_site.library.models import Document
from topictree_site.readers.entries import Entry, list_entries
from topictree_site.readers.problems import PASSING_CAUSES, Problem
from topictree_site.readers.sources import unique
from topictree_site.trees.bulk import execute_many, update_rows
from topictree_site.workflows.importing.arrivals import Step, take_in
from topictree_site.workflows.importing.destinations import Destination, own_folders
from topictree_site.workflows.importing.importer import Importer
from topictree_site.workflows.importing.ledger import Awaited
from topictree_site.workflows.importing.mirror import line_down_to
from topictree_site.workflows.importing.models import Report, SourceFile
from topictree_site.workflows.importing.sharing import ROUND_SECONDS, Sharing
from topictree_site.workflows.importing.staging import LocalCopies

BATCH_SECONDS = 2.0  # so that slow files show up, and are safe, as they are read
_TABLE = SourceFile._meta.db_table
_RECALL = f"SELECT path_digest, stamp, has_parts FROM {_TABLE} WHERE source_id = %s AND path_digest IN"
_REMEMBER = f"""
    INSERT INTO {_TABLE} (source_id, path_digest, stamp, has_parts) VALUES (%s, %s, %s, %s)
    ON CONFLICT (source_id, path_digest) DO UPDATE SET stamp = excluded.stamp, has_parts = excluded.has_parts"""

_FileRow = tuple[int, str, str, bool]


def _digest(path: str) -> str:
    return hashlib.sha256(path.encode()).hexdigest()[:32]


class FileImporter(Importer):
    def __init__(self, report: Report, destination: Destination, progress: Callable[..., None]) -> None:
        super().__init__(report, destination, progress)
        self.copies = LocalCopies()
        self._total = self._done = 0
        self._containers: set[str] = set()  # changed files that had parts
        self._with_parts: set[str] = set()
        self._unsettled: set[str] = set()
        self._finished: list[_FileRow] = []
        self._held_back: list[_FileRow] = []
        self._written_at = time.monotonic()

    def close(self) -> None:
        self.copies.close()
        super().close()

    def import_files(self, path: Path, *, retry: bool = False) -> None:
        if retry:
            for rows in self._stored("source_id", "problem"):
                self._forget([key for _pk, key, problem in rows if problem])
        self._list(path)
        self._compare_stored()
        self._read_pending()

    def import_entries(self, entries: Iterable[Entry]) -> None:
        """For an upload, whose files are all read."""
        self._total = self.ledger.postpone(entries)
        self._read_pending()

    def count_litter(self) -> None:
        self.report.skipped += 1

    def _list(self, path: Path) -> None:
        """Queues the files that must be read."""

        def note(problem: Problem) -> None:
            self.store.note(problem)
            if problem.cause == "inaccessible":  # what cannot be seen is not gone
                self.ledger.note_listed([(problem.where, True)])

        listed = 0
        for batch in batches(list_entries(path, note, self.count_litter, list(map(str, own_folders())))):
            by_digest = {_digest(entry.path): entry for entry in batch}
            unchanged = set()
            for digest, stamp, has_parts in self._known_files(list(by_digest)):
                entry = by_digest[digest]
                if stamp == entry.stamp:
                    unchanged.add(entry.path)
                elif has_parts:
                    self._containers.add(entry.path)
            self.ledger.note_listed((entry.path, entry.path in unchanged) for entry in batch)
            self._total += self.ledger.postpone(each for each in batch if each.path not in unchanged)
            listed += len(batch)
            self.progress(_("Looking for files"), 0, f"{listed:,}")

    def _known_files(self, digests: list[str]) -> list[tuple[str, str, bool]]:
        # The ORM would take longer over so many values than the database does.
        marks = ", ".join(["%s"] * len(digests))
        with connection.cursor() as cursor:
            cursor.execute(f"{_RECALL} ({marks})", [self.source.pk, *digests])
            return cursor.fetchall()

    def _compare_stored(self) -> None:
        """Counts the documents of unchanged files, and awaits the others."""
        for rows in self._stored("source_id", "gone_at", "problem", "source_path"):
            unchanged = self.ledger.unchanged_files([row[1] for row in rows])
            awaited, missing, misdirected = {}, [], []
            for pk, key, gone_at, problem, source_path in rows:
                if not unchanged.get(key):
                    awaited[pk] = key not in unchanged
                    missing += [key] if key not in unchanged and not gone_at else []
                elif not gone_at:
                    self.report.unchanged += 1
                    if source_path != self.store.destination.source_path(key):
                        misdirected.append((self.store.destination.source_path(key), pk))
                    if problem:
                        self.store.note_message(key, problem, "", pk)
            about = Document.objects.filter(pk__in=awaited).values_list("pk", "original", "filename", "readership")
            self.ledger.expect(Awaited._make([*row, awaited[row[0]]]) for row in about)
            self._forget(missing)
            update_rows(Document, ["source_path"], misdirected)

    def _read_pending(self) -> None:
        with closing(Sharing(self.report)) as sharing:
            self._read(self.ledger.pending(), sharing)
            while sharing.is_awaited():
                time.sleep(ROUND_SECONDS)
                self._read(iter(()), sharing)
                self._accept(sharing.collect())
        self._write()
        self._mark_gone()
        self._remember(self._held_back)
        self._finish()

    def _read(self, entries: Iterator[Entry], sharing: Sharing) -> None:
        with closing(take_in(chain(entries, sharing.taken_back()), self.copies)) as groups:
            for steps in groups:
                self._accept(chain(steps, sharing.exchange(entries, self._done)))

    def _accept(self, steps: Iterable[Step]) -> None:
        for path, stamp, arrival, finished, litter in steps:
            self.report.skipped += litter
            is_full = False
            if arrival:
                if self.source.is_upload and arrival.record.problem in PASSING_CAUSES:
                    # No later import would bring it, so the job waits for room, or for the storage to be back.
                    code = errno.ENOSPC if arrival.record.problem == "no_room" else errno.ESTALE
                    raise OSError(code, os.strerror(code))
                arrival.record.id = unique(arrival.record.id, self.ledger.claim)
                is_full = self._gather(arrival)
                if arrival.record.problem in PASSING_CAUSES:
                    self._unsettled.add(path)
            if finished:
                self._note_finished(path, stamp)
            else:
                self._with_parts.add(path)
            if is_full:
                self._write()
        if self._gathered and time.monotonic() - self._written_at > BATCH_SECONDS:
            self._write()
        self._advance(self._done / max(self._total, 1))

    def _note_finished(self, path: str, stamp: str) -> None:
        self._done += 1
        # Until its vanished parts are marked, a changed container is not done.
        waiting = self._held_back if path in self._containers else self._finished
        if path not in self._unsettled:
            waiting.append((self.source.pk, _digest(path), stamp, path in self._with_parts))
        self._with_parts.discard(path)

    def _write(self) -> None:
        finished, self._finished = self._finished, []
        if self._gathered or finished:
            self.store.write(self._sort_gathered(), also=lambda: self._remember(finished))
        self._written_at = time.monotonic()

    def _remember(self, rows: list[_FileRow]) -> None:
        if not self.source.is_upload:
            execute_many(_REMEMBER, rows)

    def _forget(self, keys: list[str]) -> None:
        """Makes sure that the files with these documents are read when they are next seen."""
        for digests in batches(map(_digest, {path for key in keys for path in line_down_to(key)})):
            SourceFile.objects.filter(source=self.source, path_digest__in=digests).delete()
