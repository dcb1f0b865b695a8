"""What a fetched page says, without its menus and footers."""

from collections.abc import Sequence
from typing import NamedTuple

from lxml import etree

from topictree_site.readers.decoding import decode
from topictree_site.readers.fields import split_tags
from topictree_site.readers.problems import Unreadable

KEPT_CHARACTERS = 50_000
_MOST_KEYWORDS = 20
_METADATA_CHARACTERS = 500
_FURNITURE = ("script", "style", "noscript", "template", "svg", "nav", "header", "footer", "aside", "select", "button")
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
    # Unlike a browser's parser, libxml2 limits nesting, so no page can take it long.
    page = etree.fromstring(source.encode(), etree.HTMLParser(encoding="utf-8", remove_comments=True))
    if page is None:
        return PageText()
    meta = {(tag.get("name") or tag.get("property") or "").lower(): tag.get("content") for tag in page.iter("meta")}
    description = plain(meta.get("description") or meta.get("og:description"), _METADATA_CHARACTERS)
    keywords = split_tags(plain(meta.get("keywords"), _METADATA_CHARACTERS))[:_MOST_KEYWORDS]
    etree.strip_elements(page, "title", *_FURNITURE, with_tail=False)
    main = next(page.iter("main"), page)
    return PageText(_paragraphs(_blocks(main)) or description, description, keywords)


def _blocks(root: etree._Element) -> list[str]:
    blocks: list[list[str]] = [[]]
    for event, element in etree.iterwalk(root, events=("start", "end")):
        if element.tag in _BLOCKS:
            blocks.append([])
        if event == "start" or element is not root:
            blocks[-1].append((element.text if event == "start" else element.tail) or "")
    return ["".join(block) for block in blocks]


def _paragraphs(lines: list[str]) -> str:
    return "\n".join(filter(None, (plain(line, KEPT_CHARACTERS) for line in lines)))[:KEPT_CHARACTERS]
