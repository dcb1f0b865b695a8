"""Whatever the input, the parsers written here give records or a named problem."""

import gzip
import random
import tempfile
from contextlib import suppress
from datetime import date, datetime
from pathlib import Path

import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clustering.text import stems
from tests.intake import samples
from topictree_site.library.search.terms import terms, without_accents
from topictree_site.readers.columns import make_record
from topictree_site.readers.dates import DAY_FIRST, MONTH_FIRST, parse_date
from topictree_site.readers.fields import clean_path
from topictree_site.readers.problems import CAUSES, SourceError
from topictree_site.readers.sources import read_source

XMP = (
    b'<x:xmpmeta xmlns:x="adobe:ns:meta/" xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" '
    b'xmlns:dc="http://purl.org/dc/elements/1.1/"><rdf:RDF><rdf:Description><dc:subject><rdf:Bag>'
    b"<rdf:li>quay</rdf:li></rdf:Bag></dc:subject></rdf:Description></rdf:RDF></x:xmpmeta>"
)
# Their members are damaged before they are packed, or the checksum would stop every one.
PACKAGES = {
    "a.docx": {
        "[Content_Types].xml": b'<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types"/>',
        "_rels/.rels": b'<Relationships><Relationship Id="1" Target="word/document.xml" Type="http://schemas.'
        b'openxmlformats.org/officeDocument/2006/relationships/officeDocument"/></Relationships>',
        "docProps/core.xml": b"<p><creator>Bo</creator><modified>2024-01-02</modified></p>",
        "word/document.xml": b'<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">'
        b'<w:body><w:p><w:pPr><w:pStyle w:val="Title"/></w:pPr><w:r><w:t>Head</w:t></w:r></w:p></w:body></w:document>',
    },
    "a.odt": {
        "meta.xml": b"<m><title>T</title><keyword>a, b</keyword><date>2024-01-02</date></m>",
        "content.xml": b"<c><body><h>Head</h><p>Some<s/>text<annotation>x</annotation></p></body></c>",
    },
    "a.epub": {
        "META-INF/container.xml": b'<c><rootfile full-path="b/a.opf"/></c>',
        "b/a.opf": b'<p><title>T</title><manifest><item id="1" href="a.html" media-type="application/xhtml+xml"/>'
        b'</manifest><spine><itemref idref="1"/></spine></p>',
        "b/a.html": b"<h1>Head</h1><p>Text",
    },
}
SEEDS = {
    "a.md": b"---\ntitle: A\ntags: [x, y]\ndate: 2024-01-02\n---\n# Head\n| a |\n|---|\n| b |",
    "a.rtf": rb"{\rtf1\ansicpg1252{\info{\title Caf\'e9}{\revtim\yr2020\mo1\dy2}}Text \u228?}",
    "b.rtf": rb"{\rtf1{\stylesheet{\s1 heading 1;}}{\fs40 Big}\par\pard\s1 Head\par\plain Text\par}",
    "a.txt": "Café\r\n====\r\nText".encode("utf-16"),
    "a.pdf": samples.pdf(heading="Head"),
    "a.jpg": samples.photo(xmp=XMP, exif=b"Exif\0\0II*\0\x08\0\0\0\x01\0\x3b\x01\x02\0\x03\0\0\0Bo\0\0\0\0\0\0"),
    "a.doc": gzip.decompress((Path(__file__).parent / "files/harbour.doc.gz").read_bytes()),
    "a.vcf": b"BEGIN:VCARD\nN;ENCODING=QUOTED-PRINTABLE:M=C3=BC;J\nREV:20240101\nEND:VCARD\n",
    "a.html": b"<title>T</title><meta name=date content=2024-01-01><pre>a\nb</pre><p>c",
    "a.eml": samples.mail(attachments=[("a.txt", b"text")]),
    "a.mbox": samples.mbox(samples.mail(), samples.mail("Two")),
    "a.zip": samples.archive({"é/a.txt": "text"}),
}


