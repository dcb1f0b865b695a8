"""Tidy the values that people and programs put into titles, names and paths."""

import re
import unicodedata
from collections.abc import Iterable

_CONTROLS = re.compile("[\x00-\x08\x0e-\x1f\x7f\xad\ud800-\udfff\ufeff\ufffe\uffff]")
_PLAIN_ASCII = bytes([*b"\t\n", *range(32, 127)])
_COLOUR_CODES = re.compile(r"\x1b\[[\d;]*m")
_LINE_ENDS = re.compile("\r\n?|[\x0b\x0c\x85\u2028\u2029]")
_BLANK_LINES = re.compile(r"\n\n\n+")
_LIGATURES = re.compile("[\ufb00-\ufb06]")
_NAME_SEPARATORS = re.compile(r";#?|[|\n；]")
_TAG_SEPARATORS = re.compile("[,，、]")


def _printable(text: str) -> str:
    return _CONTROLS.sub("", _COLOUR_CODES.sub("", text))


def plain_characters(text: str) -> str:
    """With one kind of line end and of space, and nothing that a database would refuse."""
    if "\r" in text:
        text = text.replace("\r\n", "\n")
    text = text.replace("\xa0", " ")
    return text if _unusual_characters(text).isprintable() else _printable(_LINE_ENDS.sub("\n", text))


def _unusual_characters(text: str) -> str:
    """All but plain ASCII. Most texts have few, and dropping the rest as bytes is far quicker than any pattern."""
    return text.encode(errors="surrogatepass").translate(None, _PLAIN_ASCII).decode(errors="surrogatepass")


def one_line(value: str) -> str:
    """Composed Unicode on one line, with single spaces."""
    if value.isascii() and value.isprintable() and "  " not in value:
        return value.strip()
    return " ".join(unicodedata.normalize("NFC", _printable(value)).split())


def clean_text(text: str) -> str:
    """Composed Unicode in plain characters, without stray white space."""
    lines = map(str.rstrip, plain_characters(text).split("\n"))
    text = _BLANK_LINES.sub("\n\n", "\n".join(lines)).strip()
    if text.isascii():
        return text
    if _LIGATURES.search(_unusual_characters(text)):
        text = _LIGATURES.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
    return unicodedata.normalize("NFC", text)


def distinct(names: Iterable[str]) -> list[str]:
    return [name for name in dict.fromkeys(map(one_line, names)) if name]


def split_authors(value: str) -> list[str]:
    """Split "Ada Park, Bo Li" and "Park, Ada; Li, Bo", but leave "Park, Ada M." whole."""
    names = _NAME_SEPARATORS.split(value)
    if len(names) == 1:
        pieces = distinct(value.split(","))
        if all(" " in piece or "@" in piece for piece in pieces):
            names = pieces
    return distinct(names)


def split_tags(value: str) -> list[str]:
    tags = _NAME_SEPARATORS.split(value)
    return distinct(tags if len(tags) > 1 else _TAG_SEPARATORS.split(value))


def clean_path(path: str) -> str:
    """Names joined by "/", which can never point above the top."""
    names = map(one_line, path.replace("\\", "/").split("/"))
    return "/".join([name for name in names if name not in ("", ".", "..")])


def numbered(name: str, number: int) -> str:
    """The name for the second, third, ... thing that claims the same one."""
    return name if number == 1 else f"{name} ({number})"
