import json
import os
import subprocess
import sys
import tarfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.conf import settings as django_settings
from django.core.files.storage import default_storage
from django.db import connection

from tests.keeping.make_release import RELEASES
from topictree_site.library.models import Document
from topictree_site.library.originals import storage_name
from topictree_site.release import RELEASE
from topictree_site.workflows import binning
from topictree_site.workflows.importing.running import import_now

LATEST = RELEASES / RELEASE


@pytest.fixture
def facts_of(settings):
    """What was noted of a release's sample site. Its secret key is in force from then on."""
    key_file = settings.DATA_DIR / "secret-key"
    own_key = key_file.read_text()

    def facts(release):
        settings.SECRET_KEY = key_file.read_text()
        return json.loads((release / "facts.json").read_text(encoding="utf-8"))

    yield facts
    key_file.write_text(own_key)


def unpack(release, folder):
    with tarfile.open(release / "data.tar.gz") as packed:
        packed.extractall(folder, filter="data")
    return folder


class Site:
    """A data folder of its own, on SQLite unless its environment says otherwise."""

    def __init__(self, folder, **environment):
        self.folder, self.database = folder, folder / "topictree.sqlite3"
        self.environment = {name: value for name, value in os.environ.items() if name != "DATABASE_URL"} | {
            "TOPICTREE_DATA": str(folder),
            "PYTHONPATH": str(django_settings.BASE_DIR),
            "DJANGO_SETTINGS_MODULE": "topictree_site.settings",
            **environment,
        }

    def start(self, *arguments, **options):
        command = [sys.executable, "-m", "topictree_site", *map(str, arguments)]
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
        return subprocess.Popen(command, env=self.environment, **options)

    def run(self, *arguments, status=0, **options):
        """Gives all that it printed."""
        process = self.start(*arguments, **options)
        printed = "".join(filter(None, process.communicate(timeout=300)))
        assert (process.returncode, "Traceback" in printed) == (status, False), printed
        return printed


@pytest.fixture
def drive(transactional_db, collection, tmp_path):
    """`drive(name=text)` imports those files, and gives the last one's document."""
    (folder := tmp_path / "drive").mkdir()

    def add(**texts):
        for name, text in texts.items():
            (folder / f"{name}.txt").write_text(text)
        import_now(collection, folder)
        return Document.objects.get(source_id=f"{name}.txt")

    return add


def erase(admin, document):
    binning.bin_documents(admin, [document])
    binning.erase_documents(admin, [document])


def is_stored(digest):
    return default_storage.exists(storage_name(digest))


def elsewhere(work, *arguments):
    """Does it now, on another connection to the database."""

    def closing_afterwards():
        try:
            return work(*arguments)
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(closing_afterwards).result()
