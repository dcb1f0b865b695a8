import os
import unicodedata

import pytest

from tests.intake import samples
from topictree_site.readers.entries import list_entries
from topictree_site.readers.pool import read_entries, records_of
from topictree_site.readers.problems import SourceError

NAMES = ["Verträge/Übersicht März.txt", "Verträge/Größe der Büros.txt", "Café.txt"]


def unmarked_zip(raw_names):
    """A ZIP file that does not say how its names are encoded, which zipfile cannot write."""
    stand_ins = {chr(65 + index) * len(raw): raw for index, raw in enumerate(raw_names)}
    data = samples.archive(dict.fromkeys(stand_ins, "text"))
    for stand_in, raw in stand_ins.items():
        data = data.replace(stand_in.encode(), raw)
    return data


@pytest.mark.parametrize(
    "data",
    [
        samples.archive(dict.fromkeys(NAMES, "text")),
        unmarked_zip([name.replace("/", "\\").encode("cp850") for name in NAMES]),
        unmarked_zip([unicodedata.normalize("NFD", name).encode() for name in [*NAMES, "__MACOSX/._Café.txt"]]),
    ],
    ids=["linux", "windows", "macos"],
)
def test_zip_files_from_every_system_give_the_same_names(drive, data):
    source = samples.write(drive, {"a.zip": data}) / "a.zip"
    assert [entry.path for entry in list_entries(source, print)] == NAMES


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("Müller.txt", "cp850"), ("Café.txt", "cp437"), ("Ökologie.txt", "cp850"), ("Zażółć.txt", "cp852")],
)
def test_a_single_short_name_from_windows(drive, name, encoding):
    source = samples.write(drive, {"a.zip": unmarked_zip([name.encode(encoding)])}) / "a.zip"
    assert [entry.path for entry in list_entries(source, print)] == [name]


def test_archive_paths_cannot_escape(drive, read_all):
    hostile = {"../../a.txt": "1", "/etc/b.txt": "2", "C:\\c.txt": "3", "a.txt": "4"}
    records, _ = read_all(samples.write(drive, {"x/in.zip": samples.archive(hostile)}))
    assert {key: record.content for key, record in records.items()} == {
        "x/in.zip/a.txt": "1",
        "x/in.zip/etc/b.txt": "2",
        "x/in.zip/c.txt": "3",
        "x/in.zip/a.txt (2)": "4",
    }
    assert [path.name for path in drive.parent.rglob("*.txt")] == []


def test_litter_is_counted_and_links_out_are_not_followed(drive, tmp_path):
    litter = ["Thumbs.db", "a/.DS_Store", "~$offer.docx", "__MACOSX/x.txt", ".git/config"]
    samples.write(drive, dict.fromkeys([*litter, "a/real.txt"], "text"))
    samples.write(tmp_path, {"outside/secret.txt": "secret"})
    (drive / "file.txt").symlink_to(tmp_path / "outside/secret.txt")
    (drive / "folder").symlink_to(tmp_path / "outside")
    (drive / "a/loop").symlink_to(drive)
    os.mkfifo(drive / "pipe.txt")
    problems, skipped = [], []
    entries = list(list_entries(drive, problems.append, lambda: skipped.append(1)))
    assert [entry.path for entry in entries] == ["a/real.txt"]
    assert [(each.where, each.cause) for each in problems] == [("file.txt", "link"), ("folder", "link")]
    assert len(skipped) == len(litter) + 2


def test_a_damaged_zip_is_an_error_as_a_source_and_a_document_in_a_folder(drive, read_all):
    samples.write(drive, {"a.zip": samples.archive({"a.txt": "text"})[:-30]})
    with pytest.raises(SourceError, match="zip: It is damaged"):
        read_all(drive / "a.zip")
    assert read_all(drive)[1] == {"a.zip": "damaged"}


def test_a_link_put_in_the_place_of_a_listed_file_is_not_followed(drive, tmp_path):
    entries = list(list_entries(samples.write(drive, {"a.txt": "text"}), print))
    (drive / "a.txt").unlink()
    (drive / "a.txt").symlink_to(samples.write(tmp_path, {"secret.txt": "secret"}) / "secret.txt")
    (record,) = records_of(read_entries(entries), id)
    assert (record.problem, record.content, record.original) == ("link", "", "")
