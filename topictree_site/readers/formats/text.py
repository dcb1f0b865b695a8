"""Plain text."""

import re
from pathlib import Path

from ..decoding import decode
from ..fields import plain_characters
from ..limits import TEXT_CHARACTERS
from ..parsed import Parsed

# Only an underline marks a heading: the first line of a note is as often "Dear all,".
_UNDERLINED = re.compile(r"\s*(?:[=#*-]{3,}\s*\n)?(.{1,200})\n[=-]{3,}[ \t]*\n")
_WORD = re.compile(r"[^\W\d_]{2}")


def read_text(path: Path) -> str:
    """The beginning of a text file: enough to fill the limit on text in any encoding."""
    with path.open("rb") as file:
        data = file.read(4 * TEXT_CHARACTERS + 8)
        if len(data) > 4 * TEXT_CHARACTERS:
            data += file.readline(TEXT_CHARACTERS)
    return plain_characters(decode(data))


def lines_with_words(text: str) -> str:
    """Each once. Headers, footers and charts repeat themselves, and are full of bare numbers."""
    return "\n".join(dict.fromkeys(filter(_WORD.search, map(str.strip, text.splitlines()))))


def read(path: Path) -> Parsed:
    text = read_text(path)
    heading = _UNDERLINED.match(text[:1000])
    return Parsed(text, heading=heading[1] if heading else "")
