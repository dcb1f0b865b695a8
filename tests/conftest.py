import gzip
import json
import os
import subprocess
import sys
import threading
from itertools import islice
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from django.conf import settings as django_settings
from django.contrib.auth.models import Group
from django.db import connection
from django.test import Client
from django.utils import translation
from hypothesis import settings as hypothesis_settings

from tests import sample
from tests.servers import postgresql, postgresql_server, redis, require, s3, s3_server  # noqa: F401 (fixtures)
from topictree_site.jobs.models import Job, State
from topictree_site.jobs.running import execute
from topictree_site.library.collections import create_collection
from topictree_site.library.models import Role, User
from topictree_site.workflows.restricting import restrict_folder

SHARED = Path(__file__).resolve().parents[2] / "shared"
PASSWORD = "correct horse battery"

# Playwright keeps an event loop in the main thread, which Django takes for async code.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "true"

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40)
hypothesis_settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--database-only", action="store_true", help="leave out the tests that do not use the database")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--database-only"):
        fixtures = {"db", "transactional_db", "live_server"}
        items[:] = [item for item in items if fixtures & {*item.fixturenames} or item.get_closest_marker("django_db")]
        items[:] = [item for item in items if not item.get_closest_marker("any_database")]


@pytest.fixture(autouse=True)
def own_file_storage(settings, tmp_path_factory):
    settings.MEDIA_ROOT = tmp_path_factory.mktemp("files")


@pytest.fixture(autouse=True)
def in_english():
    """A request leaves its language active in the thread."""
    translation.activate("en")


@pytest.fixture(scope="session")
def shared():
    """`shared("corpora/rocky.jsonl.gz")` is that path, or skips the test where it is absent."""

    def path_of(name):
        if not (SHARED / name).exists():
            pytest.skip(f"../shared/{name} is not here")
        return SHARED / name

    return path_of


@pytest.fixture(scope="session")
def corpus(shared):
    """`corpus("rocky", 100)` is the first 100 records of that corpus."""

    def records_of(name, limit=None):
        with gzip.open(shared(f"corpora/{name}.jsonl.gz")) as lines:
            return [json.loads(line) for line in islice(lines, limit)]

    return records_of


@pytest.fixture
def staff(db):
    """The group of the reader and the editor."""
    return Group.objects.create(name="Staff")


@pytest.fixture
def make_user(db):
    def make(username, role=Role.READER, groups=()):
        user = User.objects.create_user(username, password=PASSWORD, role=role)
        user.groups.set(groups)
        return user

    return make


@pytest.fixture
def admin(make_user):
    return make_user("admin", Role.ADMIN)


@pytest.fixture
def editor(make_user, staff):
    return make_user("editor", Role.EDITOR, [staff])


@pytest.fixture
def reader(make_user, staff):
    return make_user("reader", Role.READER, [staff])


@pytest.fixture
def outsider(make_user):
    return make_user("outsider")


@pytest.fixture
def collection(staff):
    """An empty collection that is shared with the reader and the editor."""
    collection = create_collection("Handbook")
    collection.reader_groups.add(staff)
    return collection


@pytest.fixture
def client_of(db):
    def signed_in(user):
        client = Client()
        client.force_login(user, "django.contrib.auth.backends.ModelBackend")
        return client

    return signed_in


def run_waiting_jobs():
    waiting = Job.objects.filter(state=State.QUEUED, in_foreground=False).order_by("pk")
    last = 0
    while job := waiting.filter(pk__gt=last).first():
        execute(last := job.pk)


@pytest.fixture
def run_jobs(db):
    """Call it to run every waiting job here and now."""
    return run_waiting_jobs


@pytest.fixture
def worker(transactional_db):
    """Runs jobs in the background for the length of the test."""
    stop = threading.Event()

    def work():
        while not stop.wait(0.05):
            run_waiting_jobs()
        connection.close()

    thread = threading.Thread(target=work)
    thread.start()
    yield
    stop.set()
    thread.join()


@pytest.fixture(scope="session")
def closed_connection():
    connection.close()


@pytest.fixture(scope="session")
def playwright(closed_connection, playwright):
    """In its event loop Django makes a new connection. The old one, out of reach, would keep the database in use."""
    return playwright


@pytest.fixture(scope="session")
def browser_type_launch_args(browser_type_launch_args):
    return {**browser_type_launch_args, "executable_path": require("chromium", "chromium-browser", "google-chrome")}


@pytest.fixture
def page_of(live_server, transactional_db, new_context, client_of):
    """`page_of(user)` is a browser page, signed in, on which `goto("/")` opens the site.

    A script error or a breach of the content security policy fails the test.
    """
    faults = []

    def note_policy_breach(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    def open_page(user=None, **context_options):
        context = new_context(**{"base_url": live_server.url, **context_options})
        if user:
            name = django_settings.SESSION_COOKIE_NAME
            session = client_of(user).cookies[name].value
            context.add_cookies([{"name": name, "value": session, "url": live_server.url}])
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", note_policy_breach)
        return page

    yield open_page
    assert faults == []


@pytest.fixture
def board(db):
    return Group.objects.create(name="Board")


@pytest.fixture
def director(make_user, staff, board):
    """An editor who may also read what is restricted to the board."""
    return make_user("director", Role.EDITOR, [staff, board])


@pytest.fixture
def sample_drive(collection, tmp_path):
    """The collection with the documents of `tests.sample` in it, all of them open."""
    sample.load(collection, tmp_path)
    return collection


@pytest.fixture
def secret_folder(sample_drive, admin, board):
    """The sample's folder of planted words, restricted to the board."""
    folder = sample.folder_at(sample.SECRET_FOLDER)
    restrict_folder(admin, folder, [board])
    return folder


@pytest.fixture(scope="session")
def django_db_modify_db_settings_parallel_suffix(request):
    """Each test process has a data folder of its own, and its children look for SQLite's file by the usual name."""
    if connection.vendor != "sqlite":
        request.getfixturevalue("django_db_modify_db_settings_xdist_suffix")


@pytest.fixture
def start_command(transactional_db):
    """`start_command("worker")` is that command as a process of its own, on the test's database."""
    environment = os.environ | {
        "PYTHONPATH": str(django_settings.BASE_DIR),
        "DJANGO_SETTINGS_MODULE": "topictree_site.settings",
    }
    if connection.vendor != "sqlite":
        address = urlsplit(environment["DATABASE_URL"])
        environment["DATABASE_URL"] = address._replace(path=f"/{connection.settings_dict['NAME']}").geturl()
    processes = []

    def start(*arguments, **options):
        command = [sys.executable, "-m", "topictree_site", *map(str, arguments)]
        processes.append(subprocess.Popen(command, env=environment, text=True, **options))
        return processes[-1]

    yield start
    for process in processes:
        process.terminate()
        process.wait(30)
