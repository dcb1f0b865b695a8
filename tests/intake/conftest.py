import pytest

from tests.intake.samples import write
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
