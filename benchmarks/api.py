"""How long each endpoint takes on a small and on a large collection, and with how many queries.

Reading is timed for somebody who is no admin. What a request leaves to a worker is in `trees`.
"""

import statistics
from collections.abc import Callable
from functools import partial
from typing import Any
from uuid import uuid4

from benchmarks.corpora import print_row
from benchmarks.sites import cost_of, employee, site

RUNS = 3


def client_of(role: str, collection: Any) -> Any:
    from django.test import Client

    from topictree_site.api.tokens import make_token

    secret = make_token(employee(collection, role), "Benchmark", may_write=True)
    return Client(headers={"host": "localhost", "authorization": f"Bearer {secret}"})


def requests_to(collection: Any) -> dict[str, Callable[[], Any]]:
    from django.core.files.uploadedfile import SimpleUploadedFile

    editor, admin = client_of("editor", collection), client_of("admin", collection)
    home, middle = f"/api/v1/collections/{collection.pk}", collection.documents.count() // 2
    pk = collection.documents.filter(readership__clause_count=0).order_by("pk")[middle].pk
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
    """The median in milliseconds, and the number of queries."""
    costs = [cost_of(request) for _ in range(RUNS)]
    return f"{1000 * statistics.median(cost.seconds for cost in costs):.1f}", costs[-1].queries


def main() -> None:
    with site() as collections:
        print_row("request", *(f"{what}, {each}" for each in collections for what in ("ms", "queries")), heading=True)
        small, large = map(requests_to, collections)
        for name in small:
            print_row(name, *measure(small[name]), *measure(large[name]))


if __name__ == "__main__":
    main()
