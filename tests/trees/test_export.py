import csv
import io
import json
import unicodedata
import zipfile
from xml.etree import ElementTree

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse
from hypothesis import given
from hypothesis import strategies as st

from clustering.tree import Label, Topic, Tree
from tests.trees.conftest import notes
from tests.trees.stored import store_build
from topictree_site.trees.export.names import Directory
from topictree_site.trees.export.spreadsheet import as_csv
from topictree_site.workflows.importing.running import import_now
from topictree_site.workflows.rebuilding import rebuild_now
from topictree_site.workflows.restricting import restrict_folder


@pytest.fixture
def download(collection, client_of):
    def content(user, tree, format):
        url = reverse("download_tree", args=[collection.pk])
        return b"".join(client_of(user).get(url, {"tree": tree, "format": format}).streaming_content)

    return content


def rows_of(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def nodes_of(node):
    return [node, *(below for child in node["children"] for below in nodes_of(child))]


@pytest.mark.parametrize("tree", ["manual", "se", "dscore"])
def test_every_format_has_each_readable_document_once(office, collection, admin, reader, board, download, tree):
    restrict_folder(admin, office["catering"][0].folder, [board])
    rebuild_now(collection)
    for user, subjects in ((admin, office), (reader, ["payroll", "firewall"])):
        ids = sorted(document.source_id for subject in subjects for document in office[subject])
        nodes = nodes_of(json.loads(download(user, tree, "json")))
        assert sorted(key for node in nodes for key in node["documents"]) == ids
        assert len(nodes[0]["children"]) >= 2
        xml = ElementTree.fromstring(download(user, tree, "xml"))
        assert sorted(element.get("id") for element in xml.iter("document")) == ids
        assert sorted(row["id"] for row in rows_of(download(user, tree, "csv"))) == ids
        archive = zipfile.ZipFile(io.BytesIO(download(user, tree, "zip")))
        manifest = rows_of(archive.read("manifest.csv"))
        assert sorted(row["id"] for row in manifest) == ids
        assert all(archive.read(row["file"]).decode().startswith(row["title"]) for row in manifest)
        assert ("catering" in str(archive.namelist()).lower()) == (user == admin)


def test_awkward_titles_become_portable_names_with_the_originals(collection, tmp_path):
    titles = ["ש" * 150 + "a", "ש" * 150 + "b", "Q1/Q2: plan?", "CON", "con", "../../up", "=1+1"]
    (drive := tmp_path / "drive").mkdir()
    for number, title in enumerate(titles):
        (drive / f"{number}.md").write_text(f"---\ntitle: {json.dumps(title, ensure_ascii=False)}\n---\nText {number}")
    import_now(collection, drive)
    call_command("export", "--tree", "manual", "--format", "folders", "--out", str(tmp_path / "out"))
    manifest = {row["id"]: row for row in rows_of((tmp_path / "out" / "manifest.csv").read_bytes())}
    rows = [manifest[f"{number}.md"] for number in range(len(titles))]
    assert [row["title"] for row in rows] == [*titles[:-1], "'=1+1"]
    assert {row["file"].lower() for row in rows[2:]} == {"q1-q2 - plan.md", "con_.md", "con_ (2).md", "up.md", "1+1.md"}
    for row in rows:
        assert (tmp_path / "out" / row["file"]).read_bytes() == (drive / row["id"]).read_bytes()


@given(st.lists(st.text() | st.sampled_from(["a", "A", "a (2)", "é", "e\u0301", "nul.txt", "COM1 ", "ß" * 200])))
def test_names_are_legal_and_distinct_everywhere(wanted):
    directory = Directory()
    names = [directory.name(text, extension) for text in wanted for extension in ("", ".pdf", ".pdf")]
    assert len({unicodedata.normalize("NFD", name).casefold() for name in names}) == len(names)
    for name in names:
        assert 0 < len(name.encode()) <= 255
        assert not set(name) & set('<>:"/\\|?*\0\n')
        assert name == name.strip(". ")
        assert name.split(".")[0].strip().upper() not in ("NUL", "COM1")


def test_a_dossier_is_a_folder_and_a_very_deep_tree_still_fits(collection, load, tmp_path):
    keys = [str(document.pk) for document in load(notes("payroll", 2))]
    chain = [Topic(parent, labels={"se": Label("A topic with a long name")}) for parent in range(300)]
    chain[-1].dossiers = [keys]
    store_build(collection, {collection.root.readership_id: Tree([Topic(), *chain])})
    call_command("export", "--format", "folders", "--out", str(tmp_path / "out"))
    first, second = (tmp_path / "out").rglob("*.txt")
    assert first.parent == second.parent
    assert first.parent.name in (first.stem, second.stem)
    assert len(bytes(first.relative_to(tmp_path))) < 1024


@pytest.mark.parametrize(("format", "out"), [("json", "mine.txt"), ("folders", "."), ("zip", "mine.txt"), ("csv", ".")])
def test_nothing_is_overwritten(collection, tmp_path, format, out):
    (tmp_path / "mine.txt").write_text("Mine")
    with pytest.raises(CommandError, match="exists already"):
        call_command("export", "--tree", "manual", "--format", format, "--out", str(tmp_path / out))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["Mine"]


def test_the_command_prints_json_and_says_when_there_is_no_tree(collection, load, capfd):
    load(notes("payroll", 2))
    call_command("export", "--tree", "manual", "--format", "json")
    assert json.loads(capfd.readouterr().out)["children"][0]["label"] == "Payroll"
    with pytest.raises(CommandError, match="no topological tree yet"):
        call_command("export", "--tree", "topological")


def test_an_outsider_gets_no_export(collection, outsider, client_of):
    for name in ("export", "download_tree"):
        assert client_of(outsider).get(reverse(name, args=[collection.pk])).status_code == 404


@pytest.mark.parametrize(
    ("cell", "written"),
    [("=1+1", "'=1+1"), (" @a", "' @a"), ("a;=1+1", "a;'=1+1"), ("a\n-1", "a\n'-1"), ("a - b; c", "a - b; c")],
)
def test_no_cell_becomes_a_formula_whatever_separator_the_spreadsheet_expects(cell, written):
    assert list(csv.reader(io.StringIO(b"".join(as_csv([[cell]])).decode("utf-8-sig")))) == [[written]]


def test_dates_are_those_that_the_site_shows(collection, load, admin, client_of, settings):
    settings.TIME_ZONE = "Europe/Zurich"
    load(notes("payroll", 1, modified="2024-03-01T00:00:00+01:00"))
    download = client_of(admin).get(reverse("download_tree", args=[collection.pk]), {"format": "zip"})
    archive = zipfile.ZipFile(io.BytesIO(b"".join(download.streaming_content)))
    (row,) = csv.DictReader(io.StringIO(archive.read("manifest.csv").decode("utf-8-sig")))
    assert (row["date"], archive.getinfo(row["file"]).date_time) == ("2024-03-01", (2024, 3, 1, 0, 0, 0))


def test_the_last_second_of_the_calendar_can_be_shown_and_exported(collection, load, admin, client_of, settings):
    settings.TIME_ZONE = "Europe/Zurich"
    (document,), client = load(notes("payroll", 1, modified="9999-12-31T23:59:59")), client_of(admin)
    assert client.get(reverse("document", args=[document.pk])).status_code == 200
    download = client.get(reverse("download_tree", args=[collection.pk]), {"format": "csv"})
    assert b"9999-12-31" in b"".join(download.streaming_content)
