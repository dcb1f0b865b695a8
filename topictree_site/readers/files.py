"""Read one file into a record, and find the files inside it. This runs in a child process."""

import os
from collections.abc import Callable
from datetime import UTC, datetime
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from .dates import iso, stored_date
from .entries import Entry, list_members
from .fields import clean_text, distinct, one_line
from .identify import ending_of, identify
from .limits import (
    DEFAULT_LIMITS,
    MB,
    NESTING,
    STORED_BYTES,
    TEXT_CHARACTERS,
    Limits,
    expansion_allowance,
    has_room,
    off_the_clock,
)
from .parsed import Parsed
from .problems import Unreadable, is_disk_full, raise_if_disk_full
from .record import Record
from .sources import claims_in_memory, unique
from .titles import choose_title, is_nobody
from .unpacking import LeftPacked, unpack

_MOST_NAMES = 200


class Outcome(NamedTuple):
    record: Record | None  # none for a container that was opened
    parts: list[Entry]
    litter: int = 0
    prepared: object = None


def name_only(entry: Entry, original: str = "", cause: str = "", detail: str = "") -> Record:
    """The record of a file of which nothing but the outside is known."""
    return Record(
        entry.path,
        choose_title(Parsed(), entry.name),
        folder=entry.folder,
        modified=_date_saved(entry),
        type=ending_of(entry.name),
        filename=entry.name,
        original=original,
        problem=cause,
        detail=one_line(detail)[:200],
    )


def read_task(task: tuple[Entry, str], limits: Limits, prepare: Callable[[Record], object] | None) -> Outcome:
    outcome = read_entry(*task, limits)
    return outcome._replace(prepared=prepare(outcome.record)) if prepare and outcome.record else outcome


def read_entry(entry: Entry, scratch: str, limits: Limits) -> Outcome:
    """Never fails for a fault of the file. What is unpacked gets names that start as `scratch`."""
    original = ""
    try:
        if entry.size > STORED_BYTES:
            raise Unreadable("too_large_to_store")
        location = entry.location
        if entry.member >= 0:
            with off_the_clock(limits.seconds + entry.size / MB):
                unpack(entry, location := scratch)
        elif entry.stamp and os.path.realpath(location) != location:
            raise Unreadable("link")  # put in the file's place since it was listed
        head = _head(location)
        original = location
        if not head:
            raise Unreadable("empty")
        reader, kind = identify(entry.name, head)
        if reader == "archive":
            return _members(entry, location)
        if entry.size > limits.file_bytes and reader != "mailbox":
            raise Unreadable("too_large")
        return _read(entry, location, reader, kind, scratch)
    except LeftPacked as error:
        record = name_only(entry, scratch, error.cause, error.detail)
        record.filename += ".zip"
        return Outcome(record, [])
    except Unreadable as error:
        cause, detail = error.cause, error.detail
    except MemoryError:
        cause, detail = "memory", ""
    except Exception as error:  # Each parser has its own ways to fail on a bad file.
        raise_if_disk_full(error)
        cause, detail = "damaged", str(error).replace(original or entry.location, entry.name)
    return Outcome(name_only(entry, original, cause, detail), [])


def _date_saved(entry: Entry) -> str:
    if isinstance(entry.modified, str):
        return stored_date(entry.modified)
    return stored_date(iso(datetime.fromtimestamp(min(max(entry.modified, 0), 2**33), UTC)))


def _head(location: str) -> bytes:
    try:
        with open(location, "rb", buffering=0) as file:
            return file.read(1024)
    except OSError as error:
        raise Unreadable("inaccessible", error.strerror or "") from error


def _read(entry: Entry, location: str, reader: str, kind: str, scratch: str) -> Outcome:
    parsed: Parsed = import_module(f"{__package__}.formats.{reader}").read(Path(location))
    modified = stored_date(parsed.modified) or _date_saved(entry)
    title = choose_title(parsed, entry.name)
    record = Record(entry.path, title, folder=entry.folder, modified=modified, type=kind)
    record.filename, record.original = entry.name, location
    if entry.depth < NESTING:
        parts = _parts(entry, parsed, record.modified, scratch)
    else:
        parts = []
        parsed.problem = "nested" if any(parsed.parts) else parsed.problem
    if parsed.only_parts and parts:
        return Outcome(None, parts)
    record.stored_title = one_line(parsed.title)
    record.authors = [name for name in distinct(parsed.authors) if not is_nobody(name)]
    record.authors = record.authors[:_MOST_NAMES]
    record.tags = distinct(parsed.tags)[:_MOST_NAMES]
    record.content = clean_text(parsed.content[:TEXT_CHARACTERS])
    record.attachments = [part.name for part in parts]
    record.problem = parsed.problem
    if len(parsed.content) > TEXT_CHARACTERS:
        record.problem = "cut"
    elif parsed.needs_text and not record.content:
        record.problem = parsed.problem or "no_text"
    return Outcome(record, parts)


def _members(entry: Entry, location: str) -> Outcome:
    if entry.depth >= NESTING:
        raise Unreadable("nested")
    litter: list[None] = []
    allowance = entry.allowance or expansion_allowance(entry.size)
    members = list_members(location, allowance, lambda: litter.append(None))
    if not members:
        raise Unreadable("empty")
    inside = f"{entry.folder}/{entry.name}".lstrip("/")
    parts = [
        member._replace(
            path=f"{entry.path}/{member.path}",
            folder=f"{inside}/{member.folder}".rstrip("/"),
            depth=entry.depth + 1,
        )
        for member in members
    ]
    return Outcome(None, parts, len(litter))


def _parts(entry: Entry, parsed: Parsed, modified: str, scratch: str) -> list[Entry]:
    """Attachments lie beside their mail; a mailbox or an address book becomes a folder."""
    if not parsed.parts:
        return []
    if not has_room(os.path.dirname(scratch), entry.size):
        raise Unreadable("no_room")
    folder = f"{entry.folder}/{entry.name}".lstrip("/") if parsed.only_parts else entry.folder
    allowance = entry.allowance or expansion_allowance(entry.size)
    claim = claims_in_memory()
    entries: list[Entry] = []
    # Splitting a large mailbox takes long, but no longer than its size explains.
    with off_the_clock(DEFAULT_LIMITS.seconds + entry.size / MB):
        for index, part in enumerate(parsed.parts):
            name = one_line(part.name).replace("/", "_").replace("\\", "_")[-200:] or "_"
            location = f"{scratch}-{index}"
            try:
                Path(location).write_bytes(part.data)
            except OSError as error:
                if not is_disk_full(error):
                    raise
                # The other files need the room.
                for written in (location, *(each.location for each in entries)):
                    Path(written).unlink(missing_ok=True)
                raise Unreadable("no_room") from error
            entries.append(
                Entry(
                    f"{entry.path}/{unique(part.key or name, claim)}",
                    folder,
                    name,
                    location,
                    len(part.data),
                    "",
                    modified,
                    depth=entry.depth + 1,
                    allowance=max(1, allowance * len(part.data) // entry.size),
                )
            )
    return entries
