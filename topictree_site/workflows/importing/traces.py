"""What a document is recognised by when it turns up somewhere else in its source."""

import hashlib
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from django.db.models import Exists, OuterRef

from topictree_site.library.batches import batches
from topictree_site.library.models import Document, Version

if TYPE_CHECKING:
    from topictree_site.workflows.importing.arrivals import Arrival

_TEXTS_A_QUERY = 200
_STANDING = "pk", "readership", "gone_at"
_FILE = "filename", "original", "size"


class Trace(NamedTuple):
    key: str  # its id in the source
    name: str  # of the file, or the row's title
    contents: str  # a digest of the file's bytes, or of the row's text
    is_file: bool

    @property
    def identity(self) -> str:
        """Equal for a document and itself after a move. Rows often share a text, so their titles count too."""
        return _digest(f"{self.contents}/{'' if self.is_file else self.name}")


class StoredTrace(NamedTuple):
    pk: int
    readership: int
    trace: Trace
    is_gone: bool


def trace_of(arrival: "Arrival") -> Trace:
    record = arrival.record
    if record.filename:
        return _of_file(record.id, record.filename, arrival.original, arrival.size)
    return _of_row(record.id, record.title, record.content)


def stored_traces(document_ids: Iterable[int]) -> Iterator[StoredTrace]:
    for pks in batches(document_ids):
        files = Document.objects.filter(pk__in=pks).exclude(filename="")
        rows = set(pks)
        for pk, readership, gone_at, *file in files.values_list(*_STANDING, "source_id", *_FILE):
            rows.remove(pk)
            yield StoredTrace(pk, readership, _of_file(*file), bool(gone_at))
        for few in batches(rows, _TEXTS_A_QUERY):
            for pk, readership, gone_at, key, title, edited, content in Document.objects.filter(pk__in=few).values_list(
                *_STANDING, "source_id", "title", "edited", "text__content"
            ):
                # Where the source gives no id, the key ends with the title that the source gave.
                trace = _of_row(key, key if "title" in edited else title, content or "")
                yield StoredTrace(pk, readership, trace, bool(gone_at))


def replaced_traces(source_id: int, since: datetime | None) -> Iterator[StoredTrace]:
    """What the source's documents were before they got new versions."""
    versions = Version.objects.filter(Exists(Document.objects.filter(pk=OuterRef("document"), source=source_id)))
    if since:
        versions = versions.filter(replaced_at__gt=since)
    rows = versions.values_list("document", "document__readership", "title", "content", *_FILE)
    for pk, readership, title, content, filename, original, size in rows.iterator(_TEXTS_A_QUERY):
        trace = _of_file("", filename, original, size) if filename else _of_row("", title, content)
        yield StoredTrace(pk, readership, trace, False)


def _of_file(key: str, filename: str, original: str, size: int) -> Trace:
    # That two files are empty, or that neither could be stored, says nothing about them.
    return Trace(key, filename, original if size else _digest(filename), True)


def _of_row(key: str, title: str, content: str) -> Trace:
    name = title.rpartition("/")[2] or title
    return Trace(key, name, _digest(content or name), False)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
