"""How long each endpoint takes on a small and on a large collection, and with how many queries.

Each request goes through all middleware, without a network. Reading is timed for somebody who is no
admin. Name a data folder to keep the imported collections for another run.
"""

import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from typing import Any
from uuid import uuid4

from benchmarks.corpora import SHARED, corpus_path, print_row

CORPORA = ("debian1474", "debian")
RUNS = 5


def collection_of(corpus: str) -> Any:
    from topictree_site.library.collections import choose_collection
    from topictree_site.workflows.importing.running import import_now
    from topictree_site.workflows.rebuilding import rebuild_now

    collection = choose_collection(corpus, create_as=corpus)
    if not collection.builds.ready().exists():
        import_now(collection, corpus_path(corpus))
        rebuild_now(collection)
    return collection


def client_of(role: str, collection: Any) -> Any:
    from django.contrib.auth.models import Group
    from django.test import Client

    from topictree_site.api.tokens import make_token
    from topictree_site.library.models import User

    user = User.objects.create_user(uuid4().hex, role=role)
    user.groups.add(group := Group.objects.get_or_create(name="Benchmark")[0])
    collection.reader_groups.add(group)
    secret = make_token(user, "Benchmark", may_write=True)
    return Client(headers={"host": "localhost", "authorization": f"Bearer {secret}"})


def requests_to(collection: Any) -> dict[str, Callable[[], Any]]:
    from django.core.files.uploadedfile import SimpleUploadedFile

    editor, admin = client_of("editor", collection), client_of("admin", collection)
    home, middle = f"/api/v1/collections/{collection.pk}", collection.documents.count() // 2
    pk = collection.documents.order_by("pk")[middle].pk
    document, as_json = f"/api/v1/documents/{pk}", {"content_type": "application/json"}
    topic = editor.get(f"{document}/places").json()["places"]["se"][-1]["key"]

    def upload() -> Any:
        return editor.post(f"{home}/uploads", {"files": SimpleUploadedFile("note.txt", b"A note")})

    def bin_and_restore() -> Any:
        editor.delete(document)
        return editor.post(f"/api/v1/bin/{pk}/restore")

    uploaded = upload().json()
    job = f"/api/v1/jobs/{uploaded['job']['id']}"
    reads = {
        "the token": "/api/v1/me",
        "collections": "/api/v1/collections",
        "a collection": home,
        "100 documents": f"{home}/documents?cursor={pk}",
        "a document": document,
        **{part: f"{document}/{part}" for part in ("text", "download", "places", "similar")},
        "the bin": f"{home}/bin",
        "search": f"{home}/search?q=python+library",
        "the manual top level": f"{home}/trees/manual",
        "a topic": f"{home}/trees/se?node={topic}",
        "export as JSON": f"{home}/export?tree=se",
        "an upload": f"/api/v1/uploads/{uploaded['id']}",
        "jobs": "/api/v1/jobs",
        "a job": job,
    }
    return {name: partial(editor.get, address) for name, address in reads.items()} | {
        "builds": partial(admin.get, f"{home}/builds"),
        "edit": lambda: editor.patch(document, {"tags": [uuid4().hex]}, **as_json),
        "bin and restore": bin_and_restore,
        "start an upload": upload,
        "start a rebuild": partial(admin.post, f"{home}/rebuild", {}, **as_json),
        "cancel": partial(editor.post, f"{job}/cancel"),
    }


def measure(request: Callable[[], Any]) -> tuple[str, int]:
    """The median CPU time in milliseconds, and the number of queries."""
    from django.db import connection
    from django.test.utils import CaptureQueriesContext

    times = []
    for _ in range(RUNS):
        start = time.process_time()
        response = request()
        body = response.getvalue()
        times.append((time.process_time() - start) * 1000)
        if response.status_code >= 300:
            sys.exit(f"{response.status_code}: {body.decode()}")
    with CaptureQueriesContext(connection) as queries:
        request().getvalue()
    return f"{statistics.median(times):.1f}", len(queries)


def report(data_folder: str) -> None:
    os.environ |= {"TOPICTREE_DATA": data_folder, "DJANGO_SETTINGS_MODULE": "topictree_site.settings"}
    import django
    from django.core.management import call_command

    django.setup()
    call_command("migrate", verbosity=0)
    collections = [collection_of(corpus) for corpus in CORPORA]
    sizes = [f"{each.documents.count():,}" for each in collections]
    print_row("request", *(f"{what}, {size}" for size in sizes for what in ("CPU ms", "queries")), heading=True)
    small, large = map(requests_to, collections)
    for name in small:
        print_row(name, *measure(small[name]), *measure(large[name]))


def main(data_folder: str = "") -> None:
    if not SHARED.is_dir():
        print("Skipped: ../shared/corpora is not here.")
        return
    with tempfile.TemporaryDirectory() as empty_folder:
        report(data_folder or empty_folder)


if __name__ == "__main__":
    main(*sys.argv[1:2])
