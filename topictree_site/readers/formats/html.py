"""Web pages, and the HTML inside mails, books and Markdown."""

import re
from collections.abc import Iterator
from pathlib import Path

from selectolax.lexbor import LexborHTMLParser

from ..decoding import decode
from ..fields import split_authors, split_tags
from ..parsed import Parsed

_UNSEEN = ["script", "style", "noscript", "template", "nav", "title"]
_BLOCKS = (
    "p,div,br,li,tr,h1,h2,h3,h4,h5,h6,pre,blockquote,dt,dd,section,article,header,footer,"
    "table,ul,ol,figcaption,address,hr,option,text"
)
_BREAK = "\u2029"
_BREAKS = re.compile(f" ?{_BREAK}[ {_BREAK}]*")
_SPACES = re.compile(r"[ \t\r\n]+")
# Read as HTML, an XHTML <title/> would never end and swallow the page.
_SELF_CLOSED = re.compile(r"<(?:title|script|style|textarea|iframe)\b[^<>]*/>")


def read(path: Path) -> Parsed:
    return parse(decode(path.read_bytes()))


def parse(markup: str) -> Parsed:
    page = LexborHTMLParser(_SELF_CLOSED.sub("", markup))
    meta = {
        (node.attributes.get("name") or node.attributes.get("property") or "").lower(): value
        for node in page.css("meta")
        if (value := node.attributes.get("content"))
    }

    def stored(*names: str) -> str:
        return next((meta[name] for name in names if name in meta), "")

    title_node = page.css_first("title")
    title = title_node.text() if title_node else stored("og:title", "dc.title")
    page.strip_tags(_UNSEEN)
    heading_node = page.css_first("h1, h2, h3")
    heading = heading_node.text() if heading_node else ""
    return Parsed(
        _text(page) or stored("description"),
        title,
        heading,
        split_authors(stored("author", "dc.creator", "dcterms.creator")),
        split_tags(stored("keywords", "dc.subject")),
        stored("article:modified_time", "dcterms.modified", "last-modified", "date", "dc.date"),
    )


def table_rows(path: Path) -> Iterator[list[str]]:
    """The cells of each row. A table inside a cell is that cell's text."""
    page = LexborHTMLParser(decode(path.read_bytes()))
    inner = {row.mem_id for row in page.css("tr tr")}
    for row in page.css("tr"):
        if row.mem_id not in inner:
            yield [_text(LexborHTMLParser(cell.inner_html or "")) for cell in row.iter() if cell.tag in ("td", "th")]


def _text(page: LexborHTMLParser) -> str:
    """The words as a browser lays them out: blocks on their own lines, inline tags unseen."""
    for node in page.css("pre"):
        node.replace_with(_BREAK + node.text().replace("\n", _BREAK) + _BREAK)
    for node in page.css(_BLOCKS):
        node.insert_before(_BREAK)
        node.insert_after(_BREAK)
    for node in page.css("td,th"):
        node.insert_after(" ")
    text = page.body.text() if page.body else ""
    return _BREAKS.sub("\n", _SPACES.sub(" ", text)).strip()
