"""Imports the files of a folder, a ZIP file or an upload."""

import errno
import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path

from django.utils.translation import gettext as _

from topictree_site.library.batches import batches
from topictree_site.library.models import Document
from topictree_site.readers.entries import Entry, list_entries
from topictree_site.readers.problems import PASSING_CAUSES, Problem
from topictree_site.readers.sources import unique
from topictree_site.trees.bulk import update_rows
from topictree_site.workflows.importing.arrivals import Step, take_in
from topictree_site.workflows.importing.awaited import Fate
from topictree_site.workflows.importing.destinations import Destination, own_folders
from topictree_site.workflows.importing.importer import Importer
from topictree_site.workflows.importing.models import Report, SourceFile
from topictree_site.workflows.importing.sharing import ROUND_SECONDS, Sharing
from topictree_site.workflows.importing.staging import LocalCopies
from topictree_site.workflows.importing.stamps import forget_files, recall_stamps, remember_files
from topictree_site.workflows.importing.traces import stored_traces

BATCH_SECONDS = 2.0  # so that slow files show up, and are safe, as they are read


class FileImporter(Importer):
    def __init__(self, report: Report, destination: Destination, progress: Callable[..., None]) -> None:
        super().__init__(report, destination, progress)
        self.copies = LocalCopies()
        self._total = self._done = 0
        self._unsettled: set[str] = set()
        self._finished: list[tuple[str, str]] = []  # the path and the stamp of each file
        self._written_at = time.monotonic()

    def close(self) -> None:
        self.copies.close()
        super().close()

    def import_files(self, path: Path, *, retry: bool = False) -> None:
        if retry:
            for rows in self._stored("source_id", "problem"):
                forget_files(self.source.pk, [key for _pk, key, problem in rows if problem])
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
            self.reporter.note(problem)
            if problem.cause == "inaccessible":  # what cannot be seen is not gone
                self.ledger.note_listed([(problem.where, True)])
                self.ledger.erasures.spare()

        listed = 0
        for batch in batches(list_entries(path, note, self.count_litter, list(map(str, own_folders())))):
            by_digest = {SourceFile.digest_of(entry.path): entry for entry in batch}
            stamps = recall_stamps(self.source.pk, list(by_digest))
            digests = [digest for digest, stamp in stamps if stamp == by_digest[digest].stamp]
            self.ledger.erasures.note_unchanged_files(digests)
            unchanged = {by_digest[digest].path for digest in digests}
            self.ledger.note_listed((entry.path, entry.path in unchanged) for entry in batch)
            self._total += self.ledger.postpone(each for each in batch if each.path not in unchanged)
            listed += len(batch)
            self.progress(_("Looking for files"), 0, f"{listed:,}")

    def _compare_stored(self) -> None:
        """Counts the documents of unchanged files, and awaits the others."""
        for rows in self._stored("source_id", "gone_at", "problem", "source_path"):
            files = self.ledger.files_of(row[1] for row in rows)
            expected, missing, vanished, misdirected = [], [], [], []
            for pk, key, gone_at, problem, source_path in rows:
                if key not in files:
                    missing.append(pk)
                    vanished += [] if gone_at else [key]
                elif not files[key][1]:
                    expected.append(pk)
                elif gone_at:  # it was taken out of its file earlier
                    missing.append(pk)
                else:
                    self.report.unchanged += 1
                    if source_path != self.store.destination.source_path(key):
                        misdirected.append((self.store.destination.source_path(key), pk))
                    if problem:
                        self.reporter.note_message(key, problem, "", pk)
            self.ledger.awaited.note(stored_traces(expected), Fate.EXPECTED)
            self.ledger.awaited.note(stored_traces(missing), Fate.MISSING)
            forget_files(self.source.pk, vanished)
            update_rows(Document, ["source_path"], misdirected)

    def _read_pending(self) -> None:
        with closing(Sharing(self.report)) as sharing:
            self._read(self.ledger.pending(), sharing)
            while sharing.is_awaited():
                time.sleep(ROUND_SECONDS)
                self._read(iter(()), sharing)
                self._accept(sharing.collect())
        self._write()
        for batch in self._batches_that_waited():
            self.store.write(batch)
        self._mark_gone()
        self._save_erasures()
        for files in batches(self.ledger.held_back()):
            self._remember(files)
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
                self._done += 1
                if path in self._unsettled:
                    self._unsettled.remove(path)
                else:
                    self._finished.append((path, stamp))
            if is_full:
                self._write()
        if self._gathered and time.monotonic() - self._written_at > BATCH_SECONDS:
            self._write()
        self._advance(self._done / max(self._total, 1))

    def _write(self) -> None:
        finished, self._finished = self._finished, []
        if self._gathered or finished:
            batch = self._sort_gathered()
            done = self._hold_back_undecided(finished)
            self.store.write(batch, also=lambda: self._remember(done))
        self._written_at = time.monotonic()

    def _hold_back_undecided(self, files: list[tuple[str, str]]) -> list[tuple[str, str]]:
        """Gives the others. After an interruption, a file that was remembered too early would not be read again."""
        awaited, erasures = self.ledger.awaited, self.ledger.erasures
        if not (awaited.has_any() or awaited.has_waiting() or erasures.exist):
            return files
        done = []
        for path, stamp in files:
            if awaited.is_undecided(path) or erasures.lie_in(SourceFile.digest_of(path)):
                self.ledger.hold_back(path, stamp)
            else:
                done.append((path, stamp))
        return done

    def _remember(self, files: list[tuple[str, str]]) -> None:
        if not self.source.is_upload:
            remember_files(self.source.pk, files)
