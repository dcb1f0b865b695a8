"""OpenDocument texts, spreadsheets, presentations and drawings, packed or as one XML file."""

import re
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from lxml import etree

from ..fields import split_authors, split_tags
from ..parsed import Parsed
from ..problems import Unreadable
from .package import first, texts
from .text import lines_with_words

# Office programs repeat an xml:id and give it any form, and open such files without complaint.
_PARSER = etree.XMLParser(resolve_entities=False, collect_ids=False, huge_tree=True)
_LENIENT_PARSER = etree.XMLParser(resolve_entities=False, collect_ids=False, huge_tree=True, recover=True)
_BREAK = "\u2029"
_AFTER = {"p": _BREAK, "h": _BREAK, "line-break": _BREAK, "tab": "\t", "s": " ", "title": _BREAK, "desc": _BREAK}
_INSIDE_A_PARAGRAPH = ("{*}note-body", "{*}frame", "{*}custom-shape")
_UNSEEN = ("tracked-changes", "annotation", "note-citation", "binary-data", "document", "math", "forms")
_INDENTATION = re.compile(r"\n[ \t\n]*")
_BREAKS = re.compile(f"{_BREAK} *")
_OBJECT = re.compile(r"[^/]+/content\.xml")
_MARGIN = re.compile(rb"<style:(?:header|footer)(?:-left|-first)?[ >]")
_HEADINGS = etree.XPath(
    ".//text:h | .//text:p[@text:style-name='Title'] | .//*[@presentation:class='title']",
    namespaces={name: f"urn:oasis:names:tc:opendocument:xmlns:{name}:1.0" for name in ("text", "presentation")},
)


def read(path: Path) -> Parsed:
    with path.open("rb") as file:
        root = etree.parse(file, _PARSER).getroot()
    return _parse(root, _child(root, "meta"), root, root.findall("{*}body//{*}document"))


def read_package(package: ZipFile) -> Parsed:
    names = package.namelist()

    def member(name: str) -> bytes:
        return package.read(name) if name in names else b""

    if b"encryption-data" in member("META-INF/manifest.xml"):
        raise Unreadable("password")
    content = etree.fromstring(member("content.xml"), _PARSER)
    styles = member("styles.xml") if content.find("{*}body/{*}text") is not None else b""
    return _parse(
        content,
        _side_part(member("meta.xml")),
        _side_part(styles if _MARGIN.search(styles) else b""),
        [_side_part(package.read(name)) for name in names if _OBJECT.fullmatch(name)],
    )


def _side_part(data: bytes) -> Any:
    """A fault in it must not cost the body."""
    root = etree.fromstring(data, _LENIENT_PARSER) if data.strip() else None
    return etree.Element("missing") if root is None else root


def _child(root: Any, name: str) -> Any:
    return next(root.iterfind(f"{{*}}{name}"), etree.Element("missing"))


def _parse(content: Any, meta: Any, styles: Any, objects: list[Any]) -> Parsed:
    """`objects` are the charts and tables that were put into the document."""
    body = _child(content, "body")
    beside = [_child(each, "body") for each in objects]
    for each in beside:
        etree.strip_elements(each, "{*}desc")  # a chart notes its cell ranges there
    # The margins of slides and sheets hold only what the program puts there: "Page 1", "<date>".
    if body.find("{*}text") is not None:
        beside.append(_child(styles, "master-styles"))
    further = lines_with_words("\n".join(_text(_laid_out(each)) for each in beside))
    return Parsed(
        f"{_text(_laid_out(body))}\n{further}",
        first(meta, "title"),
        next(filter(str.strip, map(_text, _HEADINGS(body))), ""),
        split_authors(first(meta, "initial-creator", "creator")),
        [tag for keyword in texts(meta, "keyword") for tag in split_tags(keyword)],
        first(meta, "date", "creation-date"),
    )


def _laid_out(root: Any) -> Any:
    etree.strip_elements(root, *(f"{{*}}{name}" for name in _UNSEEN), with_tail=False)
    for name, separator in _AFTER.items():
        for node in root.iter(f"{{*}}{name}"):
            node.tail = separator + (node.tail or "")
    for node in root.iter(*_INSIDE_A_PARAGRAPH):
        node.text = _BREAK
    return root


def _text(node: Any) -> str:
    return _BREAKS.sub("\n", _INDENTATION.sub(" ", "".join(node.itertext())))
