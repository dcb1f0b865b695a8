"""What each release stored keeps opening. `make_release.py` keeps a sample of it."""

import shutil
import tomllib

import pytest
from django.core.management import call_command
from django.db import connection

from tests.keeping.conftest import LATEST, unpack
from tests.keeping.make_release import RELEASES
from tests.keeping.sample_site import assert_everything_is_there
from topictree_site.release import RELEASE
from topictree_site.workflows.backup.replacing import refuse_if_in_use
from topictree_site.workflows.database import prepare_database

each_release = pytest.mark.parametrize("release", sorted(RELEASES.iterdir()), ids=lambda path: path.name)


def test_this_release_is_named_alike_everywhere_and_has_a_sample(settings):
    assert tomllib.loads((settings.BASE_DIR / "pyproject.toml").read_text())["project"]["version"] == RELEASE
    assert f"## {RELEASE}" in (settings.BASE_DIR / "CHANGELOG.md").read_text(encoding="utf-8")
    assert LATEST.is_dir()


@each_release
def test_its_data_folder_is_migrated_and_has_everything(release, transactional_db, facts_of, settings, tmp_path):
    if connection.vendor != "sqlite":
        pytest.skip("a data folder holds a SQLite database")
    settings.MEDIA_ROOT = unpack(release, tmp_path) / "files"
    refuse_if_in_use()
    for name in ("topictree.sqlite3", "secret-key"):
        shutil.copyfile(tmp_path / name, settings.DATA_DIR / name)
    prepare_database()
    call_command("verify")
    assert_everything_is_there(facts_of(release))


@each_release
def test_its_backup_is_restored_and_has_everything(release, transactional_db, facts_of):
    call_command("restore", release / "backup.tar")
    call_command("verify")
    assert_everything_is_there(facts_of(release))
