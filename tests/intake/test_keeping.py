"""Nothing is dropped."""

import errno
import io
import json
import random
import zipfile
from functools import partial

import pytest
from django.urls import reverse

from tests.intake import samples
from tests.intake.test_importing import counts, original, stored
from topictree_site.library.models import Document
from topictree_site.readers import pool
from topictree_site.readers.limits import STORED_BYTES, Limits
from topictree_site.workflows.importing import arrivals
from topictree_site.workflows.importing.running import import_now


def test_a_file_too_large_to_read_is_stored_and_one_too_large_to_store_is_listed(take_in, drive, monkeypatch):
    monkeypatch.setattr(arrivals, "read_entries", partial(pool.read_entries, limits=Limits(file_bytes=100)))
    with (drive / "disk.img").open("wb") as file:
        file.truncate(STORED_BYTES + 1)
    take_in({"film.txt": samples.REPORT, "all.zip": samples.archive({"film.txt": samples.REPORT})})
    for document in (stored("film.txt"), stored("all.zip/film.txt")):
        assert (original(document), document.text.content) == (samples.REPORT.encode(), "")
        assert "limit for reading" in document.problem
    assert "limit for storing" in stored("disk.img").problem and stored("disk.img").title == "disk"


def test_a_file_for_which_there_is_no_room_is_taken_by_the_next_import(take_in, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(arrivals, "has_room", lambda folder, size: size < 100)
        assert counts(take_in({"large.txt": samples.REPORT, "small.txt": "Note"})) == {"added": 2}
    assert "no room" in stored("large.txt").problem
    assert counts(take_in()) == {"updated": 1, "unchanged": 1}
    assert (original(stored("large.txt")), stored("large.txt").problem) == (samples.REPORT.encode(), "")


def with_first_member_changed(offset, value):
    """`offset` is in the local header; the same field lies two bytes later in the directory."""
    data = bytearray(samples.archive({"Plan.txt": samples.REPORT, "good.txt": "Fine"}))
    data[offset] = data[data.index(b"PK\x01\x02") + offset + 2] = value
    return bytes(data)


@pytest.mark.parametrize(
    ("offset", "value", "cause"), [(14, 0, "damaged"), (8, 9, "unknown way"), (6, 1, "password")], ids=str
)
def test_a_member_that_cannot_be_unpacked_is_kept_packed(take_in, offset, value, cause):
    packed = with_first_member_changed(offset, value)
    take_in({"all.zip": packed})
    document = stored("all.zip/Plan.txt")
    assert (document.title, document.filename) == ("Plan", "Plan.txt.zip") and cause in document.problem
    (member,) = zipfile.ZipFile(io.BytesIO(original(document))).infolist()
    end = 30 + len("Plan.txt") + member.compress_size
    assert original(document)[:end] == packed[:end]
    assert stored("all.zip/good.txt").text.content == "Fine"


def test_a_file_that_the_drive_cannot_give_costs_only_itself(take_in, drive, monkeypatch):
    def vanish(file):
        if not file.name.endswith("bad.txt"):
            return store(file)
        (drive / "bad.txt").unlink()
        raise OSError(errno.EIO, "Input/output error")

    store = arrivals.store_original
    monkeypatch.setattr(arrivals, "store_original", vanish)
    report = take_in({"bad.txt": "One", "good.txt": "Two"})
    assert (report.added, report.problems.get().detail) == (2, "Input/output error")


def test_ids_and_folders_of_any_length_are_stored_once(collection, drive):
    long = random.Random(0).randbytes(3000).hex()
    text = "\n".join(json.dumps({"title": long + end, "folder": long}) for end in "ab")
    source = samples.write(drive, {"a.jsonl": text}) / "a.jsonl"
    assert [counts(import_now(collection, source)) for _ in range(2)] == [{"added": 2}, {"unchanged": 2}]
    assert Document.objects.count() == 2


def test_locked_and_scanned_pdfs_can_be_downloaded_and_say_why_they_have_no_text(
    take_in, reader, client_of, monkeypatch, tmp_path
):
    monkeypatch.setenv("PATH", str(tmp_path))  # no Tesseract
    files = {
        "locked.pdf": (samples.pdf(password="secret"), "needs a password"),
        "guarded.pdf": (samples.pdf(password="", owner_password="secret"), "harbour authority"),
        "scan.pdf": (samples.scan("Text", "PDF", title="Lease", author="Bo Li"), "Install Tesseract"),
    }
    take_in({name: data for name, (data, _) in files.items()})
    client = client_of(reader)
    for name, (data, shown) in files.items():
        assert shown in client.get(reverse("document", args=[stored(name).pk]), follow=True).text
        assert client.get(reverse("download", args=[stored(name).pk])).getvalue() == data
    assert (stored("scan.pdf").title, stored("scan.pdf").authors) == ("Lease", ["Bo Li"])
