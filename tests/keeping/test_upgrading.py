"""Real processes of this release and of a later one, which has one more migration."""

import os
import sqlite3
from contextlib import closing

import pytest
from django.db.migrations.loader import MigrationLoader

from tests.keeping.conftest import LATEST, Site, unpack
from topictree_site.library import migrations
from topictree_site.workflows.database import delete_old_copies

MIGRATION = """
from django.db import migrations, models

class Migration(migrations.Migration):
    dependencies = [{last!r}]
    operations = [
        migrations.AddField("document", "shelf", models.IntegerField(db_default=7)),
        migrations.RunSQL("UPDATE library_collection SET name = name || ' (migrated)'"),
    ]
"""


@pytest.fixture
def later_release(tmp_path, settings):
    (package := tmp_path / "code" / "later").mkdir(parents=True)
    (package / "__init__.py").write_text(f"__path__ += {list(migrations.__path__)!r}")
    (last,) = MigrationLoader(None).graph.leaf_nodes("library")
    (package / "9999_later.py").write_text(MIGRATION.format(last=last))
    (package.parent / "later_settings.py").write_text(
        "from topictree_site.settings import *\nMIGRATION_MODULES = {'library': 'later'}"
    )
    return {
        "PYTHONPATH": f"{settings.BASE_DIR}{os.pathsep}{package.parent}",
        "DJANGO_SETTINGS_MODULE": "later_settings",
    }


def ask(database, query):
    with closing(sqlite3.connect(database)) as opened, opened:
        return [value for (value,) in opened.execute(query)]


def test_two_processes_copy_and_migrate_once_and_the_old_release_then_refuses(tmp_path, later_release):
    old = Site(unpack(LATEST, tmp_path / "data"))
    new = Site(old.folder, **later_release)
    ask(old.database, "UPDATE sqlite_sequence SET seq = 5000 WHERE name = 'library_document'")
    new.run("backup", tmp_path / "before.tar")  # which must not migrate
    both = [new.start("verify"), new.start("migrate")]
    printed = "".join(process.communicate(timeout=300)[1] for process in both)
    assert [process.returncode for process in both] == [0, 0] and printed.count("A copy of it is kept") == 1, printed

    (copy,) = (old.folder / "before-upgrade").iterdir()
    assert copy.stat().st_mode & 0o777 == 0o600
    assert ask(copy, "SELECT MIN(name) FROM library_collection") == ["Handbook"]
    assert ask(new.database, "SELECT MIN(name) FROM library_collection") == ["Handbook (migrated)"]
    assert ask(new.database, "SELECT seq FROM sqlite_sequence WHERE name = 'library_document'") == [5000]

    before = old.database.read_bytes()
    assert "newer release of Topictree" in old.run("serve", "--port", 0, status=1)
    assert old.database.read_bytes() == before
    old.run("restore", tmp_path / "before.tar", "--replace")
    assert ask(old.database, "SELECT MIN(name) FROM library_collection") == ["Handbook"]


def test_a_later_release_migrates_a_backup_of_this_one(tmp_path, later_release):
    site = Site(tmp_path / "data", **later_release)
    site.run("restore", LATEST / "backup.tar")
    assert ask(site.database, "SELECT MIN(name) FROM library_collection") == ["Handbook (migrated)"]
    assert ask(site.database, "SELECT DISTINCT shelf FROM library_document") == [7]
    assert ask(site.database, "SELECT COUNT(*) FROM library_search('walnut*')") == [1]
    assert site.database.stat().st_mode & 0o777 == 0o600


def test_a_copy_from_before_an_upgrade_goes_after_a_month(tmp_path, settings):
    settings.DATA_DIR = tmp_path
    (folder := tmp_path / "before-upgrade").mkdir()
    for name in ("topictree-schema-1.sqlite3", "topictree-schema-2.sqlite3"):
        (folder / name).touch()
    os.utime(folder / "topictree-schema-1.sqlite3", (0, 0))
    delete_old_copies()
    assert [copy.name for copy in folder.iterdir()] == ["topictree-schema-2.sqlite3"]
