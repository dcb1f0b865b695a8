"""Entries, arrivals and steps as JSON, for the ledger and for other machines."""

from base64 import b64decode, b64encode
from collections.abc import Iterable

import orjson

from topictree_site.readers.entries import Entry
from topictree_site.readers.record import Record
from topictree_site.workflows.importing.analysis import Analysis
from topictree_site.workflows.importing.arrivals import Arrival, Step


def pack_entry(entry: Entry) -> bytes:
    # A path on disk need not be valid Unicode, which JSON insists on.
    return orjson.dumps([*entry._replace(location=entry.location.encode("unicode_escape").decode())])


def unpack_entry(data: bytes) -> Entry:
    entry = Entry(*orjson.loads(data))
    return entry._replace(location=entry.location.encode().decode("unicode_escape"))


def pack_entries(entries: Iterable[Entry]) -> bytes:
    return b"\n".join(map(pack_entry, entries))


def unpack_entries(data: bytes | memoryview) -> list[Entry]:
    return list(map(unpack_entry, bytes(data).splitlines()))


def pack_arrival(arrival: Arrival) -> bytes:
    return orjson.dumps(arrival, default=_plain)


def unpack_arrival(data: bytes) -> Arrival:
    return _arrival(**orjson.loads(data))


def pack_steps(steps: list[Step]) -> bytes:
    return orjson.dumps(steps, default=_plain)


def unpack_steps(data: bytes | memoryview) -> list[Step]:
    steps = [Step(*values) for values in orjson.loads(data)]
    return [step._replace(arrival=step.arrival and _arrival(**step.arrival)) for step in steps]  # type: ignore[arg-type]


def _plain(value: bytes | tuple[object, ...]) -> object:
    return b64encode(value).decode() if isinstance(value, bytes) else list(value)


def _arrival(record: dict, analysis: list | None, original: str, size: int, fingerprint: str) -> Arrival:
    found = Analysis(b64decode(analysis[0]), *analysis[1:]) if analysis else None
    return Arrival(Record(**record), found, original, size, fingerprint)
