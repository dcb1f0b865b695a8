import gzip
import io
import json
import subprocess
import sys
from datetime import date

import pytest
from xlsxwriter import Workbook

from tests.intake import samples
from topictree_site.readers import jsonlines
from topictree_site.readers.dates import parse_date
from topictree_site.readers.limits import MB
from topictree_site.readers.problems import SourceError

CLEAN = (
    "title,authors,tags,content,folder,modified,customer\n"
    'Réunion d\'été,Zoé Müller,"plan, été","Première ligne, à côté\ndeuxième",RH/Été,2024-03-25,Acme\n'
    "Budget,Bo Li,,Le budget prévu,Finance,2024-02-01,\n"
)
SEMICOLONS = (
    "Export du système\r\n\r\n Title ;AUTHOR;Key words;Text;Folder Path;Last_Modified;Customer\r\n"
    'Réunion d\'été;Zoé Müller;"plan; été";"Première ligne, à côté\r\ndeuxième";\\RH\\Été\\;'
    "25/03/2024;Acme\r\n;;;;;;\r\nBudget;Bo Li;;Le budget prévu;Finance;01/02/2024\r\n"
)
SHEET = [
    ["Documents"],
    [],
    ["", "Title", "Authors", "Tags", "Content", "Folder", "Date", "Customer"],
    [
        *("", "Réunion d'été", "Zoé Müller", "plan, été", "Première ligne, à côté\ndeuxième"),
        *("RH/Été", date(2024, 3, 25), "Acme"),
    ],
    ["", "Budget", "Bo Li", "", "Le budget prévu", "Finance", "1. Februar 2024"],
]


@pytest.fixture
def table(drive, read_all):
    return lambda name, data, **options: read_all(samples.write(drive, {name: data}) / name, **options)


def test_a_clean_table(table):
    records, problems = table("a.csv", CLEAN)
    first = records["RH/Été/Réunion d'été"]
    assert (first.authors, first.tags, first.folder) == (("Zoé Müller",), ("plan", "été"), "RH/Été")
    assert (first.modified, first.extra) == ("2024-03-25", {"customer": ["Acme"]})
    assert (len(records), problems) == (2, {})


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("b.csv", SEMICOLONS.encode("cp1252")),
        ("b.csv", SEMICOLONS.encode("utf-8-sig")),
        ("b.tsv", SEMICOLONS.replace("; ", ", ").replace(";", "\t").encode("utf-16")),
        ("b.xlsx", samples.xlsx(SHEET)),
    ],
    ids=["windows", "marked", "utf-16", "xlsx"],
)
def test_a_table_as_people_save_it_gives_the_same(table, name, data):
    assert table(name, data) == table("a.csv", CLEAN)


def test_a_date_that_could_be_two_is_not_guessed(table):
    data = "title,date\na,2024-01-01\nb,01/02/2024\n"
    with pytest.raises(SourceError, match="line 3: the date 01/02/2024"):
        table("a.csv", data)
    assert table("a.csv", data, date_order="month-first")[0]["b"].modified == "2024-01-02"


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.csv", "price,amount\n1,2\n", "no header with a Title"),
        ("a.csv", "", "no header with a Title"),
        ("a.csv", 'title,content\na,"open\nb,c\n', "line 2: a quotation mark is never closed"),
        ("a.csv", 'title,content\nA,"Big\nB,two\nC,a 5" disk\nD,four\n', "line 2: a quotation mark is never closed"),
        ("a.csv", 'title,content\nA,"Big\nB,"two"\n', "line 2: a quotation mark is never closed"),
        ("a.xlsx", "not a workbook", "damaged"),
        ("a.jsonl", "title,content\n", "has no records"),
        ("a.jsonl.gz", gzip.compress(b'{"title": "a"}\n' * 99, mtime=0)[:-9], "damaged or incomplete"),
    ],
)
def test_an_unusable_list_says_why(table, name, data, message):
    with pytest.raises(SourceError, match=message):
        table(name, data)


def test_a_bad_row_is_reported_and_the_rest_are_read(table):
    records, problems = table("a.csv", "title,date\nVans, cars,2024-01-01\nb,soon\nb,\n")
    assert (list(records), records["b"].modified) == (["b", "b (2)"], "")
    assert problems == {"a.csv:2": "extra_cells", "a.csv:3": "bad_date"}


