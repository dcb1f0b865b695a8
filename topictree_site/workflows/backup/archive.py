"""The archive, a plain tar file that is written and read from front to back.

    topictree-backup.json.gz     the manifest
    tables/TABLE/N.jsonl.gz      rows, a few megabytes to a part; see `tables`
    files/NAME                   each stored file, under its name in the storage
    checksum                     the SHA-256 over the names and hashes of all before it

Every later release has to read this. A change that an earlier one could misread raises FORMAT.
"""

import errno
import gzip
import hashlib
import lzma
import os
import re
import tarfile
import tempfile
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from io import BytesIO
from pathlib import Path
from typing import IO, NamedTuple

import orjson
from django.conf import settings
from django.utils.translation import gettext as _
from pydantic import BaseModel, Field

from topictree_site.library.errors import Refused
from topictree_site.library.originals import LARGEST_IN_MEMORY
from topictree_site.release import RELEASE

FORMAT = 1
TABLES, FILES = "tables", "files"

_MANIFEST, _CHECKSUM = "topictree-backup.json.gz", "checksum"
_MEMBER = re.compile(rf"{TABLES}/\w+/\d+\.jsonl\.gz|{FILES}(/\w[\w.-]*)+", re.ASCII)
_LARGEST_MANIFEST = 2**22
_CHUNK = 2**18
_UNREADABLE = (tarfile.TarError, EOFError, zlib.error, lzma.LZMAError, gzip.BadGzipFile, ValueError)


class Manifest(BaseModel):
    format: int = FORMAT
    release: str = Field(default=RELEASE, pattern=r"^\d+\.\d+\.\d+")
    made_at: datetime
    migrations: list[tuple[str, str]]  # that the database had had, which say what its tables were like
    columns: dict[str, list[str]]  # by table
    counters: dict[str, int]
    secret_key: str = Field(repr=False)  # blank if it came from the environment
    secret_key_digest: str


class Member(NamedTuple):
    kind: str  # TABLES or FILES
    name: str  # of the table, or in the storage
    digest: str
    content: IO[bytes]  # to be closed by whoever takes it


class Writer:
    """Not a `TarFile`, which would keep every header in memory."""

    def __init__(self, output: IO[bytes]) -> None:
        self._output = output
        self._checksum = hashlib.sha256()
        self._parts = 0

    def add_manifest(self, manifest: Manifest) -> None:
        self._add_compressed(_MANIFEST, manifest.model_dump_json(indent=1).encode())

    def add_rows(self, table: str, lines: bytes) -> None:
        self._parts += 1
        self._add_compressed(f"{TABLES}/{table}/{self._parts}.jsonl.gz", lines)

    def add_file(self, name: str, content: IO[bytes], size: int) -> str:
        """Returns the digest of what was written."""
        return self._add(f"{FILES}/{name}", content, size)

    def finish(self) -> None:
        checksum = self._checksum.hexdigest().encode()
        self._add(_CHECKSUM, BytesIO(checksum), len(checksum))
        self._output.write(bytes(tarfile.RECORDSIZE))  # the end of a tar file

    def _add_compressed(self, name: str, content: bytes) -> None:
        packed = gzip.compress(content, compresslevel=1)
        self._add(name, BytesIO(packed), len(packed))

    def _add(self, name: str, content: IO[bytes], size: int) -> str:
        header = tarfile.TarInfo(name)
        header.size, header.mode, header.mtime = size, 0o600, int(time.time())
        self._output.write(header.tobuf(tarfile.GNU_FORMAT))
        digest = _copy(content, size, self._output)
        self._output.write(bytes(-size % tarfile.BLOCKSIZE))
        self._checksum.update(_entry(name, digest))
        return digest


def is_backup(path: Path) -> bool:
    """By its first bytes alone."""
    with path.open("rb") as file:
        return file.read(len(_MANIFEST)) == _MANIFEST.encode()


