import errno
import gzip
import io
import json
import tarfile

import pytest
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command
from django.db import connection
from django.db.migrations.loader import MigrationLoader

from tests.keeping.conftest import elsewhere, erase, is_stored
from topictree_site.jobs.progress import Progress
from topictree_site.library.originals import storage_name
from topictree_site.workflows.backup import archive
from topictree_site.workflows.backup.restoring import check
from topictree_site.workflows.backup.tables import PASSING_TABLES, tables_of
from topictree_site.workflows.backup.writing import back_up
from topictree_site.workflows.housekeeping import delete_due_files


def test_it_holds_one_moment_while_documents_are_erased_and_imported(drive, admin):
    doomed, arrived = drive(kept="This stays.", doomed="This goes."), []

    def meanwhile(progress):
        if not arrived:  # the first table has just been written
            elsewhere(erase, admin, doomed)
            arrived.append(elsewhere(lambda: drive(late="This comes too late.")))
            elsewhere(delete_due_files)

    summary = back_up(output := io.BytesIO(), Progress(watcher=meanwhile))
    with tarfile.open(fileobj=io.BytesIO(output.getvalue())) as tar:
        contents = {member.name: tar.extractfile(member).read() for member in tar}
    (texts,) = (gzip.decompress(part) for name, part in contents.items() if "/library_documenttext/" in name)
    assert {json.loads(line)[-1] for line in texts.splitlines()} == {"This stays.", "This goes."}
    assert {each for name, each in contents.items() if name.startswith("files/")} == {b"This stays.", b"This goes."}
    assert (summary.documents, summary.faulty, summary.rows["library_erasure"]) == (2, 0, 0)

    delete_due_files()
    assert not is_stored(doomed.original) and is_stored(arrived[0].original)


def test_every_table_is_backed_up_or_known_not_to_be(db):
    others = set(connection.introspection.table_names()) - set(tables_of(MigrationLoader(None).project_state()))
    remade = ("library_search", "django_migrations", "django_tasks_database_")
    assert {table for table in others if not table.startswith(remade)} <= PASSING_TABLES


def test_only_its_owner_can_read_it_and_nothing_is_overwritten_unasked(drive, tmp_path):
    drive(note="A note.")
    call_command("backup", file := tmp_path / "new folder" / "site.tar")
    assert file.stat().st_mode & 0o777 == 0o600
    with pytest.raises(CommandError, match="exists already"):
        call_command("backup", file)
    for other in (tmp_path / "drive", tmp_path / "drive" / "note.txt"):
        with pytest.raises(CommandError, match="is not a backup"):
            call_command("backup", other, "--replace")
    before = check(file, Progress()).made_at
    call_command("backup", file, "--replace")
    assert check(file, Progress()).made_at > before


def test_a_full_disk_leaves_the_earlier_backup_and_no_draft(drive, tmp_path, monkeypatch):
    def fail(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    drive(note="A note.")
    call_command("backup", file := tmp_path / "backups" / "site.tar")
    earlier = file.read_bytes()
    monkeypatch.setattr(archive.Writer, "add_file", fail)
    with pytest.raises(CommandError, match=r"No backup was made\. No space left"):
        call_command("backup", file, "--replace")
    assert list(file.parent.iterdir()) == [file] and file.read_bytes() == earlier


def test_a_lost_original_is_reported_and_the_rest_is_saved(drive, tmp_path):
    default_storage.delete(storage_name(drive(kept="This stays.", lost="This is lost.").original))
    with pytest.raises(CommandError, match="missing or damaged in the storage: 1") as raised:
        call_command("backup", tmp_path / "site.tar")
    assert raised.value.returncode == 3 and check(tmp_path / "site.tar", Progress())


def test_a_backup_that_lacks_an_original_never_replaces_one_that_has_it(drive, tmp_path):
    document, file = drive(rota="Who cleans the kitchen"), tmp_path / "site.tar"
    call_command("backup", file)
    whole = file.read_bytes()
    default_storage.delete(storage_name(document.original))
    with pytest.raises(CommandError, match="missing or damaged"):
        call_command("backup", file, "--replace")
    assert file.read_bytes() == whole
    assert check(tmp_path / "site.tar.incomplete", Progress())


def test_a_key_from_the_environment_is_not_written_into_it(transactional_db, tmp_path, monkeypatch, settings):
    monkeypatch.setenv("TOPICTREE_SECRET_KEY", settings.SECRET_KEY)
    call_command("backup", tmp_path / "site.tar")
    assert settings.SECRET_KEY not in check(tmp_path / "site.tar", Progress()).model_dump_json()
