"""DOCX, PPTX and XLSX."""

import re
from html import unescape
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from office_oxide import Document

from ..fields import split_authors, split_tags
from ..limits import MB
from ..parsed import Parsed
from ..problems import Unreadable
from ..titles import is_junk
from ..unpacking import copy_packed
from .package import first, xml_of

# Word derives a style's id from its name in the writer's language.
_HEADING_NAME = r"(?i:title|titel|titre|titolo|t[ií]?tulo|heading|berschrift|kop|rubrik)\d?"
_HEADING_STYLE = re.compile(rf"pStyle [\w:]+=.{_HEADING_NAME}[\"']")
_REST_OF_PARAGRAPH = re.compile(r".*?</(?:\w+:)?p>", re.DOTALL)
_TEXT_OR_GAP = re.compile(r"<(?:\w+:)?(?:t(?: [^>]*)?(?<!/)>([^<]+)|br\b|tab/)")
_OPENING_BYTES = 64 * 1024
_MARKDOWN_HEADING = re.compile(r"\s*#+ (.*)")
_MARKDOWN_MARKS = re.compile(r"\\(.)|\*\*+|</?su[bp]>")
_SLIDE_BREAK = re.compile(r"\n---$", re.MULTILINE)
_MEDIA = re.compile(r"\w+/(?:media|fonts)/")
_KINDS = {"word": "docx", "ppt": "pptx", "xl": "xlsx"}


def read_package(path: Path, package: ZipFile) -> Parsed:
    folders = {name.partition("/")[0] for name in package.namelist()}
    kind = next((kind for folder, kind in _KINDS.items() if folder in folders), None)
    if kind is None:
        raise Unreadable("unknown_type")
    core = xml_of(package, "docProps/core.xml")
    parsed = Parsed(
        title=first(core, "title"),
        authors=split_authors(first(core, "creator")),
        tags=split_tags(first(core, "keywords")),
        modified=first(core, "modified", "created"),
    )
    read_body(parsed, _without_heavy_media(path, package), kind)
    if kind == "docx" and is_junk(parsed.title.strip()):
        parsed.heading = _word_heading(package)
    return parsed


def read_body(parsed: Parsed, data: bytes, kind: Any) -> None:
    with Document.from_bytes(data, kind) as document:
        parsed.content = document.plain_text()
        if kind.startswith("ppt"):
            parsed.content = _SLIDE_BREAK.sub("\n", f"\n{parsed.content}")
        if kind in ("doc", "ppt", "pptx") and is_junk(parsed.title.strip()):
            heading = _MARKDOWN_HEADING.match(document.to_markdown())
            parsed.heading = _MARKDOWN_MARKS.sub(r"\1", heading[1]) if heading else ""


def _without_heavy_media(path: Path, package: ZipFile) -> bytes:
    """The parser would unpack every picture and film, and hold each in memory several times."""
    if path.stat().st_size > MB:
        needed = [member for member in package.infolist() if not _MEDIA.match(member.filename)]
        if len(needed) < len(package.infolist()):
            with path.open("rb") as source:
                copy_packed(source, needed, lean := BytesIO())
            return lean.getvalue()
    return path.read_bytes()


def _word_heading(package: ZipFile) -> str:
    """The first paragraph near the start that has text and a heading's style.

    The parser does not tell styles, and parsing the XML again would take half as long as all the rest.
    """
    if "word/document.xml" not in package.namelist():
        return ""
    with package.open("word/document.xml") as body:
        opening = body.read(_OPENING_BYTES).decode(errors="replace")
    for style in _HEADING_STYLE.finditer(opening):
        rest = _REST_OF_PARAGRAPH.match(opening, style.end())
        if rest and (text := "".join(piece or " " for piece in _TEXT_OR_GAP.findall(rest[0])).strip()):
            return unescape(text)
    return ""