def test_a_bad_json_line_is_reported_and_the_rest_are_read(table):
    lines = '{"id": 1, "title": "a", "tags": "x, y"}\n\n{broken\n[1]\n{"id": "1", "content": "b"}'
    records, problems = table("a.jsonl", lines)
    assert [(r.id, r.title, r.tags) for r in records.values()] == [
        ("1", "a", ("x", "y")),
        ("1 (2)", "b", ()),
    ]
    assert problems == {"a.jsonl:3": "bad_line", "a.jsonl:4": "bad_line", "1": "repeated_id"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_json_lines_from_windows(table, encoding):
    line = json.dumps({"id": "a", "title": "Été"}, ensure_ascii=False) + "\r\n"
    assert table("b.jsonl.gz", gzip.compress(line.encode(encoding))) == table("a.jsonl", line)


def test_a_json_array_is_read_like_its_lines(table):
    expected = table("a.jsonl", '{"title": "a"},\n{"title": "b"}')
    assert table("b.json", json.dumps([{"title": "a"}, {"title": "b"}], indent=2)) == expected
    assert list(expected[0]) == ["a", "b"]


def test_json_lines_load_no_parser(drive):
    samples.write(drive, {"a.jsonl": '{"title": "a", "modified": "2024-01-01"}'})
    program = (
        "import sys; from topictree_site.readers.sources import read_source;"
        "assert list(read_source(sys.argv[1])); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program, drive / "a.jsonl"], text=True)
    assert {"chardet", "dateutil", "django", "lxml", "PIL", "zipfile"}.isdisjoint(loaded.split())


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_lines_with_any_line_end(table, line_end, encoding):
    records, problems = table("a.jsonl", line_end.join(['{"title": "é"}', '{"title": "b"}']).encode(encoding))
    assert (list(records), problems) == (["é", "b"], {})


def test_a_byte_of_another_encoding_spoils_only_its_line(table):
    records, problems = table("a.jsonl", b'{"title": "\xe9"}\n{"title": "b"}')
    assert (list(records), problems) == (["b"], {"a.jsonl:1": "bad_line"})


def test_loose_quotation_marks_that_swallow_no_row_are_accepted(table):
    records, _ = table("a.csv", 'title,content,tags\nA,a 5" disk\nB, "two\nlines" ,x\n')
    assert [record.content for record in records.values()] == ['a 5" disk', "two\nlines"]


@pytest.mark.parametrize(
    "data",
    [
        "Title\tContent\nÉté\tb\n".encode(),
        "Title\tContent\nÉté\tb\n".encode("utf-16"),
        "<html><table><tr><th>Title<th>Content<tr><td><b>É</b>té<td><table><tr><td>b</table></table>",
    ],
    ids=["text", "utf-16", "html"],
)
def test_an_export_that_is_only_named_xls_is_read(table, data):
    assert table("a.xls", data) == table("a.csv", "Title,Content\nÉté,b")


def test_a_sharepoint_export(table):
    rows = ["Offer.docx,,Sales/Offer.docx", "Hall.dwg,Plan,Sales/Hall.dwg", "Acme,,Sales/Acme", "v1.2,,Sales/v1.2"]
    records, problems = table("a.csv", "\n".join(["Name,Title,Path", *rows]))
    assert [(record.title, record.folder) for record in records.values()] == [
        ("Offer.docx", "Sales"),
        ("Plan", "Sales"),
        ("Acme", "Sales/Acme"),
        ("v1.2", "Sales/v1.2"),
    ]
    assert problems == {}


def test_a_sheet_that_is_left_out_is_reported(table):
    data = io.BytesIO()
    with Workbook(data, {"in_memory": True}) as workbook:
        workbook.add_worksheet("List").write_column(0, 0, ["Title", "a"])
        workbook.add_worksheet("More").write_column(0, 0, ["b", "c"])
        workbook.add_worksheet("Empty")
        hidden = workbook.add_worksheet("Old")
        hidden.write_column(0, 0, ["Title", "d"])
        hidden.hide()
    records, problems = table("a.xlsx", data.getvalue())
    assert (list(records), problems) == (["a"], {"a.xlsx:More": "headerless_sheet", "a.xlsx:Old": "hidden_sheet"})


@pytest.mark.parametrize(("name", "pack"), [("a.json", bytes), ("a.json.gz", gzip.compress)])
def test_a_json_array_past_the_limit_names_it(table, monkeypatch, name, pack):
    monkeypatch.setattr(jsonlines, "TABLE_BYTES", MB)
    with pytest.raises(SourceError, match="larger than 1 MB"):
        table(name, pack(json.dumps([{"title": "a" * MB}]).encode()))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("spelled", "expected"),
    [
        ("Montag, 25. März 2024", "2024-03-25"),
        ("Mo., 25.März 2024 um 14.30 Uhr", "2024-03-25T14:30:00"),
        ("25.03.24 14:00 Uhr", "2024-03-25T14:00:00"),
        ("25.03.2024, 9 Uhr", "2024-03-25T09:00:00"),
        ("1er mars 2024", "2024-03-01"),
        ("mar. 2 avril 2024 à 14h30", "2024-04-02T14:30:00"),
        ("lunedì 1° aprile 2024 ore 9:15", "2024-04-01T09:15:00"),
        ("Mar 5, 2024", "2024-03-05"),
        ("2024-03-01 10:00 PM EST", "2024-03-02T03:00:00+00:00"),
        ("1 March 2024 10:00 +0100 (CET)", "2024-03-01T09:00:00+00:00"),
        ("1 March 2024 10:00 GMT", "2024-03-01T10:00:00+00:00"),
        ("1 March 2024 10:00 IST", "2024-03-01T10:00:00"),
    ],
)
def test_a_clear_date_is_read(spelled, expected):
    assert parse_date(spelled) == expected
