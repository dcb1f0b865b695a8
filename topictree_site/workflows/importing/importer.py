"""One import, from listing the source to marking what is gone from it."""

import hashlib
import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from django.conf import settings
from django.utils import timezone
from django.utils.translation import gettext as _

from topictree_site.library.batches import batches
from topictree_site.library.models import Document
from topictree_site.library.originals import discard_unused
from topictree_site.readers.entries import Entry, list_entries
from topictree_site.readers.pool import read_entries
from topictree_site.readers.problems import Problem
from topictree_site.readers.record import Record
from topictree_site.readers.sources import read_list, unique
from topictree_site.workflows.importing.arrivals import Arrival, receive
from topictree_site.workflows.importing.destinations import Destination
from topictree_site.workflows.importing.ledger import Awaited, Ledger
from topictree_site.workflows.importing.models import Report, SourceFile
from topictree_site.workflows.importing.storing import PASSING_PROBLEMS, Store

BATCH_DOCUMENTS = 1000
BATCH_CHARACTERS = 2_000_000
BATCH_SECONDS = 2.0  # so that slow files show up, and are safe, as they are read
_LOOKUP_ROWS = 5000
_LOST_LINES = ("bad_line", "extra_cells")


def _digest(path: str) -> str:
    return hashlib.sha256(path.encode()).hexdigest()[:32]


