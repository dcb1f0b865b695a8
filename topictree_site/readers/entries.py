"""List the files of a folder or a ZIP file, without opening them."""

import os
import re
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from .fields import clean_path, one_line
from .limits import expansion_allowance
from .problems import OnProblem, Problem, SourceError, Unreadable, gettext_noop
from .sources import claims_in_memory, unique

_LITTER = re.compile(
    r"(?:eh)?thumbs\.db|desktop\.ini|\.ds_store|__macosx|\.git|\.svn|\.hg|\$recycle\.bin|#recycle"
    r"|system volume information|\.trash(?:es|-\d+)?|\.spotlight-v100|\.fseventsd|\.temporaryitems"
    r"|@eadir|\.snapshots?|__pycache__|\.localized|icon\r|~\$.*|\._.*|\.~lock\..*#|~.*\.tmp",
    re.IGNORECASE,
)
ENCRYPTED, _UTF8_NAMES = 0x1, 0x800
_UNICODE_PATH = 0x7075
# Every member costs a document, however small it is.
_LEAST_MEMBER_COST = 16 * 1024
_ARCHIVE_NAME_ENCODINGS = ("utf-8", "cp437", "cp850", "cp852", "cp866", "cp932", "gb18030", "cp949")


class Entry(NamedTuple):
    """A file to be read, on disk or inside another."""

    path: str  # inside the source; the document's id
    folder: str
    name: str
    location: str  # on disk: the file, or the ZIP file that holds it
    size: int
    stamp: str  # changes when the file does
    modified: float | str  # Unix time or ISO text, for files that store no date
    member: int = -1  # its place in the ZIP file
    depth: int = 0
    allowance: int = 0  # bytes that it may unpack to; 0 leaves that to its size


def is_litter(name: str) -> bool:
    return _LITTER.fullmatch(name) is not None


def list_entries(
    source: Path,
    on_problem: OnProblem,
    on_litter: Callable[[], None] = lambda: None,
    leave_out: Collection[str] = (),
) -> Iterator[Entry]:
    if source.is_dir():
        yield from _walk(os.path.realpath(source), on_problem, on_litter, leave_out)
    elif source.suffix.lower() == ".zip":
        try:
            allowance = expansion_allowance(source.stat().st_size)
            yield from list_members(str(source.absolute()), allowance, on_litter)
        except Unreadable as error:
            raise SourceError.about(source.name, error.cause) from error
    elif source.is_file():
        yield file_entry(source)
    else:
        raise SourceError(gettext_noop("%(path)s is not a file or folder."), path=str(source))


def file_entry(path: Path) -> Entry:
    name = _shown(path.name)
    return _entry(name, "", name, os.path.realpath(path), path.stat())


def _entry(path: str, folder: str, name: str, location: str, status: os.stat_result) -> Entry:
    stamp = f"{status.st_size}:{status.st_mtime_ns}"
    return Entry(path, folder, name, location, status.st_size, stamp, status.st_mtime)


def _shown(name: str) -> str:
    """A name from the file system as text, the same whichever system wrote it."""
    if not name.isascii() and re.search("[\udc80-\udcff]", name):
        (name,) = _decoded([os.fsencode(name)], ("utf-8", "cp1252"))
    # Its spaces stay as they are, or its path would not lead to it.
    return unicodedata.normalize("NFC", name) if name.isprintable() and name.strip() else one_line(name) or "_"


