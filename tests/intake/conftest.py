from itertools import count

import pytest

from tests.intake.samples import write
from topictree_site.readers import pool, unpacking
from topictree_site.readers.entries import file_entry
from topictree_site.readers.files import read_entry
from topictree_site.readers.limits import DEFAULT_LIMITS
from topictree_site.readers.sources import read_source
from topictree_site.workflows.importing.running import import_now


@pytest.fixture
def drive(tmp_path):
    (tmp_path / "drive").mkdir()
    return tmp_path / "drive"


@pytest.fixture
def read_one(drive, tmp_path):
    """Reads a file in this process, which is quicker than starting a child."""

    def read(name, data):
        entry = file_entry(write(drive, {name: data}) / name)
        return read_entry(entry, str(tmp_path / "part"), DEFAULT_LIMITS).record

    return read


@pytest.fixture
def without_children(monkeypatch, tmp_path):
    """Imports read their files in this process, which is quicker, and where a test can patch the readers."""

    class Here:
        directory = str(tmp_path / "scratch")
        scratch_names = map(f"{directory}/{{}}".format, count())

        def __init__(self, work, *arguments, **options):
            self.work, self.first = work, []
            self.put_first = self.first.extend
            self.close = unpacking._open_archive.cache_clear  # as the end of a child would

        def answers(self, tasks):
            while task := self.first.pop(0) if self.first else next(tasks, None):
                yield [(task, self.work(task))]

    (tmp_path / "scratch").mkdir()
    monkeypatch.setattr(pool, "Children", Here)


@pytest.fixture
def read_all():
    """The records of a source by id, and its problems as {where: cause}."""

    def read(source, **options):
        problems = []
        records = list(read_source(source, problems.append, **options))
        assert len({record.id for record in records}) == len(records)
        return {r.id: r for r in records}, {each.where: each.cause for each in problems}

    return read


@pytest.fixture
def take_in(collection, drive):
    """Writes files to the drive, and imports it."""
    return lambda files=(), **options: import_now(collection, write(drive, dict(files)), **options)


@pytest.fixture
def take_list(collection, drive):
    """Imports rows of a title, a folder and a content."""
    return lambda *rows: import_now(
        collection, write(drive, {"l.csv": "\n".join(["Title,Folder,Content", *rows])}) / "l.csv"
    )