def read_manifest(path: Path) -> Manifest:
    with _opened(path) as (tar, _file):
        header = tar.next()
        if not (header and header.name == _MANIFEST and header.isfile()):
            raise _not_a_backup(path)
        with gzip.open(_content(tar, header)) as text:
            fields = orjson.loads(text.read(_LARGEST_MANIFEST))
        if isinstance(fields, dict) and isinstance(fields.get("format"), int) and fields["format"] > FORMAT:
            raise too_new(path, str(fields.get("release")))
        return Manifest.model_validate(fields)


def read_members(
    path: Path, advance: Callable[[float], None], wanted: Callable[[str, str], bool] = lambda kind, name: True
) -> Iterator[Member]:
    """Raises Refused at the end, if not before, when the archive is not as it was written."""
    checksum = hashlib.sha256()
    with _opened(path) as (tar, file):
        total = path.stat().st_size
        while header := tar.next():
            tar.members.clear()  # type: ignore[attr-defined]  # it would remember a million
            advance(file.tell() / total)
            if header.name == _CHECKSUM:
                if _content(tar, header).read(100) == checksum.hexdigest().encode():
                    return
                break
            if header.name != _MANIFEST and not _MEMBER.fullmatch(header.name):
                break
            kind, _slash, name = header.name.partition("/")
            name = name.partition("/")[0] if kind == TABLES else name
            copy = _scratch_file() if name and wanted(kind, name) else None
            digest = _copy(_content(tar, header), header.size, copy)
            checksum.update(_entry(header.name, digest))
            if copy:
                copy.seek(0)
                yield Member(kind, name, digest, copy)
    raise damaged(path)


def damaged(path: Path) -> Refused:
    message = _("%(path)s is damaged or cut short. Copy it again from where it was made, or use another backup.")
    return Refused(message % {"path": path})


def too_new(path: Path, release: str) -> Refused:
    message = _("%(path)s was made by a newer Topictree (%(release)s) than this one (%(own)s). Upgrade first.")
    return Refused(message % {"path": path, "release": release, "own": RELEASE})


def _not_a_backup(path: Path) -> Refused:
    return Refused(_("%(path)s is not a Topictree backup, or its beginning is damaged.") % {"path": path})


@contextmanager
def _opened(path: Path) -> Iterator[tuple[tarfile.TarFile, IO[bytes]]]:
    """Also an archive that was compressed afterwards, with gzip, bzip2 or xz."""
    if path.exists() and not path.is_file():
        raise Refused(_("%(path)s is not a file.") % {"path": path})
    with path.open("rb") as file:
        try:
            tar = tarfile.open(fileobj=file)  # noqa: SIM115
        except _UNREADABLE as error:
            raise (damaged if is_backup(path) else _not_a_backup)(path) from error
        try:
            with tar:
                yield tar, file
        except Refused:
            raise
        except _UNREADABLE as error:
            raise damaged(path) from error
        except OSError as error:
            if error.errno is None:  # from bzip2
                raise damaged(path) from error
            raise


def _content(tar: tarfile.TarFile, header: tarfile.TarInfo) -> IO[bytes]:
    content = tar.extractfile(header) if header.type == tarfile.REGTYPE and header.size >= 0 else None
    if content is None:
        raise tarfile.ReadError(header.name)
    return content


def _scratch_file() -> IO[bytes]:
    return tempfile.SpooledTemporaryFile(LARGEST_IN_MEMORY, dir=str(settings.DATA_DIR))


def _entry(name: str, digest: str) -> bytes:
    return f"{digest}  {name}\n".encode()


def _copy(source: IO[bytes], size: int, target: IO[bytes] | None) -> str:
    """Returns the digest."""
    checksum = hashlib.sha256()
    while size:
        if not (chunk := source.read(min(size, _CHUNK))):
            raise OSError(errno.EIO, os.strerror(errno.EIO), getattr(source, "name", None))
        checksum.update(chunk)
        if target:
            target.write(chunk)
        size -= len(chunk)
    return checksum.hexdigest()
