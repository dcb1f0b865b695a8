"""Private PostgreSQL, Redis and S3 servers on loopback, as fixtures."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from glob import glob
from pathlib import Path
from uuid import uuid4

import psycopg
import pytest

from tests.waiting import until
from topictree_site.deployment import storage_at


def lacking(reason):
    """Skips the test for a developer. CI, which installs everything, lets it fail."""
    (pytest.fail if os.environ.get("REQUIRE_PROGRAMS") else pytest.skip)(reason)


def require(*names):
    """The path of the first of these programs that is installed."""
    places = [os.environ["PATH"], "/usr/sbin", *sorted(glob("/usr/lib/postgresql/*/bin"), reverse=True)]
    found = (shutil.which(name, path=os.pathsep.join(places)) for name in names)
    return next(filter(None, found), None) or lacking(f"{names[0]} is not installed")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Server:
    """It keeps its port when it is stopped and started again."""

    stop_signal = signal.SIGKILL

    def __init__(self, command, port=None, **options):
        self.port = port or free_port()
        self._command = [str(part).replace("{port}", str(self.port)) for part in command]
        self._options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL} | options
        self.start()

    def start(self):
        self.process = subprocess.Popen(self._command, **self._options)
        until(lambda: self.process.poll() is not None or self.answers())
        assert self.process.poll() is None, f"{self._command} has ended"

    def stop(self):
        self.process.send_signal(self.stop_signal)
        self.process.wait(60)

    def answers(self):
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", self.port)) == 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()


class PostgreSQL(Server):
    stop_signal = signal.SIGQUIT  # as in a crash: it recovers from its log when it starts

    def __init__(self, folder, settings):
        programs = Path(require("initdb")).resolve().parent
        options = {"cwd": folder}
        if os.geteuid() == 0:  # it refuses to run as root
            shutil.chown(folder, "nobody")
            options["user"] = "nobody"
        initdb = [programs / "initdb", "--no-sync", "-Atrust", "-Utopictree", "-EUTF8", "--locale=C.UTF-8", "data"]
        subprocess.run(initdb, check=True, capture_output=True, **options)
        command = [programs / "postgres", "-Ddata", "-F", "-h127.0.0.1", "-p{port}", "-k", "", *settings]
        super().__init__(command, **options)

    def url_of(self, name):
        return f"postgres://topictree@127.0.0.1:{self.port}/{name}"

    def new_database(self, like="template1"):
        """Gives its address."""
        name = f"site_{uuid4().hex}"
        with psycopg.connect(self.url_of("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {like.rpartition('/')[2]}")
            connection.execute("CHECKPOINT")  # or a crash sets the copied sequences back
        return self.url_of(name)

    def answers(self):
        try:
            psycopg.connect(self.url_of("postgres")).close()
        except psycopg.OperationalError:
            return False
        return True


@contextmanager
def private_postgresql(*settings):
    with tempfile.TemporaryDirectory(prefix="topictree-postgresql-") as folder, PostgreSQL(folder, settings) as server:
        yield server


@pytest.fixture(scope="session")
def postgresql_server():
    with private_postgresql() as server:
        yield server


@pytest.fixture
def postgresql(postgresql_server):
    """`url` is that of a new, empty database."""
    postgresql_server.url = postgresql_server.new_database()
    return postgresql_server


@pytest.fixture
def redis(tmp_path):
    """It saves nothing, so a restart loses every message."""
    command = [require("redis-server"), "--bind", "127.0.0.1", "--port", "{port}", "--save", ""]
    with Server(command, cwd=tmp_path) as server:
        server.url = f"redis://127.0.0.1:{server.port}/0"
        yield server


@pytest.fixture(scope="session")
def s3_server():
    with Server([sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", "{port}"]) as server:
        yield server


@pytest.fixture
def s3(s3_server, monkeypatch):
    """An empty bucket. `environment` points a process at it, and `storage` is the same for Django's STORAGES."""
    import boto3  # slow to load, and few tests need it

    bucket = uuid4().hex
    access = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{s3_server.port}",
        "AWS_ENDPOINT_URL_S3": f"http://127.0.0.1:{s3_server.port}",
        "AWS_ACCESS_KEY_ID": "testing",
        "AWS_SECRET_ACCESS_KEY": "testing",
        "AWS_DEFAULT_REGION": "us-east-1",
        # Nothing of the developer's own account, and no other host.
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "no_proxy": "127.0.0.1",
    }
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name, value in access.items():
        monkeypatch.setenv(name, value)
    boto3.Session().client("s3").create_bucket(Bucket=bucket)
    s3_server.environment = access | {"TOPICTREE_FILES": f"s3://{bucket}/site"}
    s3_server.storage = storage_at(s3_server.environment["TOPICTREE_FILES"])
    return s3_server