class Importer:
    """Every batch is committed as it fills, so that an interrupted import resumes."""

    def __init__(self, report: Report, destination: Destination, progress: Callable[..., None]) -> None:
        self.report, self.source, self.progress = report, report.source, progress
        self.ledger = Ledger()
        self.store = Store(report, destination, self.ledger)
        self._batch: list[Arrival] = []
        self._batch_characters = 0
        self._batch_started = time.monotonic()
        self._finished_files: list[SourceFile] = []
        self._fraction = 0.0
        self._received = 0

    def close(self) -> None:
        self.ledger.close()

    def import_list(self, path: Path) -> None:
        for rows in self._stored("gone_at"):
            self.ledger.expect(Awaited(pk) for pk, gone_at in rows if not gone_at)
        is_whole = True

        def note(problem: Problem) -> None:
            nonlocal is_whole
            is_whole = is_whole and problem.cause not in _LOST_LINES
            self.store.note(problem)

        order = self.source.date_order
        for record in read_list(path, note, order, self._advance, self.ledger.claim):
            self._take(record)
        self._flush()
        # A line that could not be read may be one of the documents that seem to be gone.
        if is_whole:
            self._mark_gone()
        self.store.remove_vacated_folders()

    def import_files(self, path: Path, *, retry: bool = False) -> None:
        if retry:
            self._forget_files_with_problems()
        total, containers = self._list_files(path)
        self._compare_stored()
        self._read_pending(total, containers)

    def import_entries(self, entries: Iterable[Entry]) -> None:
        """For an upload, whose files are all read."""
        self._read_pending(self.ledger.postpone(entries), set())

    def _read_pending(self, total: int, containers: set[str]) -> None:
        with_parts: set[str] = set()
        unsettled: set[str] = set()
        held_back: list[SourceFile] = []
        done = 0
        with closing(read_entries(self.ledger.pending(), while_waiting=self._tick)) as readings:
            for file, record, finished, litter in readings:
                self.report.skipped += litter
                if not finished:
                    with_parts.add(file.path)
                if record:
                    self._take(record)
                    if record.problem in PASSING_PROBLEMS:
                        unsettled.add(file.path)
                if finished:
                    done += 1
                    self._fraction = done / total
                    row = self._row(file, has_parts=file.path in with_parts)
                    with_parts.discard(file.path)
                    # Until its vanished parts are marked, a changed container is not done.
                    waiting = held_back if file.path in containers else self._finished_files
                    if file.path not in unsettled:
                        waiting.append(row)
        self._flush()
        self._mark_gone()
        self._remember(held_back)
        self.store.remove_vacated_folders()

    def _list_files(self, path: Path) -> tuple[int, set[str]]:
        """Queues the files that must be read; gives their number, and those that had parts."""

        def note(problem: Problem) -> None:
            self.store.note(problem)
            if problem.cause == "inaccessible":  # what cannot be seen is not gone
                self.ledger.note_listed([(problem.where, True)])

        def count_litter() -> None:
            self.report.skipped += 1

        files = SourceFile.objects.filter(source=self.source)
        any_known = files.exists()
        total = listed = 0
        containers = set()
        entries = list_entries(path, note, count_litter, [os.path.realpath(settings.DATA_DIR)])
        for batch in batches(entries, _LOOKUP_ROWS):
            by_digest = {_digest(entry.path): entry for entry in batch}
            rows = files.filter(path_digest__in=by_digest) if any_known else files.none()
            unchanged = set()
            for digest, stamp, has_parts in rows.values_list("path_digest", "stamp", "has_parts"):
                entry = by_digest[digest]
                if stamp == entry.stamp:
                    unchanged.add(entry.path)
                elif has_parts:
                    containers.add(entry.path)
            self.ledger.note_listed((entry.path, entry.path in unchanged) for entry in batch)
            total += self.ledger.postpone(each for each in batch if each.path not in unchanged)
            listed += len(batch)
            self.progress(_("Looking for files"), 0, f"{listed:,}")
        return total, containers

    def _compare_stored(self) -> None:
        """Counts the documents of unchanged files, and awaits the others."""
        fields = ("source_id", "gone_at", "problem", "source_path", "original", "filename", "readership")
        for rows in self._stored(*fields):
            unchanged = self.ledger.unchanged_files([row[1] for row in rows])
            awaited, missing, misdirected = [], [], []
            for pk, key, gone_at, problem, source_path, *about in rows:
                if not unchanged.get(key):
                    awaited.append(Awaited._make([pk, *about, key not in unchanged]))
                    missing += [key] if key not in unchanged and not gone_at else []
                elif not gone_at:
                    self.report.unchanged += 1
                    if source_path != self.store.destination.source_path(key):
                        misdirected.append(Document(pk=pk, source_path=self.store.destination.source_path(key)))
                    if problem:
                        self.store.note_message(key, problem, "", pk)
            self.ledger.expect(awaited)
            self._forget_files(missing)
            Document.objects.bulk_update(misdirected, ["source_path"], batch_size=100)

    def _forget_files_with_problems(self) -> None:
        for rows in self._stored("source_id", "problem"):
            self._forget_files([key for _pk, key, problem in rows if problem])

    def _forget_files(self, keys: list[str]) -> None:
        """Makes sure that the files with these documents are read when they are next seen."""
        paths = {"/".join(names[: end + 1]) for names in (key.split("/") for key in keys) for end in range(len(names))}
        for digests in batches(map(_digest, paths), _LOOKUP_ROWS):
            SourceFile.objects.filter(source=self.source, path_digest__in=digests).delete()

    def _stored(self, *fields: str) -> Iterator[list[Any]]:
        """The source's documents, a page at a time. An upload makes no claim on earlier ones."""
        if self.source.is_upload:
            return
        # By id alone: the index on the collection would have every page sorted afresh.
        documents = Document.objects.filter(source=self.source.pk).order_by("pk")
        last = 0
        while rows := list(documents.filter(pk__gt=last).values_list("pk", *fields)[:_LOOKUP_ROWS]):
            self.progress(_("Comparing with the last import"), 0)
            yield rows
            last = rows[-1][0]

    def _row(self, file: Entry, has_parts: bool) -> SourceFile:
        return SourceFile(source=self.source, path_digest=_digest(file.path), stamp=file.stamp, has_parts=has_parts)

    def _remember(self, rows: list[SourceFile]) -> None:
        if not self.source.is_upload:
            SourceFile.objects.bulk_create(
                rows,
                update_conflicts=True,
                unique_fields=["source", "path_digest"],
                update_fields=["stamp", "has_parts"],
            )

    def _take(self, record: Record) -> None:
        if record.filename:
            record.id = unique(record.id, self.ledger.claim)
        self._batch.append(receive(record))
        self._batch_characters += len(record.content)
        self._received += 1
        if len(self._batch) >= BATCH_DOCUMENTS or self._batch_characters >= BATCH_CHARACTERS:
            self._flush()

    def _advance(self, fraction: float) -> None:
        self._fraction = fraction
        self.progress(_("Reading documents"), fraction, f"{self._received:,}")

    def _tick(self) -> None:
        if self._batch and time.monotonic() - self._batch_started > BATCH_SECONDS:
            self._flush()
        self._advance(self._fraction)

    def _flush(self) -> None:
        if self._batch:
            discard_unused(self.store.write(self._batch))
        self._remember(self._finished_files)
        self._batch, self._finished_files = [], []
        self._batch_characters, self._batch_started = 0, time.monotonic()
        self._advance(self._fraction)

    def _mark_gone(self) -> None:
        for pks in batches(self.ledger.never_arrived(), BATCH_DOCUMENTS):
            vanished = Document.objects.filter(pk__in=pks, gone_at=None)
            self.report.gone += vanished.update(gone_at=timezone.now())
