"""What the benchmarks of the site share: a data folder with two built collections, and people to use it.

Importing takes longer than most benchmarks. So if BENCHMARK_SITE names a folder, the first one to
run leaves a copy there for the others.
"""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.corpora import ROOT, corpus_path

CORPORA = ("debian1474", "debian")
CLOSED_FOLDERS = 5


def use_data_folder(folder: Path) -> None:
    """For this process and those that it starts."""
    os.environ |= {
        "TOPICTREE_DATA": str(folder),
        "DJANGO_SETTINGS_MODULE": "topictree_site.settings",
        "TOPICTREE_RATE_FACTOR": "1000",  # no person asks as often as a benchmark does
    }
    import django

    django.setup()
    from topictree_site.workflows.database import prepare_database

    prepare_database()


@contextmanager
def site() -> Iterator[list[Any]]:
    """The collections, the smallest first, of a site that is thrown away afterwards."""
    with TemporaryDirectory() as scratch:
        prepared = Path(os.environ.get("BENCHMARK_SITE", scratch), "prepared")
        if not prepared.exists():
            subprocess.run([sys.executable, "-m", __name__, f"{scratch}/new"], cwd=ROOT, check=True)
            prepared.parent.mkdir(exist_ok=True)
            shutil.move(f"{scratch}/new", prepared)
        use_data_folder(shutil.copytree(prepared, Path(scratch, "data")))
        from topictree_site.library.collections import choose_collection

        yield [choose_collection(name) for name in CORPORA]


def close_folders(collection: Any) -> None:
    """Restricts a few folders, each of up to a twentieth of the documents, to a group that nobody is in."""
    from django.contrib.auth.models import Group

    from topictree_site.workflows.restricting import restrict_folder

    size, board = collection.documents.count(), Group.objects.get_or_create(name="Board")[0]
    folders = collection.folders.filter(counts__total__range=(size // 500, size // 20))
    for folder in list(folders.by_name()[:CLOSED_FOLDERS]):
        restrict_folder(None, folder, [board])


def employee(collection: Any, role: str = "reader") -> Any:
    """A new user who may read the collection, but for its closed folders."""
    from django.contrib.auth.models import Group

    from topictree_site.library.models import User

    user = User.objects.create_user(f"benchmark{User.objects.count()}", role=role)
    user.groups.add(staff := Group.objects.get_or_create(name="Staff")[0])
    collection.reader_groups.add(staff)
    return user


def browser_of(user: Any, **headers: str) -> Any:
    """Signed in. Its requests go through all middleware, without a network."""
    from django.test import Client

    client = Client(headers={"host": "localhost", **headers})
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    return client


@dataclass
class Cost:
    seconds: float = 0
    cpu_seconds: float = 0
    queries: int = 0
    longest_transaction: float = 0  # how long anybody else's change may have had to wait


def cost_of(work: Callable[[], Any]) -> Cost:
    """If the work gives a response, that is read to its end and must be no error."""
    from django.db import connection

    cost = Cost()

    def note_commit(began: float) -> None:
        cost.longest_transaction = max(cost.longest_transaction, time.perf_counter() - began)

    def watch(execute: Callable[..., Any], sql: str, *arguments: Any) -> Any:
        cost.queries += 1
        result = execute(sql, *arguments)
        if sql.startswith("BEGIN"):
            began = time.perf_counter()
            connection.run_on_commit.append((set(), lambda: note_commit(began), False))
        return result

    start, cpu_start = time.perf_counter(), time.process_time()
    with connection.execute_wrapper(watch):
        response = work()
        body = response.getvalue() if hasattr(response, "status_code") else None
    cost.seconds, cost.cpu_seconds = time.perf_counter() - start, time.process_time() - cpu_start
    if body is not None and response.status_code >= 400:
        sys.exit(f"{response.request['PATH_INFO']} answered {response.status_code}: {body[:500]!r}")
    return cost


def run_waiting_jobs() -> None:
    from topictree_site.jobs.models import Job
    from topictree_site.jobs.running import execute

    while job := Job.objects.active().order_by("pk").first():
        execute(job.pk)
        if failed := Job.objects.filter(pk=job.pk).exclude(state="done").first():
            sys.exit(f"{failed} is {failed.state}: {failed.error}")


def _prepare(folder: Path) -> None:
    use_data_folder(folder)
    from topictree_site.library.collections import create_collection
    from topictree_site.workflows.importing.running import import_now
    from topictree_site.workflows.rebuilding import rebuild_now

    for name in CORPORA:
        collection = create_collection(name)
        import_now(collection, corpus_path(name))
        close_folders(collection)
        rebuild_now(collection)


if __name__ == "__main__":
    _prepare(Path(sys.argv[1]))
