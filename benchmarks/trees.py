"""How long it takes to rebuild, file, correct, forget, export and adopt on the site.

Each corpus is imported into an empty site, less its last records, which are filed later. Beside
each time stands the longest write transaction: how long anybody else's change had to wait.
"""

import gzip
import os
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

CORPORA = Path(__file__).resolve().parents[2] / "shared/corpora"
HELD_BACK = 101

Step = tuple[str, Callable[[], object]]


@contextmanager
def transaction_times() -> Iterator[list[float]]:
    from django.db import connection, transaction

    times = [0.0]

    def watch(execute: Callable[..., Any], sql: str, *arguments: Any) -> Any:
        if sql.startswith("BEGIN"):
            began = time.perf_counter()
            connection.run_on_commit.append((set(), lambda: times.append(time.perf_counter() - began), False))
        return execute(sql, *arguments)

    with transaction.get_connection().execute_wrapper(watch):
        yield times


def run_waiting_jobs(*_started: object) -> None:
    from topictree_site.jobs.models import Job
    from topictree_site.jobs.running import execute

    while job := Job.objects.active().order_by("pk").first():
        execute(job.pk)
        job.refresh_from_db()
        if job.error:
            raise RuntimeError(job.error)


def steps(corpus: Path, scratch: Path) -> Iterator[Step]:
    from django.contrib.auth.models import Group

    from topictree_site.library.collections import create_collection
    from topictree_site.library.models import User
    from topictree_site.trees.export import folders, listing, outline
    from topictree_site.trees.models import Build
    from topictree_site.trees.reading import TreeView
    from topictree_site.trees.report import what_changed
    from topictree_site.workflows import adoption, binning, curation
    from topictree_site.workflows.importing.running import import_now
    from topictree_site.workflows.rebuilding import rebuild_now, start_restoring
    from topictree_site.workflows.restricting import restrict_folder

    lines = gzip.decompress(corpus.read_bytes()).splitlines(keepends=True)
    parts = {"most": lines[:-HELD_BACK], "one": lines[-1:], "hundred": lines[-HELD_BACK:-1]}
    for name, part in parts.items():
        (scratch / f"{name}.jsonl").write_bytes(b"".join(part))
    collection = create_collection(corpus.name)
    admin = User.objects.create(username=corpus.name, is_superuser=True)
    import_now(collection, scratch / "most.jsonl")

    tree_command = [sys.executable, "-m", "topictree_site", "tree", str(corpus)]
    yield "`topictree tree`, to compare", lambda: subprocess.run(tree_command, check=True, capture_output=True)
    yield "first build", lambda: rebuild_now(collection)
    yield "import and file 1 document", lambda: import_now(collection, scratch / "one.jsonl")
    yield "import and file 100 documents", lambda: import_now(collection, scratch / "hundred.jsonl")
    yield "rebuild from the live tree", lambda: rebuild_now(collection)

    build, first = Build.objects.filter(collection=collection)
    top = TreeView(build, admin).top
    one, other = collection.documents.order_by("pk")[:2]
    yield "what changed", lambda: what_changed(build, admin)
    yield "rename a topic", lambda: curation.rename_topic(admin, build, top[0], "Renamed")
    yield "pin a document", lambda: curation.pin_document(admin, build, one, top[1])
    yield "ban a word", lambda: curation.ban_word(admin, collection, "library")
    yield "  then, in a worker", run_waiting_jobs
    yield "bin a document", lambda: binning.bin_documents(admin, [other])
    yield "  then, in a worker, for 2 builds", run_waiting_jobs
    largest = collection.root.children.order_by("-counts__total")[0]
    board = Group.objects.create(name=corpus.name)
    yield f"restrict {largest.documents.count():,} documents", lambda: restrict_folder(admin, largest, [board])
    yield "  then, in a worker, for 2 builds", run_waiting_jobs
    yield "make the first build live again", lambda: run_waiting_jobs(start_restoring(first))

    def tree() -> outline.Outline:
        return outline.outline_of(collection, admin, "se")

    yield "export JSON", lambda: deque(listing.listed(tree(), "json"), 0)
    yield "export CSV", lambda: deque(listing.listed(tree(), "csv"), 0)
    yield "export ZIP", lambda: deque(folders.zipped(tree()), 0)
    yield "adopt the tree", lambda: run_waiting_jobs(adoption.start_adopting(collection, "se", admin))
    yield "undo the adoption", lambda: run_waiting_jobs(adoption.start_undoing(collection, admin))


def main(names: list[str]) -> None:
    if not CORPORA.exists():
        print("Skipped: ../shared/corpora is not here.")
        return
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"TOPICTREE_DATA": f"{scratch}/data", "DJANGO_SETTINGS_MODULE": "topictree_site.settings"}
        import django

        django.setup()
        from topictree_site.workflows.database import prepare_database

        prepare_database()
        for name in names:
            print(f"\n| {name} | seconds | of this process's CPU | longest transaction |\n|---|---:|---:|---:|")
            for step, work in steps(CORPORA / f"{name}.jsonl.gz", Path(scratch)):
                began, cpu = time.perf_counter(), time.process_time()
                with transaction_times() as times:
                    work()
                seconds, cpu = time.perf_counter() - began, time.process_time() - cpu
                print(f"| {step} | {seconds:.2f} | {cpu:.2f} | {max(times):.2f} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or ["debian1474", "debian"])
