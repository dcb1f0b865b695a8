"""Bytes as text."""

import codecs

import webencodings

from .problems import Unreadable

# What office programs write. Among all that chardet knows, a rare one often wins by chance on a short text.
_IN_USE = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *(f"cp{page}" for page in (850, 866, 874, 932, 949, *range(1250, 1259))),
    *(f"iso8859-{part}" for part in (1, 2, 5, 7, 15)),
    *("mac-roman", "koi8-r", "koi8-u", "gb18030", "big5hkscs", "euc_jis_2004", "iso2022_jp_2"),
)


def decode(data: bytes, declared: str = "") -> str:
    """In the encoding that the file declares, or else in the likeliest."""
    encoding = codec_named(declared)
    if not encoding:
        import chardet  # slow to load, and most files say what they are

        found = chardet.detect(data, max_bytes=len(data) or 1, prefer_superset=True, include_encodings=_IN_USE)
        encoding = found["encoding"] or ""
    if not encoding:
        raise Unreadable("unknown_type")
    return data.decode(encoding, errors="replace")


def codec_named(label: str) -> str:
    """As browsers read labels: "iso-8859-1" stands for Windows-1252, "gb2312" for GBK. Empty if it says nothing."""
    if label.lower() in ("", "ascii", "us-ascii", "utf-16"):  # the last leaves the byte order open
        return ""
    known = webencodings.lookup(label)
    try:
        # Browsers refuse a few encodings that mail uses.
        codec = codecs.lookup(known.codec_info.name if known and known.name != "replacement" else label)
        b"a".decode(codec.name, errors="replace")  # not every codec is one for text
    except (LookupError, ValueError):
        return ""
    return codec.name
