import os
import re
import signal
import socket
import subprocess
import urllib.request

import pytest

from tests.waiting import until
from topictree_site.jobs.models import Job, State
from topictree_site.library.models import Collection
from topictree_site.workflows.first_start import wants_demo
from topictree_site.workflows.rebuilding import start_rebuild


def test_serve_imports_invites_works_and_stops_with_its_workers(start_command, tmp_path):
    drive = tmp_path / "Bob's $HOME"
    drive.mkdir()
    (drive / "payroll.txt").write_text("Salaries are paid monthly.")
    server = start_command("serve", "--port", 0, "--demo", "--source", drive, stdout=subprocess.PIPE)
    assert "is running" in server.stdout.readline()
    assert "choose a password at" in server.stdout.readline()
    link = re.search(r"http://127\.0\.0\.1:\d+/welcome/\S+", server.stdout.readline()).group()
    browser = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor())
    assert b"Your user name is <strong>admin" in browser.open(link).read()

    collection = Collection.objects.get(name="Bob's $HOME", builds__is_live=True)
    job = start_rebuild(collection)
    worker = until(Job.objects.filter(pk=job.pk, state=State.DONE).first).pid
    server.send_signal(signal.SIGTERM)
    assert server.wait(20) == 0
    with pytest.raises(ProcessLookupError):
        os.kill(worker, 0)


def test_a_port_that_is_taken_is_named(start_command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        server = start_command("serve", "--port", taken.getsockname()[1], stderr=subprocess.PIPE)
        errors = server.communicate(timeout=30)[1]
    assert server.returncode == 1 and "Choose another port" in errors and "Traceback" not in errors


def test_only_an_empty_site_gets_the_demo(db):
    assert wants_demo()
    Collection.objects.create(name="Ours")
    assert not wants_demo()
