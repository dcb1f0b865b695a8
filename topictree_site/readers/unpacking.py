"""Take files out of a ZIP file."""

import copy
import os
import shutil
import struct
from collections.abc import Iterable
from functools import lru_cache
from typing import IO
from zipfile import ZipFile, ZipInfo

from .entries import ENCRYPTED, Entry, member_stamp
from .limits import MB, NESTING, has_room
from .problems import Unreadable, raise_if_disk_full

_LOCAL_HEADER = struct.Struct("<26xHH")  # it ends with the lengths of the name and of the extra field
_HAS_DESCRIPTOR = 0x8

_open_archive = lru_cache(maxsize=NESTING)(ZipFile)


class LeftPacked(Unreadable):
    """The file cannot be unpacked. The target is a ZIP file that holds its packed bytes alone."""


def unpack(entry: Entry, target: str) -> None:
    try:
        archive = _open_archive(entry.location)
        member = archive.infolist()[entry.member]
    except Exception as error:  # It could be opened when it was listed.
        raise Unreadable("in_use") from error
    if member_stamp(member) != entry.stamp:
        raise Unreadable("in_use")
    if not has_room(os.path.dirname(target), entry.size):
        raise Unreadable("no_room")
    # The name appears only once the file is whole, so that half of one is never stored.
    draft = f"{target}.part"
    try:
        with archive.open(member) as packed, open(draft, "wb") as file:
            shutil.copyfileobj(packed, file)
    except Exception as error:  # Each method of packing has its own ways to fail.
        raise_if_disk_full(error)
        _keep_packed(entry, member, draft)
        os.rename(draft, target)
        if member.flag_bits & ENCRYPTED:
            raise LeftPacked("password") from error
        raise LeftPacked("left_packed", str(error)) from error
    os.rename(draft, target)


def _keep_packed(entry: Entry, member: ZipInfo, target: str) -> None:
    """For a password, a repair tool or a program that knows the method."""
    alone = copy.copy(member)
    alone.filename = entry.name
    with open(entry.location, "rb") as source, open(target, "wb") as file:
        copy_packed(source, [alone], file)


def copy_packed(source: IO[bytes], members: Iterable[ZipInfo], target: IO[bytes]) -> None:
    """Writes a ZIP file of these members of another, without unpacking them."""
    copies = list(map(copy.copy, members))
    for member in copies:
        source.seek(max(member.header_offset, 0))
        header = source.read(_LOCAL_HEADER.size).ljust(_LOCAL_HEADER.size, b"\0")
        source.seek(sum(_LOCAL_HEADER.unpack(header)), os.SEEK_CUR)
        member.header_offset, member.extra = target.tell(), member.extra * bool(member.flag_bits & ENCRYPTED)
        target.write(member.FileHeader())
        remaining = member.compress_size
        while remaining and (data := source.read(min(remaining, MB))):
            remaining -= target.write(data)
        if member.flag_bits & _HAS_DESCRIPTOR:
            layout = "<4sLQQ" if max(member.compress_size, member.file_size) >= 2**31 else "<4sLLL"
            target.write(struct.pack(layout, b"PK\x07\x08", member.CRC, member.compress_size, member.file_size))
    with ZipFile(target, "w") as directory:
        directory.filelist += copies
