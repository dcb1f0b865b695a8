"""Whatever the input, the parsers written here give records or a named problem."""

import random
import tempfile
from contextlib import suppress
from datetime import date, datetime
from pathlib import Path

import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.intake import samples
from topictree_site.readers.columns import make_record
from topictree_site.readers.dates import DAY_FIRST, MONTH_FIRST, parse_date
from topictree_site.readers.fields import clean_path
from topictree_site.readers.problems import CAUSES, SourceError
from topictree_site.readers.sources import read_source

SEEDS = {
    "a.md": b"---\ntitle: A\ntags: [x, y]\ndate: 2024-01-02\n---\n# Head\n| a |\n|---|\n| b |",
    "a.rtf": rb"{\rtf1\ansicpg1252{\info{\title Caf\'e9}{\revtim\yr2020\mo1\dy2}}Text \u228?}",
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


def test_damaged_files_give_storable_records(drive, read_all):
    files = {f"{number}{name}": data for name, seed in SEEDS.items() for number, data in enumerate(mutations(seed))}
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
