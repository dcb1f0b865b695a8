import gzip
import io
import random
import re
import struct
import tracemalloc
import zipfile
from pathlib import Path

import olefile
import pytest

from tests.intake import samples
from topictree_site.readers.limits import MB
from topictree_site.readers.titles import is_junk, is_nobody

SUMMARY = "\x05SummaryInformation"


def rewritten(package, name, change):
    with zipfile.ZipFile(io.BytesIO(package)) as old:
        files = {each: old.read(each) for each in old.namelist()}
    return samples.archive(files | {name: change(files.get(name, b""))})


def old_word_file(stream, change):
    data = io.BytesIO(gzip.decompress((Path(__file__).parent / "files/harbour.doc.gz").read_bytes()))
    file = olefile.OleFileIO(data, write_mode=True)
    content = file.openstream(stream).read()
    file.write_stream(stream, change(content)[: len(content)].ljust(len(content), b"\0"))
    return data.getvalue()


def summary(*properties):
    """A property set of (id, type, packed value)."""
    places, values = b"", b""
    for key, kind, value in properties:
        places += struct.pack("<II", key, 8 + 8 * len(properties) + len(values))
        values += struct.pack("<I", kind) + value
    return lambda old: old[:48] + struct.pack("<II", 8 + len(places + values), len(properties)) + places + values


@pytest.mark.parametrize(
    "title",
    [
        "Prezentacja programu PowerPoint",
        "Presentación de PowerPoint",
        "PowerPoint-bemutató",
        "PowerPoint 簡報",
        "WPS Presentation",
        "Слайд 1",
        "スライド 1",
        "1",
        "- 3 -",
    ],
)
def test_default_titles_are_junk_in_other_languages_too(title):
    assert is_junk(title)


@pytest.mark.parametrize("title", ["1984", "Presentación de resultados", "PowerPoint tips", "Bildung", "3D"])
def test_titles_that_resemble_them_are_not(title):
    assert not is_junk(title)


def test_a_stand_in_for_an_author_is_nobody_in_other_languages_too():
    assert all(map(is_nobody, ["Windows 用户", "Usuario de Microsoft Office", "Utilisateur Windows", "Your User Name"]))
    assert not is_nobody("Harbour Windows")


def test_a_word_heading_is_joined_from_its_runs(read_one):
    runs = b"<w:t>R&amp;D</w:t><w:tab/><w:t>pl</w:t></w:r><w:r><w:t/><w:t xml:space='preserve'>an _______</w:t>"
    empty = b'<w:body><w:p><w:pPr><w:pStyle w:val="Heading1"/></w:pPr></w:p>'
    data = rewritten(
        samples.docx(heading="HERE"),
        "word/document.xml",
        lambda xml: xml.replace(b"<w:t>HERE</w:t>", runs).replace(b"<w:body>", empty),
    )
    assert read_one("a.docx", data).title == "R&D plan"


def test_slides_are_not_parted_by_rules(read_one):
    deck = samples.pptx([("Harbour", "Cranes"), ("Ferry", "Tickets")])
    assert re.split(r"\n+", read_one("a.pptx", deck).content) == ["Harbour", "Cranes", "Ferry", "Tickets"]


def test_pictures_are_not_loaded_to_read_the_text(read_one):
    picture = random.Random(0).randbytes(4 * MB)
    data = rewritten(samples.docx(heading="Harbour"), "word/media/image1.jpeg", lambda _: picture)
    read_one("warm.docx", samples.docx())
    tracemalloc.start()
    record = read_one("a.docx", data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (record.title, record.content) == ("Harbour", f"Harbour\n{samples.REPORT}")
    assert peak < len(picture)


def test_a_stored_title_ends_at_its_terminator(read_one):
    def counted_in_bytes(text):
        encoded = f"{text}\0".encode("utf-16-le")
        return struct.pack("<I", len(encoded)) + encoded

    stored = summary((2, 31, counted_in_bytes("Häfen")), (4, 31, counted_in_bytes("Bo Li")), (5, 3, bytes(20)))
    record = read_one("a.doc", old_word_file(SUMMARY, stored))
    assert (record.title, record.authors) == ("Häfen", ["Bo Li"])


def test_a_file_that_was_saved_once_is_dated_by_its_creation(read_one):
    march_2024 = struct.pack("<Q", (11_644_473_600 + 1_709_632_800) * 10**7)
    record = read_one("a.doc", old_word_file(SUMMARY, summary((12, 64, march_2024), (13, 64, bytes(8)))))
    assert record.modified == "2024-03-05T10:00:00"
