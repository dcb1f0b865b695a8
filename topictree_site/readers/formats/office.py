"""DOCX, PPTX and XLSX."""

import re
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from lxml import etree
from office_oxide import Document

from ..fields import split_authors, split_tags
from ..parsed import Parsed
from ..problems import Unreadable
from ..titles import is_junk
from .package import first, xml_of

# Word derives a style's id from its name in the writer's language.
_HEADING_STYLE = re.compile(r"(?:title|titel|titre|titolo|t[ií]?tulo|heading|berschrift|kop|rubrik)\d?", re.IGNORECASE)
_OPENING_BYTES = 64 * 1024
_SLIDE_TITLE = re.compile(r"\s*#+ (.*)")


def read_package(path: Path, package: ZipFile) -> Parsed:
    folders = {name.partition("/")[0] for name in package.namelist()}
    kinds = {"word": "docx", "ppt": "pptx", "xl": "xlsx"}
    kind = next((kind for folder, kind in kinds.items() if folder in folders), None)
    if kind is None:
        raise Unreadable("unknown_type")
    core = xml_of(package, "docProps/core.xml")
    parsed = Parsed(
        title=first(core, "title"),
        authors=split_authors(first(core, "creator")),
        tags=split_tags(first(core, "keywords")),
        modified=first(core, "modified", "created"),
    )
    read_body(parsed, path, kind)
    if kind == "docx" and is_junk(parsed.title.strip()):
        parsed.heading = _word_heading(package)
    return parsed


def read_body(parsed: Parsed, path: Path, kind: Any) -> None:
    with Document.from_bytes(path.read_bytes(), kind) as document:
        parsed.content = document.plain_text()
        if kind.startswith("ppt"):
            parsed.content = re.sub(r"(?m)^---$", "", parsed.content)
        if kind in ("doc", "ppt", "pptx") and is_junk(parsed.title.strip()):
            heading = _SLIDE_TITLE.match(document.to_markdown())
            parsed.heading = re.sub(r"\\(.)|\*\*+", r"\1", heading[1]) if heading else ""


def _word_heading(package: ZipFile) -> str:
    if "word/document.xml" not in package.namelist():
        return ""
    parser = etree.XMLPullParser(tag="{*}p", resolve_entities=False)
    with package.open("word/document.xml") as body:
        for _ in range(_OPENING_BYTES // 4096):
            parser.feed(body.read(4096))
            for _, paragraph in parser.read_events():
                style = paragraph.find("{*}pPr/{*}pStyle")
                if style is not None and _HEADING_STYLE.fullmatch(style.values()[0]):
                    runs = paragraph.iter("{*}t", "{*}br", "{*}tab")
                    if text := "".join(run.text or " " for run in runs).strip():
                        return text
    return ""
