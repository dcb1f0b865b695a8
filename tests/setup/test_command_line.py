import os
import stat
import subprocess
import sys

import pytest
from django.conf import settings


def run(data, *arguments, cwd=None, **variables):
    environment = os.environ | {"TOPICTREE_DATA": str(data), "DATABASE_URL": ""} | variables
    environment.pop("DJANGO_SETTINGS_MODULE", None)
    return subprocess.run([sys.executable, *arguments], env=environment, cwd=cwd, capture_output=True, text=True)


MANAGE = str(settings.BASE_DIR / "manage.py")


@pytest.mark.parametrize("arguments", [["--help"], ["inspect", "note.txt"], ["tree", "."]])
def test_commands_without_a_database_load_no_django_and_write_nothing(tmp_path, arguments):
    (tmp_path / "note.txt").write_text("Salaries are paid monthly.")
    result = run(tmp_path / "data", "-X", "importtime", MANAGE, *arguments, cwd=tmp_path)
    assert result.returncode == 0 and result.stdout
    assert "django" not in result.stderr and not (tmp_path / "data").exists()


def test_a_new_data_folder_is_private_and_has_its_own_key(tmp_path):
    result = run(tmp_path / "data", MANAGE, "rebuild")
    assert result.returncode == 1 and "no collection yet" in result.stderr
    assert stat.S_IMODE((tmp_path / "data").stat().st_mode) == 0o700
    assert (tmp_path / "data" / "secret-key").read_text() not in ("", settings.SECRET_KEY)


def test_an_impossible_data_folder_is_named(tmp_path):
    (tmp_path / "file").touch()
    result = run(tmp_path / "file" / "data", MANAGE, "rebuild")
    assert result.returncode == 1 and "TOPICTREE_DATA" in result.stderr and "Traceback" not in result.stderr
