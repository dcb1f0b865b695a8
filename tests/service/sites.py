"""A whole site in processes of its own, and ways to disturb it from outside."""

import hashlib
import json
import os
import random
import re
import signal
import string
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from uuid import uuid4

import psutil
import pytest
import requests
from django.conf import settings
from django.contrib.auth.hashers import PBKDF2PasswordHasher
from django.contrib.contenttypes.models import ContentType
from django.core.management import call_command
from django.db import connections
from django.db.utils import ConnectionHandler
from django.test import override_settings

from tests import sample
from tests.conftest import PASSWORD
from tests.servers import free_port
from tests.waiting import until
from topictree_site.api.tokens import make_token
from topictree_site.deployment import database_at, storage_at
from topictree_site.jobs.models import Job, State
from topictree_site.library.models import Collection, Document, Role, User
from topictree_site.library.originals import open_original
from topictree_site.trees.models import Build, BuildState
from topictree_site.workflows.importing.running import find_source, start_import
from topictree_site.workflows.rebuilding import start_rebuild

DOCUMENTS, MORE = 300, 1500  # in the site, and in the large drive
PATIENCE = 240  # seconds; only a failing test waits this long


def write_drive(folder, count, name="note"):
    chance = random.Random(name)
    for number in range(count):
        subject, words = chance.choice(list(sample.SUBJECTS.items()))
        own_words = ["".join(chance.choices(string.ascii_lowercase, k=12)) for _ in range(12)]
        (folder / subject).mkdir(parents=True, exist_ok=True)
        text = " ".join(chance.choices(words.split(), k=25) + own_words)
        (folder / subject / f"{name} {number}.txt").write_text(text)
    return folder


class Site:
    def __init__(self, folder, **environment):
        self.folder, self.data = folder, folder / "data"
        ours = ("TOPICTREE_", "DATABASE_URL", "REDIS_URL", "DJANGO_")
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
        self.environment |= {
            "PYTHONPATH": str(settings.BASE_DIR),
            "TOPICTREE_DATA": str(self.data),
            "TOPICTREE_SECRET_KEY": "the same on every machine of this site, and used in tests only",
            "TOPICTREE_RATE_FACTOR": "1000",
            "TOPICTREE_WORKERS": "0",
            **environment,
        }
        self.prefix = []
        self.processes = []
        self._log = folder / "log"

    def start(self, *arguments, **environment):
        command = [*self.prefix, sys.executable, "-m", "topictree_site", *map(str, arguments)]
        with self._log.open("a") as log:
            process = subprocess.Popen(command, env=self.environment | environment, stdout=log, stderr=log)
        self.processes.append(process)
        return process

    def run(self, *arguments):
        assert self.start(*arguments).wait(PATIENCE) == 0, self.log

    def serve(self, port=None, **environment):
        port = port or free_port()
        return Web(self.start("serve", "--port", port, **environment), f"http://127.0.0.1:{port}")

    @property
    def log(self):
        return self._log.read_text() if self._log.exists() else ""

    def stop(self):
        for process in self.processes:
            process.terminate()
            process.send_signal(signal.SIGCONT)
        for process in self.processes:
            with suppress(subprocess.TimeoutExpired):
                process.wait(30)
            process.kill()
        print(self.log)

    @contextmanager
    def as_default(self):
        """This thread's models and storage are the site's."""
        database = database_at(self.environment.get("DATABASE_URL", ""), self.data / "topictree.sqlite3")
        storages = settings.STORAGES | {"default": storage_at(self.environment.get("TOPICTREE_FILES", ""))}
        usual = connections["default"]
        connections["default"] = ConnectionHandler({"default": database})["default"]
        ContentType.objects.clear_cache()
        try:
            with override_settings(DATA_DIR=self.data, MEDIA_ROOT=self.data / "files", STORAGES=storages):
                yield self
        finally:
            connections["default"].close()
            connections["default"] = usual
            ContentType.objects.clear_cache()

    def assert_sound(self, documents):
        """No job is left, these many documents are stored whole, and the live tree has each of them once."""
        until(lambda: not Job.objects.active().exists(), PATIENCE)
        assert list(Job.objects.filter(state=State.FAILED).values_list("function", "error")) == []
        assert Document.objects.filter(problem="").count() == Document.objects.count() == documents
        for digest in Document.objects.values_list("original", flat=True):
            with open_original(digest) as file:
                assert hashlib.sha256(file.read()).hexdigest() == digest
        assert self.documents_in_tree() == sorted(Document.objects.values_list("source_id", flat=True))
        assert not Build.objects.exclude(state=BuildState.READY).exists()
        sample.assert_in_order(Collection.objects.get())

    def documents_in_tree(self):
        out = self.folder / f"{uuid4()}.json"
        call_command("export", "--tree", "se", "--format", "json", "--out", out)
        nodes, found = [json.loads(out.read_text())], []
        while nodes:
            found += nodes[-1]["documents"]
            nodes += nodes.pop()["children"]
        return sorted(found)


