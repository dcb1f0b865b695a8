"""What a fetched page says, without its menus and footers."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from lxml import etree

from topictree_site.readers.decoding import decode
from topictree_site.readers.fields import split_tags
from topictree_site.readers.problems import Unreadable

KEPT_CHARACTERS = 50_000
_CHUNK_BYTES = 16_384
_DEEPEST = 300
_MOST_KEYWORDS = 20
_METADATA_CHARACTERS = 500
_FURNITURE = (
    "title",
    "script",
    "style",
    "noscript",
    "template",
    "svg",
    "nav",
    "header",
    "footer",
    "aside",
    "select",
    "button",
)
_BLOCKS = ("p", "div", "br", "li", "tr", "td", "th", "h1", "h2", "h3", "h4", "h5", "h6", "pre", "dt", "dd", "section")


class PageText(NamedTuple):
    text: str = ""
    description: str = ""
    keywords: Sequence[str] = ()


def plain(text: object, longest: int) -> str:
    """Remote text on one line, without the characters that a database or a page cannot hold."""
    if not isinstance(text, str):
        return ""
    line = " ".join(text[: 2 * longest].split())[:longest]
    return line if line.isprintable() else "".join(c for c in line if c.isprintable() or c in "\u200c\u200d")


def read_page(body: bytes, *, is_html: bool) -> PageText:
    try:
        source = decode(body)
    except Unreadable:
        return PageText()
    if not is_html:
        return PageText(_paragraphs(source.splitlines()))
    # Building a tree takes quadratic time on some markup; listening to the parser does not.
    page = _Listener()
    parser = etree.HTMLParser(target=page, encoding="utf-8")
    markup = source.encode() or b" "
    for start in range(0, len(markup), _CHUNK_BYTES):
        parser.feed(markup[start : start + _CHUNK_BYTES])
        if page.depth > _DEEPEST:  # every stray end tag would cost a walk through all that are open
            break
    else:
        parser.close()
    description = plain(page.meta.get("description") or page.meta.get("og:description"), _METADATA_CHARACTERS)
    keywords = split_tags(plain(page.meta.get("keywords"), _METADATA_CHARACTERS))[:_MOST_KEYWORDS]
    text = _paragraphs("".join(page.main).split("\n")) or _paragraphs("".join(page.rest).split("\n"))
    return PageText(text or description, description, keywords)


class _Listener:
    """Collects the text inside and outside <main>, a line a block."""

    def __init__(self) -> None:
        self.meta: dict[str, str] = {}
        self.main: list[str] = []
        self.rest: list[str] = []
        self.depth = self._in_main = self._in_furniture = 0

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        if tag == "meta":
            name = attributes.get("name") or attributes.get("property") or ""
            self.meta[name.lower()] = attributes.get("content", "")
        self._cross(tag, 1)

    def end(self, tag: str) -> None:
        self._cross(tag, -1)

    def data(self, text: str) -> None:
        if not self._in_furniture:
            (self.main if self._in_main else self.rest).append(text.replace("\n", " "))

    def close(self) -> None:
        """The parser insists on it."""

    def _cross(self, tag: str, step: int) -> None:
        self.depth += step
        self._in_main += step * (tag == "main")
        self._in_furniture += step * (tag in _FURNITURE)
        if tag in _BLOCKS:
            (self.main if self._in_main else self.rest).append("\n")


def _paragraphs(lines: list[str]) -> str:
    return "\n".join(filter(None, (plain(line, KEPT_CHARACTERS) for line in lines)))[:KEPT_CHARACTERS]
