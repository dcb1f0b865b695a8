"""Records on their way into the database, and the work on them that needs no write lock."""

import hashlib
import os
from collections.abc import Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple

import orjson
from django.conf import settings
from django.db import connection

from topictree_site.library.originals import digest_of, discard_unused, store_original
from topictree_site.readers.entries import Entry
from topictree_site.readers.limits import has_room
from topictree_site.readers.pool import Reading, read_entries
from topictree_site.readers.record import Record
from topictree_site.workflows.importing.analysis import Analysis, analyse_record
from topictree_site.workflows.importing.staging import LocalCopies, is_storage_local

_LONGEST_KEY = 2000  # bytes; PostgreSQL cannot index much more
_TRANSFERS = 8  # of large files, or to a remote storage, at once
_SMALL_BYTES = 2**18  # stored sooner than a thread takes it over

_EARLIEST, _LATEST = datetime(1, 1, 2, tzinfo=UTC), datetime(9999, 12, 31, tzinfo=UTC)


@dataclass(slots=True)
class Arrival:
    record: Record
    analysis: Analysis | None = None
    original: str = ""  # the digest of the stored file
    size: int = 0
    fingerprint: str = ""

    def analysed(self) -> Analysis:
        if self.analysis is None:
            self.analysis = analyse_record(connection.vendor, self.record)
        return self.analysis

    @property
    def modified(self) -> datetime | None:
        if not self.record.modified:
            return None
        moment = datetime.fromisoformat(self.record.modified)
        if "T" not in self.record.modified:
            moment = moment.replace(hour=12)  # the same day in nearly every time zone
        # Some systems write the calendar's last second for "never", which no time zone east of UTC can show.
        return min(max(moment if moment.tzinfo else moment.replace(tzinfo=UTC), _EARLIEST), _LATEST)


class Step(NamedTuple):
    """One step in taking in a file of the source, which may hold many documents."""

    path: str
    stamp: str
    arrival: Arrival | None
    finished: bool  # nothing more will come from this file
    litter: int


def take_in(entries: Iterable[Entry], copies: LocalCopies) -> Generator[list[Step], None, None]:
    """Reads, analyses and stores the files. A group of steps, perhaps empty, comes at least twice a second."""
    groups = read_entries(map(copies.local, entries), prepare=partial(analyse_record, connection.vendor))
    with closing(groups), ThreadPoolExecutor(_TRANSFERS) as transfers:
        for readings in groups:
            is_quick = is_storage_local() and sum(each.file.size for each in readings) <= _SMALL_BYTES * len(readings)
            steps = list(map(_step, readings) if is_quick else transfers.map(_step, readings))
            for reading in readings:
                if reading.finished:
                    copies.release(reading.file)
            yield steps


def _step(reading: Reading) -> Step:
    arrival = receive(reading.record, reading.prepared) if reading.record else None
    return Step(reading.file.path, reading.file.stamp, arrival, reading.finished, reading.litter)


def receive(record: Record, analysis: Analysis | None = None) -> Arrival:
    """Stores the record's original, which is only there for now."""
    record.id, record.folder = _indexable(record.id), _indexable(record.folder)
    record.title = record.title[:500]
    record.type = record.type.replace("\0", "")[:100]
    record.content = record.content.replace("\0", "")
    arrival = Arrival(record, analysis)
    if record.original:
        _keep_original(arrival)
        record.original = ""
    said = [
        *(record.title, record.authors, record.tags, record.content, record.folder, record.type),
        *(record.extra, record.filename, record.problem, arrival.original),
        # Copying a drive changes the dates of its files, but not the files.
        "" if record.filename else record.modified,
    ]
    arrival.fingerprint = hashlib.sha256(orjson.dumps(said, option=orjson.OPT_SORT_KEYS)).hexdigest()
    return arrival


def drop_original(arrival: Arrival) -> None:
    if arrival.original:
        discard_unused([arrival.original])
        arrival.original, arrival.size = "", 0


def _indexable(key: str) -> str:
    if len(data := key.encode()) <= _LONGEST_KEY:
        return key
    return f"{data[:_LONGEST_KEY].decode(errors='ignore')}…{hashlib.sha256(data).hexdigest()[:16]}"


def _keep_original(arrival: Arrival) -> None:
    record = arrival.record
    try:
        with open(record.original, "rb") as file:
            before = os.fstat(file.fileno())
            if not has_room(settings.DATA_DIR, 2 * before.st_size):  # a large file is copied before it is stored
                # Without its bytes, nothing tells whether the text is that of an erased or a restricted file.
                record.problem, record.detail, record.content, arrival.analysis = "no_room", "", "", None
                return
            arrival.original = store_original(file)
            after = os.fstat(file.fileno())
    except OSError as error:
        if _can_be_read(record.original):
            raise  # the storage's fault, not the file's
        record.problem, record.detail = "inaccessible", error.strerror or ""
        return
    arrival.size = after.st_size
    if (before.st_size, before.st_mtime_ns) != (after.st_size, after.st_mtime_ns):
        record.problem, record.detail = "in_use", ""


def _can_be_read(path: str) -> bool:
    try:
        with open(path, "rb") as file:
            return bool(digest_of(file))
    except OSError:
        return False
