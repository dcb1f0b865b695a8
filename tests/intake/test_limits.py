import struct
import zipfile
import zlib

import pytest

from tests.intake import samples
from topictree_site.readers import children, limits, pool
from topictree_site.readers.entries import list_entries
from topictree_site.readers.limits import MB, Limits

CAPPED = Limits(memory_bytes=400 * MB)


def causes(source, chosen=CAPPED):
    readings = pool.read_entries(list_entries(source, print), chosen)
    return {record.id: record.problem for record in pool.records_of(readings, id)}


def test_a_parser_that_hangs_crashes_or_hoards_costs_one_file(drive, monkeypatch):
    monkeypatch.setattr(children, "CHILD_MODULE", "tests.intake.unruly_child")
    good = {f"{number}.txt": "fine" for number in range(9)}
    bad = {"1a.txt": "hang", "3a.txt": "crash", "5a.zip": samples.archive({"in.txt": "hoard"})}
    assert causes(samples.write(drive, good | bad), CAPPED._replace(seconds=3)) == {
        **dict.fromkeys(good, ""),
        "1a.txt": "timeout",
        "3a.txt": "crash",
        "5a.zip/in.txt": "memory",
    }


def test_a_child_that_cannot_start_is_not_blamed_on_the_files(drive, monkeypatch):
    monkeypatch.setattr(children, "CHILD_MODULE", "no_such_module")
    with pytest.raises(ChildProcessError):
        causes(samples.write(drive, {"a.txt": "fine"}))


def test_files_past_a_limit_are_refused_under_a_memory_cap(drive):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    with (drive / "huge.pdf").open("wb") as file:
        file.truncate(CAPPED.file_bytes + 1)
    with (
        zipfile.ZipFile(drive / "bomb.zip", "w", zipfile.ZIP_DEFLATED) as bomb,
        bomb.open("word/document.xml", "w") as member,
    ):
        for _ in range(limits.EXPANSION_FLOOR // MB + 1):
            member.write(bytes(MB))
    nested = samples.archive({"a.txt": "deep"})
    for _ in range(limits.NESTING):
        nested = samples.archive({"z.zip": nested})
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 50_000, 50_000, 8, 2, 0, 0, 0))
    bomb = (drive / "bomb.zip").read_bytes()
    files = {
        "bomb.docx": bomb,
        "wrapped.zip": samples.archive({"bomb.zip": bomb}),
        "deep.zip": nested,
        "vast.png": b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", b""),
        "long.txt": "word " * limits.TEXT_CHARACTERS,
    }
    assert causes(samples.write(drive, files)) == {
        "huge.pdf": "too_large",
        "bomb.zip": "expands",
        "bomb.docx": "expands",
        "wrapped.zip/bomb.zip": "expands",
        "deep.zip" + "/z.zip" * limits.NESTING: "nested",
        "vast.png": "pixels",
        "long.txt": "cut",
    }
