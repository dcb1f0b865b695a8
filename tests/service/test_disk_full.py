"""A small file system of the test's own, in a namespace that needs no privileges."""

import errno
import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from django.db import connection

from tests.servers import lacking, require
from tests.service.sites import DOCUMENTS, MORE, PATIENCE, admin_token, import_later, only_on
from tests.waiting import until
from topictree_site.library.models import Document

MB = 2**20


@contextmanager
def on_a_small_disk(site):
    """The site's processes have their data folder on it; afterwards it is copied back. Gives a file to fill it with."""
    connection.close()
    script = 'mount -t tmpfs -o size=128m small "$0" && echo mounted && read end'
    command = [require("unshare"), "--map-root-user", "--mount", "sh", "-c", script, site.data]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            lacking("this system allows no user namespaces")
        disk = Path(f"/proc/{holder.pid}/root{site.data}")
        shutil.copytree(site.data, disk, dirs_exist_ok=True)
        site.prefix = [require("nsenter"), f"--target={holder.pid}", "--user", "--mount", "--preserve-credentials"]
        yield disk / "ballast"
        site.stop()
        shutil.move(site.data, site.folder / "before")
        shutil.copytree(Path(f"/proc/{holder.pid}/root{site.folder}/before"), site.data)


def fill(ballast, but=0):
    with pytest.raises(OSError) as refusal, ballast.open("ab", buffering=0) as file:
        while True:
            file.write(bytes(MB))
    assert refusal.value.errno == errno.ENOSPC
    os.truncate(ballast, ballast.stat().st_size - but)


@only_on("sqlite")
def test_work_waits_for_room_while_the_site_can_still_be_read(site, large_drive):
    token, job, document = admin_token(), import_later(large_drive), Document.objects.first()
    with on_a_small_disk(site) as ballast:
        web = site.serve().ready(token)
        assert web.upload({"kept.txt": "The payslip was acknowledged."}).status_code == 202
        tree = web.api("GET", "collections/1/trees/se").json()

        fill(ballast, but=2 * MB)
        site.start("worker")
        until(lambda: f"Job {job.pk} " in site.log and "is tried again" in site.log, PATIENCE)
        fill(ballast)
        refused = web.upload({"refused.txt": "No room for this payslip. " * 100_000})
        assert refused.status_code == 503 and "disk is full" in refused.text
        assert web.api("GET", f"documents/{document.pk}/download").content == document_text(document)
        assert web.api("GET", "collections/1/trees/se").json().keys() == tree.keys()

        ballast.unlink()
        assert web.upload({"later.txt": "There is room for this payslip."}).status_code == 202
        until(
            lambda: {each["state"] for each in web.api("GET", "jobs").json()["items"]} <= {"done", "cancelled"},
            PATIENCE,
        )
    site.assert_sound(DOCUMENTS + MORE + 2)


def document_text(document):
    return Path(document.source_path).read_bytes()
