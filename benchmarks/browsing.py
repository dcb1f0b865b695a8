"""How long the pages take that people use all day, for a reader to whom some folders are closed.

The debian corpus is imported and built on an empty site. Each request goes through all middleware,
without a network. To measure a site that exists, name its data folder: it gains a group and a user.
"""

import os
import random
import statistics
import sys
import tempfile
import time
from typing import Any

from benchmarks.corpora import SHARED

CORPUS = SHARED / "corpora/debian.jsonl.gz"
REQUESTS = 200
CLOSED_FOLDERS = 5


def new_site() -> None:
    from django.contrib.auth.models import Group

    from topictree_site.library.collections import create_collection
    from topictree_site.workflows.importing.running import import_now
    from topictree_site.workflows.rebuilding import rebuild_now
    from topictree_site.workflows.restricting import restrict_folder

    collection = create_collection("debian")
    import_now(collection, CORPUS)
    board = Group.objects.create(name="Board")
    for folder in collection.root.children.by_name()[:CLOSED_FOLDERS]:
        restrict_folder(None, folder, [board])
    rebuild_now(collection)


def signed_in_reader(collection: Any) -> tuple[Any, Any]:
    from django.contrib.auth.models import Group
    from django.test import Client

    from topictree_site.library.models import User

    group, _ = Group.objects.get_or_create(name="Benchmark")
    reader, _ = User.objects.get_or_create(username="benchmark")
    reader.groups.add(group)
    collection.reader_groups.add(group)
    client = Client(headers={"host": "localhost", "hx-request": "true"})
    client.force_login(reader, "django.contrib.auth.backends.ModelBackend")
    return reader, client


def workloads(collection: Any, reader: Any) -> list[tuple[str, int | None, list[str]]]:
    """Names, targets in milliseconds, and URLs. Folders and words are drawn as often as they are used."""
    from urllib.parse import urlencode

    from clustering.text import words
    from topictree_site.library.models import Document
    from topictree_site.trees.models import Build
    from topictree_site.trees.reading import TreeView

    draw = random.Random(0)
    rows = Document.objects.visible_to(reader).filter(collection=collection).order_by("pk")
    documents = draw.choices(list(rows.values_list("pk", "folder", "title")), k=REQUESTS)
    build = Build.objects.live(collection)
    paths = TreeView(build, reader).paths(pk for pk, _, _ in documents)
    topics = [draw.choice(path).key for path in paths.values() if path]
    titles = [words(title) for _, _, title in documents]
    queries = [urlencode({"q": " ".join(draw.sample(title, min(len(title), draw.randint(1, 2))))}) for title in titles]
    unfinished = [urlencode({"q": max(title, key=len)[: draw.randint(2, 6)]}) for title in titles]
    site = f"/c/{collection.pk}"
    return [
        ("open a manual folder", 30, [f"{site}/level/manual/?key=f{folder}" for _, folder, _ in documents]),
        ("open a topic", 30, [f"{site}/level/se/?key=t{key}" for key in topics]),
        ("reveal a document in three panes", 30, [f"{site}/selection/?document={pk}" for pk, _, _ in documents]),
        ("search for one or two words", 100, [f"{site}/search/?{query}" for query in queries]),
        ("search for half a word", 100, [f"{site}/search/?{query}" for query in unfinished]),
        ("the whole main page, revealed", None, [f"{site}/?document={pk}" for pk, _, _ in documents[:50]]),
        ("the panes narrowed to a search", None, [f"{site}/?{query}" for query in queries[:50]]),
        ("a document's page", 30, [f"/documents/{pk}/" for pk, _, _ in documents[:50]]),
        ("similar documents", None, [f"/documents/{pk}/similar/" for pk, _, _ in documents[:50]]),
        ("scattered dossiers", None, [f"{site}/scattered/"] * 5),
    ]


def measure(client: Any, urls: list[str]) -> tuple[float, float, float, int]:
    """The median and the 95th percentile in milliseconds, the latter of CPU time, and the most queries."""
    from django.db import connection

    elapsed, busy, queries = [], [], [0]

    def count(execute: Any, *arguments: Any) -> Any:
        queries[-1] += 1
        return execute(*arguments)

    client.get(urls[0])
    with connection.execute_wrapper(count):
        for url in urls:
            queries.append(0)
            start, cpu_start = time.perf_counter(), time.process_time()
            status = client.get(url).status_code
            elapsed.append((time.perf_counter() - start) * 1000)
            busy.append((time.process_time() - cpu_start) * 1000)
            if status != 200:
                sys.exit(f"{url} answered {status}")
    slow, slow_cpu = (statistics.quantiles(times, n=20, method="inclusive")[-1] for times in (elapsed, busy))
    return statistics.median(elapsed), slow, slow_cpu, max(queries)


def report(data_folder: str) -> None:
    os.environ |= {"TOPICTREE_DATA": data_folder, "DJANGO_SETTINGS_MODULE": "topictree_site.settings"}
    import django
    from django.conf import settings
    from django.core.management import call_command

    django.setup()
    settings.RATE_FACTOR = 100  # no person searches as often as this does
    call_command("migrate", verbosity=0)
    from topictree_site.library.models import Collection

    if not Collection.objects.exists():
        new_site()
    collection = max(Collection.objects.all(), key=lambda collection: collection.documents.count())
    reader, client = signed_in_reader(collection)
    print(f"{collection.name}, {collection.documents.count():,} documents; milliseconds\n")
    print("| request | median | 95th percentile | of CPU time | target | most queries |\n|---|---|---|---|---|---|")
    for name, target, urls in workloads(collection, reader):
        median, slow, slow_cpu, queries = measure(client, urls)
        print(f"| {name} | {median:.1f} | {slow:.1f} | {slow_cpu:.1f} | {target or ''} | {queries} |", flush=True)


def main(data_folder: str = "") -> None:
    if not data_folder and not CORPUS.exists():
        print("Skipped: ../shared/corpora is not here.")
        return
    with tempfile.TemporaryDirectory() as empty_folder:
        report(data_folder or empty_folder)


if __name__ == "__main__":
    main(*sys.argv[1:2])
