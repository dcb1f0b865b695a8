"""Formats that are a ZIP file inside: Office Open XML, OpenDocument and EPUB."""

from pathlib import Path
from typing import Any
from zipfile import ZipFile

from lxml import etree

from ..limits import expansion_allowance
from ..parsed import Parsed
from ..problems import Unreadable

_PARSER = etree.XMLParser(resolve_entities=False, no_network=True, huge_tree=True)


def read(path: Path) -> Parsed:
    with open_package(path) as package:
        names = set(package.namelist())
        if "[Content_Types].xml" in names:
            from . import office

            return office.read_package(path, package)
        if "content.xml" in names:
            from . import opendocument

            return opendocument.read_package(package)
        if "META-INF/container.xml" in names:
            from . import epub

            return epub.read_package(package)
    raise Unreadable("unknown_type")


def open_package(path: Path) -> ZipFile:
    package = ZipFile(path)
    unpacked = sum(member.file_size for member in package.infolist())
    if unpacked > expansion_allowance(path.stat().st_size):
        package.close()
        raise Unreadable("expands")
    return package


def xml_of(package: ZipFile, name: str) -> Any:
    """A member as XML; an empty element where it is missing."""
    try:
        return etree.fromstring(package.read(name), _PARSER)
    except KeyError:
        return etree.Element("missing")


def texts(root: Any, *names: str) -> list[str]:
    """The texts of the first of these elements that has any, whatever its namespace."""
    for name in names:
        if found := [node.text for node in root.iter(f"{{*}}{name}") if (node.text or "").strip()]:
            return found
    return []


def first(root: Any, *names: str) -> str:
    return next(iter(texts(root, *names)), "")
