"""Records on their way into the database, and the work on them that needs no write lock."""

import hashlib
import os
from dataclasses import dataclass
from datetime import UTC, datetime

import orjson

from topictree_site.library.originals import discard_unused, store_original
from topictree_site.readers.record import Record


@dataclass(slots=True)
class Arrival:
    record: Record
    original: str = ""  # the digest of the stored file
    size: int = 0
    fingerprint: str = ""
    analysis: bytes = b""
    language: str = ""

    def analyse(self) -> None:
        # Imported here, so that an import that finds nothing new never loads the analyser.
        from clustering.resources import analyse

        resource = analyse("", self.record.attributes(), self.record.modified)
        self.analysis, self.language = resource.dumps(), resource.language

    @property
    def modified(self) -> datetime | None:
        if not self.record.modified:
            return None
        moment = datetime.fromisoformat(self.record.modified)
        if "T" not in self.record.modified:
            moment = moment.replace(hour=12)  # the same day in nearly every time zone
        return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def receive(record: Record) -> Arrival:
    """Stores the record's original, which is only there until the next record is read."""
    record.title = record.title[:500]
    record.type = record.type.replace("\0", "")[:100]
    record.content = record.content.replace("\0", "")
    arrival = Arrival(record)
    if record.original:
        _keep_original(arrival)
    said = [
        *(record.title, record.authors, record.tags, record.content, record.folder, record.type),
        *(record.extra, record.filename, record.problem, arrival.original),
        # Copying a drive changes the dates of its files, but not the files.
        "" if record.filename else record.modified,
    ]
    arrival.fingerprint = hashlib.sha256(orjson.dumps(said, option=orjson.OPT_SORT_KEYS)).hexdigest()
    return arrival


def _keep_original(arrival: Arrival) -> None:
    record = arrival.record
    try:
        file = open(record.original, "rb")  # noqa: SIM115 (failing to store it is another matter)
    except OSError as error:
        record.problem, record.detail = "inaccessible", error.strerror or ""
        return
    with file:
        before = os.fstat(file.fileno())
        digest = store_original(file)
        after = os.fstat(file.fileno())
    if (before.st_size, before.st_mtime_ns) == (after.st_size, after.st_mtime_ns):
        arrival.original, arrival.size = digest, after.st_size
    else:
        discard_unused([digest])
        record.problem, record.detail = "in_use", ""
