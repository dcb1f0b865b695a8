"""EPUB books."""

import posixpath
from urllib.parse import unquote
from zipfile import ZipFile

from ..decoding import decode
from ..limits import TEXT_CHARACTERS
from ..parsed import Parsed
from . import html
from .package import first, texts, xml_of


def read_package(package: ZipFile) -> Parsed:
    container = xml_of(package, "META-INF/container.xml")
    index_name = container.find(".//{*}rootfile").get("full-path")
    index = xml_of(package, index_name)
    parsed = Parsed(
        title=first(index, "title"),
        authors=texts(index, "creator"),
        tags=texts(index, "subject"),
        modified=first(index, "date"),
    )
    files = {item.get("id"): unquote(item.get("href", "")) for item in index.iter("{*}item")}
    encryption = xml_of(package, "META-INF/encryption.xml")
    locked = {unquote(node.get("URI", "")) for node in encryption.iter("{*}CipherReference")}
    present = set(package.namelist())
    for reference in index.iter("{*}itemref"):
        href = files.get(reference.get("idref"), "")
        name = posixpath.normpath(posixpath.join(posixpath.dirname(index_name), href))
        if name in locked:
            parsed.problem = "password"
        elif name in present and len(parsed.content) <= TEXT_CHARACTERS:
            chapter = html.parse(decode(package.read(name)))
            parsed.heading = parsed.heading or chapter.heading
            parsed.content += chapter.content + "\n\n"
    return parsed