def mutations(seed, count=60):
    chance = random.Random(0)
    for _ in range(count):
        data = bytearray(seed)
        for _ in range(chance.randint(1, 4)):
            at = chance.randrange(len(data))
            data[at : at + chance.randint(0, 3)] = chance.choice(
                [b"", b"\0", b"\xff", b"\n", b'"', b"\\", b"{", b"99999", chance.randbytes(2)]
            )
        yield bytes(data)


def test_the_seeds_themselves_are_sound(drive, read_all):
    packed = {name: samples.archive(members) for name, members in PACKAGES.items()}
    assert read_all(samples.write(drive, SEEDS | packed))[1] == {}


def test_damaged_outlook_messages_give_records(shared, read_one):
    for data in mutations(shared("files/testMSG.msg").read_bytes(), 30):
        assert read_one("a.msg", data).title


@given(st.text("aZ9é日.,;:'\"()*`-_+# \n", max_size=30), st.sampled_from(["en", "de", "ru"]))
def test_search_terms_are_the_stems_of_the_builder(text, language):
    spelled = [without_accents(stem).replace("日", " 日 ") for stem in stems(text, language)]
    assert terms(text, language) == [f"{stem}_{language}" for stem in " ".join(spelled).split()]


def test_damaged_files_give_storable_records(drive, read_all):
    files = {f"{number}{name}": data for name, seed in SEEDS.items() for number, data in enumerate(mutations(seed))}
    for name, members in PACKAGES.items():
        for index, (member, seed) in enumerate(members.items()):
            for number, data in enumerate(mutations(seed, 20)):
                files[f"{index}-{number}{name}"] = samples.archive(members | {member: data})
    records, problems = read_all(samples.write(drive, files))
    assert {key.split("/")[0] for key in records} == set(files)
    assert set(problems.values()) <= set(CAUSES) - {"crash", "timeout", "memory"}
    for record in records.values():
        assert record.title
        assert b"\\u0000" not in orjson.dumps(record)
        assert not record.modified or datetime.fromisoformat(record.modified)


@pytest.mark.parametrize(
    ("name", "seed"),
    [
        ("a.csv", b'List\nTitle;Date;Tags\n"a;b";25.03.2024;x, y\nc;1 May 2020;\n'),
        ("a.jsonl", b'{"id": 1, "title": "a", "tags": ["x"], "modified": "2024-01-02"}\n' * 2),
    ],
)
def test_damaged_lists_give_records_or_say_why(name, seed):
    with tempfile.TemporaryDirectory() as folder:
        for data in mutations(seed, 150):
            with suppress(SourceError):
                records = list(read_source(samples.write(Path(folder), {name: data}) / name, id))
                assert all(record.title and record.id for record in records)


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=2),
    max_leaves=4,
)


@given(st.dictionaries(st.sampled_from(["id", "Title", "tags", "author", "folder", "x"]), json_values))
def test_any_json_object_gives_text_fields(row):
    record = make_record(row)
    names = [*record.authors, *record.tags, *record.extra.get("x", [])]
    assert all(isinstance(value, str) for value in [record.id, record.title, record.folder, *names])


@given(st.text("./\\a \0\n"))
def test_a_path_never_points_upwards(path):
    cleaned = clean_path(path)
    assert not cleaned or {"", ".", ".."}.isdisjoint(cleaned.split("/"))


@given(st.text("0123456789/.-: TZ+MarPM", max_size=24))
def test_a_date_is_iso_or_refused(value):
    with suppress(ValueError):
        found = parse_date(value)
        assert not found or datetime.fromisoformat(found)


@given(st.dates(date(1980, 1, 1), date(2060, 1, 1)))
def test_every_spelling_of_a_date_gives_that_date(day):
    spellings = [("%d.%m.%Y", ""), ("%Y/%m/%d", ""), ("%B %d, %Y", ""), ("%d-%b-%Y", "")]
    for layout, order in [*spellings, ("%d/%m/%Y", DAY_FIRST), ("%m/%d/%Y", MONTH_FIRST)]:
        assert parse_date(day.strftime(layout), order) == day.isoformat()
