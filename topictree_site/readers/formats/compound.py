"""Microsoft's compound files: DOC, PPT, XLS, Outlook messages, and anything Office encrypted."""

import codecs
from pathlib import Path

from olefile import OleFileIO

from ..fields import split_authors, split_tags
from ..parsed import Parsed
from ..problems import Unreadable
from .office import read_body

_MAIN_STREAMS = {
    "WordDocument": "doc",
    "PowerPoint Document": "ppt",
    "Workbook": "xls",
    "Book": "xls",
}
_CODE_PAGES = {1200: "utf-16-le", 10000: "mac-roman"}


def read(path: Path) -> Parsed:
    with OleFileIO(str(path)) as file:
        if file.exists("EncryptedPackage"):
            raise Unreadable("password")
        if file.exists("__properties_version1.0"):
            from . import outlook

            return outlook.read_file(file)
        kind = next((kind for name, kind in _MAIN_STREAMS.items() if file.exists(name)), None)
        if kind is None:
            raise Unreadable("unknown_type")
        stored = file.get_metadata()

    def text(value: object) -> str:
        if not isinstance(value, bytes):
            return value if isinstance(value, str) else ""
        page = (stored.codepage or 1252) & 0xFFFF
        try:
            encoding = codecs.lookup(_CODE_PAGES.get(page, f"cp{page}")).name
        except LookupError:
            encoding = "cp1252"
        return value.decode(encoding, errors="replace")

    parsed = Parsed(
        title=text(stored.title),
        authors=split_authors(text(stored.author)),
        tags=split_tags(text(stored.keywords)),
        modified=stored.last_saved_time or stored.create_time,
    )
    try:
        read_body(parsed, path, kind)
    except Exception as error:
        if not any(word in str(error).lower() for word in ("encrypt", "password")):
            raise
        parsed.problem = "password"
    return parsed
