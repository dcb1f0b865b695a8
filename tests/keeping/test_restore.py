import errno
import gzip
import json
import random
import sqlite3
import tarfile
from contextlib import closing
from io import BytesIO

import pytest
from django.core.management import CommandError, call_command
from django.db import connections

from tests.keeping.conftest import LATEST, Site, is_stored, unpack
from tests.waiting import until
from topictree_site.jobs.progress import Progress
from topictree_site.library.errors import Refused
from topictree_site.library.models import Collection, Discard, Document
from topictree_site.workflows.backup import archive, restoring
from topictree_site.workflows.backup.restoring import check

BACKUP = LATEST / "backup.tar"


def rewritten(path, files=(), **changes):
    """The sample's manifest with changes, in an archive that is whole."""
    with path.open("wb") as file:
        writer = archive.Writer(file)
        writer.add_manifest(archive.read_manifest(BACKUP).model_copy(update=changes))
        for name in files:
            writer.add_file(name, BytesIO(b"x"), 1)
        writer.finish()
    return path


def test_a_site_with_data_is_replaced_only_when_asked_and_only_whole(drive, facts_of, tmp_path, monkeypatch):
    def fail(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    note = drive(note="Written after the backup.")
    (cut := tmp_path / "cut.tar").write_bytes(BACKUP.read_bytes()[:30_000])
    with pytest.raises(CommandError, match="holds a site already"):
        call_command("restore", BACKUP)
    with pytest.raises(CommandError, match=r"Nothing was restored.*cut short"):
        call_command("restore", cut, "--replace")
    with closing(connections.create_connection("default")) as other, pytest.raises(CommandError, match="in use"):
        other.cursor().execute("SELECT 1 FROM library_user")
        call_command("restore", BACKUP, "--replace")
    with monkeypatch.context() as patch, pytest.raises(CommandError, match="No space left"):
        patch.setattr(restoring, "index_documents", fail)  # nearly the last step
        call_command("restore", BACKUP, "--replace")
    assert Document.objects.get().text.content == "Written after the backup."

    call_command("restore", BACKUP, "--replace")
    assert list(Collection.objects.values_list("name", flat=True)) == ["Handbook", "Mercury"]
    assert is_stored(note.original) and Discard.objects.get().name.endswith(note.original)  # for a week yet


def test_any_cut_or_changed_byte_is_noticed_or_changes_nothing(tmp_path):
    def contents(path):
        return [(member.name, member.content.read()) for member in archive.read_members(path, lambda fraction: None)]

    whole, expected, chance = BACKUP.read_bytes(), contents(BACKUP), random.Random(0)
    with tarfile.open(BACKUP) as tar:
        spans = [range(member.offset, member.offset_data + member.size) for member in tar]
    for trial in range(150):
        at = chance.choice(spans[-1 if trial < 5 else 0 if trial < 15 else chance.randrange(len(spans))])
        changed = whole[:at] + bytes([whole[at] ^ 1 << chance.randrange(8)]) + whole[at + 1 :]
        (file := tmp_path / "changed.tar").write_bytes(whole[:at] if trial % 3 == 0 else changed)
        try:
            archive.read_manifest(file)
            assert contents(file) == expected and trial % 3  # such as a blank in a header
        except Refused as refusal:
            assert "damaged" in str(refusal)


def test_an_archive_that_lost_a_member_is_refused(tmp_path):
    with tarfile.open(BACKUP) as whole, tarfile.open(tmp_path / "less.tar", "w") as less:
        for member in whole:
            if "/library_readershiprule/" not in member.name:
                less.addfile(member, whole.extractfile(member))
    with pytest.raises(Refused, match="damaged"):
        check(tmp_path / "less.tar", Progress())


def test_it_may_have_been_compressed(tmp_path):
    (tmp_path / "site.tar.gz").write_bytes(packed := gzip.compress(BACKUP.read_bytes()))
    assert check(tmp_path / "site.tar.gz", Progress()) == check(BACKUP, Progress())
    (tmp_path / "site.tar.gz").write_bytes(packed[: len(packed) // 2])
    with pytest.raises(Refused, match="cut short"):
        check(tmp_path / "site.tar.gz", Progress())


def test_what_is_no_backup_or_from_a_newer_release_is_refused(db, tmp_path):
    (tmp_path / "empty").touch()
    for file, cause in [
        (tmp_path / "absent.tar", "No such file"),
        (tmp_path, "is not a file"),
        (tmp_path / "empty", "not a Topictree backup"),
        (LATEST / "facts.json", "not a Topictree backup"),
        (LATEST / "data.tar.gz", "not a Topictree backup"),
        (rewritten(tmp_path / "1", release="99.0.0"), r"newer Topictree \(99.0.0\)"),
        (rewritten(tmp_path / "2", format=archive.FORMAT + 1), "newer Topictree"),
        (rewritten(tmp_path / "3", migrations=[("library", "9999_later")]), "newer Topictree.*library.9999_later"),
        (rewritten(tmp_path / "4", files=["../secret-key"]), "damaged"),
    ]:
        with pytest.raises(CommandError, match=cause):
            call_command("restore", file, "--check")


def test_another_programs_database_is_never_replaced(tmp_path):
    site = Site(tmp_path)
    with closing(sqlite3.connect(site.database)) as database:
        database.execute("CREATE TABLE invoices (amount)")
    assert "has the table invoices" in site.run("restore", BACKUP, "--replace", status=1)
    with closing(sqlite3.connect(site.database)) as database:
        assert database.execute("SELECT name FROM sqlite_master").fetchall() == [("invoices",)]


def rows_of(database):
    """As SQLite has them, but for the spelling of JSON."""
    with closing(sqlite3.connect(database)) as opened:
        names = [name for (name,) in opened.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        tables = [
            name for name in names if not name.startswith(("django_migrations", "django_tasks", "library_search"))
        ]

        def plain(value):
            is_json = isinstance(value, str) and value.startswith(("{", "["))
            return json.dumps(json.loads(value), sort_keys=True) if is_json else value

        return {table: {tuple(map(plain, row)) for row in opened.execute(f"SELECT * FROM {table}")} for table in tables}


def test_a_site_moves_to_postgresql_and_s3_and_back_unchanged(postgresql, s3, tmp_path):
    first, last = Site(unpack(LATEST, tmp_path / "first")), Site(tmp_path / "last")
    large = Site(tmp_path / "large", DATABASE_URL=postgresql.url, TOPICTREE_SECRET_KEY="k" * 50, **s3.environment)
    first.run("verify")
    with closing(sqlite3.connect(first.database)) as opened, opened:
        # Values that only SQLite takes
        unfit = ("a\0b" + "c" * 600, r'["\u0000", "\ud800", "\\u0000", "\ud83d\ude00"]')
        opened.execute("UPDATE library_document SET title = ?, tags = ? WHERE id = 1", unfit)
        opened.execute("UPDATE trees_topic SET closeness = 9e999")
    with (tmp_path / "1.tar").open("wb") as piped:
        first.run("backup", "-", stdout=piped)
    printed = large.run("restore", tmp_path / "1.tar")
    assert "library_document.title" in printed and "library_document.tags" in printed and "another secret" in printed
    large.run("backup", tmp_path / "2.tar")
    last.folder.mkdir()
    last.database.write_bytes(b"What is left of a database. " * 200)
    assert "holds a site already" in last.run("restore", tmp_path / "2.tar", status=1)
    last.run("restore", tmp_path / "2.tar", "--replace")

    with closing(sqlite3.connect(first.database)) as opened, opened:
        fitted = ("a\ufffdb" + "c" * 497, r'["\ufffd", "\ufffd", "\\u0000", "\ud83d\ude00"]')
        opened.execute("UPDATE library_document SET title = ?, tags = ? WHERE id = 1", fitted)
    before, after = rows_of(first.database), rows_of(last.database)
    assert len(after["library_change"] - before["library_change"]) == 2  # the two restores
    counters = {row for row in before["sqlite_sequence"] if row[0] in before and row[0] != "library_change" and row[1]}
    assert counters <= after["sqlite_sequence"]
    assert {table for table in before if before[table] != after[table]} == {"library_change", "sqlite_sequence"}

    def files_of(site):
        return {path.name: path.read_bytes() for path in (site.folder / "files").rglob("*") if path.is_file()}

    assert files_of(last) == files_of(first) != {}


@pytest.mark.parametrize(("old", "new"), [(b"\n", b"\r\n"), (b"\0", b""), (b"topictree", b"\xef\xbb\xbftopictree")])
def test_a_backup_that_was_copied_as_text_is_refused(tmp_path, old, new):
    (tmp_path / "site.tar").write_bytes(BACKUP.read_bytes().replace(old, new))
    with pytest.raises(Refused, match="damaged"):
        check(tmp_path / "site.tar", Progress())


def test_a_killed_restore_leaves_the_site_as_it_was(tmp_path):
    site = Site(unpack(LATEST, tmp_path / "data"))
    before = site.database.read_bytes()
    with site.start("restore", BACKUP, "--replace") as restore:
        until(lambda: restore.poll() is not None or any(site.folder.glob("*.restoring/*.sqlite3")))
        restore.kill()
    assert restore.returncode < 0 and site.database.read_bytes() == before