def _walk(
    top: str, on_problem: OnProblem, on_litter: Callable[[], None], leave_out: Collection[str]
) -> Iterator[Entry]:
    waiting = [(top, "")]
    while waiting:
        directory, folder = waiting.pop()
        try:
            names = sorted(os.listdir(directory))
        except OSError as error:
            on_problem(Problem(folder, "inaccessible", error.strerror or ""))
            continue
        claim = claims_in_memory()
        for raw_name in names:
            location = f"{directory}/{raw_name}"
            if is_litter(raw_name) or location in leave_out:
                on_litter()
                continue
            name = _shown(raw_name)
            path = f"{folder}/{unique(name, claim)}" if folder else unique(name, claim)
            try:
                status = os.lstat(location)
            except OSError as error:
                on_problem(Problem(path, "inaccessible", error.strerror or ""))
                continue
            if stat.S_ISREG(status.st_mode):
                yield _entry(path, folder, name, location, status)
            elif stat.S_ISDIR(status.st_mode):
                waiting.append((location, path))
            elif Path(os.path.realpath(location)).is_relative_to(top):
                # A device, or a link to something that is read under its own name.
                on_litter()
            else:
                on_problem(Problem(path, "link"))


def list_members(location: str, allowance: int, on_litter: Callable[[], None]) -> list[Entry]:
    """The files of a ZIP file. Their names are never used as paths on disk."""
    try:
        with zipfile.ZipFile(location) as archive:
            members = archive.infolist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError) as error:
        raise Unreadable("damaged", str(error)) from error
    filled = [member for member in members if member.file_size]
    if filled and all(member.flag_bits & ENCRYPTED for member in filled):
        raise Unreadable("password")
    cost = sum(map(_cost, members))
    if cost > allowance:
        raise Unreadable("expands")
    claim = claims_in_memory()
    entries = []
    for index, (member, raw_path) in enumerate(zip(members, _member_names(members), strict=True)):
        if raw_path.endswith(("/", "\\")):
            continue
        path = clean_path(re.sub(r"^[A-Za-z]:(?=[\\/])", "", raw_path)) or "_"
        if any(map(is_litter, path.split("/"))) or stat.S_ISLNK(member.external_attr >> 16):
            on_litter()
            continue
        folder, _, name = path.rpartition("/")
        # Sharing out what is left keeps all depths together within the allowance.
        share = (allowance - cost) * _cost(member) // cost
        entries.append(
            Entry(
                unique(path, claim),
                folder,
                name,
                location,
                member.file_size,
                member_stamp(member),
                "{:04}-{:02}-{:02}T{:02}:{:02}:{:02}".format(*member.date_time),
                member=index,
                allowance=max(1, share),
            )
        )
    return entries


def member_stamp(member: zipfile.ZipInfo) -> str:
    return f"{member.file_size}:{member.CRC:x}"


def _cost(member: zipfile.ZipInfo) -> int:
    return max(member.file_size, member.compress_size, _LEAST_MEMBER_COST)


def _member_names(members: list[zipfile.ZipInfo]) -> list[str]:
    """Windows writes names in its DOS code page, and macOS in UTF-8, without saying so."""
    names = [member.filename for member in members]
    unmarked = {}
    for index, member in enumerate(members):
        if member.flag_bits & _UTF8_NAMES or member.orig_filename.isascii():
            continue
        raw = member.orig_filename.encode("cp437")
        if name := _unicode_path(member.extra, raw):
            names[index] = name
        else:
            unmarked[index] = raw
    if unmarked:
        decoded = _decoded(unmarked.values(), _ARCHIVE_NAME_ENCODINGS)
        for index, name in zip(unmarked, decoded, strict=True):
            names[index] = name
    return names


def _decoded(names: Collection[bytes], encodings: tuple[str, ...]) -> list[str]:
    import chardet

    found = chardet.detect(b"\n".join(names), include_encodings=encodings, no_match_encoding=None)
    return [name.decode(found["encoding"] or encodings[1], errors="replace") for name in names]


def _unicode_path(extra: bytes, raw_name: bytes) -> str:
    """The name in the Info-ZIP Unicode Path field, which zipfile reads only from Python 3.12."""
    while len(extra) >= 4:
        kind, length = (int.from_bytes(extra[at : at + 2], "little") for at in (0, 2))
        if kind == _UNICODE_PATH and extra[5:9] == zlib.crc32(raw_name).to_bytes(4, "little"):
            return extra[9 : 4 + length].decode(errors="replace")
        extra = extra[4 + length :]
    return ""
