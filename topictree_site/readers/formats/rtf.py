"""Rich Text Format."""

import re
from pathlib import Path

from striprtf.striprtf import rtf_to_text

from ..fields import split_authors, split_tags
from ..parsed import Parsed

_CODE_PAGE = re.compile(r"\\ansicpg(\d+)")
_REVISED = re.compile(r"\\(?:revtim|creatim)\s*\\yr(\d+)\s*\\mo(\d+)\s*\\dy(\d+)")
# Pictures and embedded objects are most of a large file, and hold no text.
_HEX_DATA = re.compile(r"(?:[0-9a-fA-F]{60,}+\s*+){2,}+")


def read(path: Path) -> Parsed:
    source = _HEX_DATA.sub("", path.read_bytes().decode("latin-1"))
    # Some writers leave bytes unescaped; as escapes they are read in the file's code page.
    source = re.sub("[\x80-\xff]", lambda match: f"\\'{ord(match[0]):02x}", source)
    page = _CODE_PAGE.search(source, 0, 1000)
    encoding = f"cp{page[1]}" if page and page[1] not in ("0", "10000") else "cp1252"

    def text(rtf: str) -> str:
        halves = rtf_to_text(rtf, encoding, errors="replace")
        return halves.encode("utf-16", "surrogatepass").decode("utf-16", "replace")

    def stored(name: str) -> str:
        group = re.search(rf"\{{\\{name}\b ?((?:\\.|[^\\{{}}])*+)\}}", source)
        return text(f"{{\\rtf1 {group[1]}}}") if group else ""

    dates = [f"{int(y):04}-{int(m):02}-{int(d):02}" for y, m, d in _REVISED.findall(source)]
    return Parsed(
        text(source),
        stored("title"),
        authors=split_authors(stored("author")),
        tags=split_tags(stored("keywords")),
        modified=max(dates, default=""),
    )