class Web:
    """A web process, and a client of it."""

    def __init__(self, process, url):
        self.process, self.url = process, url
        self.client = requests.Session()
        self.client.trust_env = False

    def ready(self, token=None):
        until(lambda: self.process.poll() is not None or self._answers(), PATIENCE)
        assert self.process.poll() is None
        if token:
            self.client.headers["Authorization"] = f"Bearer {token}"
        return self

    def _answers(self):
        with suppress(requests.ConnectionError):
            return self.health()

    def health(self):
        return self.client.get(f"{self.url}/health/", timeout=PATIENCE).json()

    def api(self, method, path, **options):
        return self.client.request(method, f"{self.url}/api/v1/{path}", timeout=PATIENCE, **options)

    def upload(self, texts, collection=1):
        files = [("files", (name, text)) for name, text in texts.items()]
        return self.api("POST", f"collections/{collection}/uploads", files=files)

    def sign_in(self, username, password, **options):
        form = self.client.get(f"{self.url}/sign-in/")
        token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', form.text)[1]
        fields = {"csrfmiddlewaretoken": token, "username": username, "password": password}
        options["headers"] = {"Origin": self.url, **options.get("headers", {})}
        return self.client.post(f"{self.url}/sign-in/", fields, allow_redirects=False, **options)


def add_person(name):
    """With a password that a real site can check, though in few rounds."""
    password = PBKDF2PasswordHasher().encode(PASSWORD, "salt" * 6, iterations=10)
    User.objects.filter(pk=User.objects.create_user(name, role=Role.ADMIN).pk).update(password=password)


def admin_token():
    return make_token(User.objects.create_user("tester", role=Role.ADMIN), "tests", may_write=True)


def freeze_when(process, condition, otherwise=lambda: None):
    """Lets the process run in short steps, and leaves it frozen at a moment at which the condition holds."""

    def step():
        process.send_signal(signal.SIGSTOP)
        until(lambda: psutil.Process(process.pid).status() == psutil.STATUS_STOPPED, pause=0.002)
        time.sleep(0.01)  # what it has already sent to the database takes effect
        if condition():
            return True
        process.send_signal(signal.SIGCONT)
        otherwise()

    until(step, PATIENCE, pause=0.02)


def kill(process):
    """Its children must notice by themselves."""
    children = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    process.wait()
    until(lambda: not any(map(_is_alive, children)))


def _is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE


def only_on(database):
    return pytest.mark.parametrize("site", [database], indirect=True)


def import_later(drive):
    return start_import(find_source(Collection.objects.get(), drive)).job


def is_half_imported():
    return DOCUMENTS < Document.objects.count() < DOCUMENTS + MORE


def unfinished_builds():
    return Build.objects.filter(state__in=[BuildState.BUILDING, BuildState.WRITTEN])


def is_building():
    """The documents are read, and nothing of the tree is saved."""
    return any(build.attributes and not build.topics.exists() for build in unfinished_builds())


def is_saving():
    return unfinished_builds().filter(topics__isnull=False).exists()


def freeze_in_a_rebuild(worker, condition):
    """Asks for rebuilds until one is caught at that moment, and gives its job."""

    def rebuild():
        if not Job.objects.active().exists():
            start_rebuild(Collection.objects.get(), afresh=True)

    freeze_when(worker, condition, otherwise=rebuild)
    return Job.objects.get(state=State.RUNNING)
