"""Bytes of unknown encoding, as text."""

import chardet

from .problems import Unreadable


def decode(data: bytes) -> str:
    encoding = chardet.detect(data, max_bytes=len(data) or 1, prefer_superset=True)["encoding"]
    if encoding is None:
        raise Unreadable("unknown_type")
    return data.decode(encoding, errors="replace")
