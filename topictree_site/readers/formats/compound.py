"""Microsoft's compound files: DOC, PPT, XLS, Outlook messages, and anything Office encrypted."""

from pathlib import Path

from olefile import OleFileIO

from ..dates import stored_date
from ..decoding import codec_named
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
_SUMMARY = "\x05SummaryInformation"
_CODE_PAGE, _TITLE, _AUTHOR, _KEYWORDS, _CREATED, _SAVED = 1, 2, 4, 5, 12, 13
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
        # Not `get_metadata`, which also reads a second stream, and on a damaged one never ends.
        stored = file.getproperties(_SUMMARY, convert_time=True) if file.exists(_SUMMARY) else {}

    def text(key: int) -> str:
        value = stored.get(key)
        if not isinstance(value, bytes):
            # Some writers overstate its length.
            return value.partition("\0")[0] if isinstance(value, str) else ""
        page = (stored.get(_CODE_PAGE) or 1252) & 0xFFFF
        return value.decode(codec_named(_CODE_PAGES.get(page, f"cp{page}")) or "cp1252", errors="replace")

    parsed = Parsed(
        title=text(_TITLE),
        authors=split_authors(text(_AUTHOR)),
        tags=split_tags(text(_KEYWORDS)),
        modified=stored_date(stored.get(_SAVED)) or stored.get(_CREATED),
    )
    try:
        read_body(parsed, path.read_bytes(), kind)
    except Exception as error:
        if not any(word in str(error).lower() for word in ("encrypt", "password")):
            raise
        parsed.problem = "password"
    return parsed
