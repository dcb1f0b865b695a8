"""OpenDocument texts, spreadsheets, presentations and drawings."""

from zipfile import ZipFile

from lxml import etree

from ..fields import split_authors, split_tags
from ..parsed import Parsed
from ..problems import Unreadable
from .package import first, texts, xml_of

_AFTER = {"p": "\n", "h": "\n", "line-break": "\n", "tab": "\t", "s": " "}
_UNSEEN = ("tracked-changes", "annotation", "note-citation", "binary-data")
_HEADINGS = etree.XPath(
    "//text:h | //text:p[@text:style-name='Title'] | //*[@presentation:class='title']",
    namespaces={name: f"urn:oasis:names:tc:opendocument:xmlns:{name}:1.0" for name in ("text", "presentation")},
)


def read_package(package: ZipFile) -> Parsed:
    if xml_of(package, "META-INF/manifest.xml").find(".//{*}encryption-data") is not None:
        raise Unreadable("password")
    meta = xml_of(package, "meta.xml")
    content = xml_of(package, "content.xml")
    etree.strip_elements(content, *(f"{{*}}{name}" for name in _UNSEEN), with_tail=False)
    for name, separator in _AFTER.items():
        for node in content.iter(f"{{*}}{name}"):
            node.tail = separator + (node.tail or "")
    body = content.find("{*}body")
    return Parsed(
        "" if body is None else "".join(body.itertext()),
        first(meta, "title"),
        next(filter(str.strip, ("".join(node.itertext()) for node in _HEADINGS(content))), ""),
        split_authors(first(meta, "initial-creator", "creator")),
        [tag for keyword in texts(meta, "keyword") for tag in split_tags(keyword)],
        first(meta, "date", "creation-date"),
    )
