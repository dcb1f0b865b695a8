"""Read one file into a record, and find the files inside it. This runs in a child process."""

import errno
import os
import shutil
import zipfile
from datetime import UTC, datetime
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from .dates import iso, stored_date
from .entries import Entry, list_members
from .fields import clean_text, distinct, one_line
from .identify import ending_of, identify
from .limits import (
    ARCHIVE_BYTES,
    DEFAULT_LIMITS,
    MB,
    NESTING,
    TEXT_CHARACTERS,
    Limits,
    expansion_allowance,
    off_the_clock,
)
from .parsed import Parsed
from .problems import Unreadable
from .record import Record
from .sources import claims_in_memory, unique
from .titles import choose_title, is_nobody

_MOST_NAMES = 200


class Outcome(NamedTuple):
    record: Record | None  # none for a container that was opened
    parts: list[Entry]
    litter: int = 0


def name_only(entry: Entry, original: str = "", cause: str = "", detail: str = "") -> Record:
    """The record of a file of which nothing but the outside is known."""
    modified = entry.modified
    if not isinstance(modified, str):
        modified = iso(datetime.fromtimestamp(min(max(modified, 0), 2**33), UTC))
    return Record(
        entry.path,
        choose_title(Parsed(), entry.name),
        folder=entry.folder,
        modified=stored_date(modified),
        type=ending_of(entry.name),
        filename=entry.name,
        original=original,
        problem=cause,
        detail=one_line(detail)[:200],
    )


def read_entry(entry: Entry, scratch: str, limits: Limits) -> Outcome:
    """Never fails for a fault of the file. What is unpacked gets names that start as `scratch`."""
    original = ""
    try:
        is_container = ending_of(entry.name) in ("zip", "mbox", "mbx")
        if entry.size > (ARCHIVE_BYTES if is_container else limits.file_bytes):
            raise Unreadable("too_large")
        location = _unpack(entry, scratch) if entry.member >= 0 else entry.location
        head = _head(location)
        original = location
        if not head:
            raise Unreadable("empty")
        return _read(entry, location, head, scratch)
    except Unreadable as error:
        cause, detail = error.cause, error.detail
    except MemoryError:
        cause, detail = "memory", ""
    except Exception as error:  # Each parser has its own ways to fail on a bad file.
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise
        cause, detail = "damaged", str(error).replace(original or entry.location, entry.name)
    return Outcome(name_only(entry, original, cause, detail), [])


def _head(location: str) -> bytes:
    try:
        with open(location, "rb") as file:
            return file.read(1024)
    except OSError as error:
        raise Unreadable("inaccessible", error.strerror or "") from error


_open_archive = lru_cache(maxsize=NESTING)(zipfile.ZipFile)


def _unpack(entry: Entry, target: str) -> str:
    archive = _open_archive(entry.location)
    member = archive.infolist()[entry.member]
    # The name appears only once the file is whole, so that half of one is never stored.
    with archive.open(member) as packed, open(f"{target}.part", "wb") as file:
        shutil.copyfileobj(packed, file)
    os.rename(f"{target}.part", target)
    return target


def _read(entry: Entry, location: str, head: bytes, scratch: str) -> Outcome:
    reader, kind = identify(entry.name, head)
    if reader == "archive":
        return _members(entry, location)
    parsed: Parsed = import_module(f"{__package__}.formats.{reader}").read(Path(location))
    record = name_only(entry, location)
    record.type = kind
    record.modified = stored_date(parsed.modified) or record.modified
    if entry.depth < NESTING:
        parts = _parts(entry, parsed, record.modified, scratch)
    else:
        parts = []
        parsed.problem = "nested" if any(parsed.parts) else parsed.problem
    if parsed.only_parts and parts:
        return Outcome(None, parts)
    record.title = choose_title(parsed, entry.name)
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
    folder = f"{entry.folder}/{entry.name}".lstrip("/") if parsed.only_parts else entry.folder
    allowance = entry.allowance or expansion_allowance(entry.size)
    claim = claims_in_memory()
    entries = []
    # Splitting a large mailbox takes long, but no longer than its size explains.
    with off_the_clock(DEFAULT_LIMITS.seconds + entry.size / MB):
        for index, part in enumerate(parsed.parts):
            name = one_line(part.name).replace("/", "_").replace("\\", "_")[-200:] or "_"
            location = f"{scratch}-{index}"
            Path(location).write_bytes(part.data)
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
