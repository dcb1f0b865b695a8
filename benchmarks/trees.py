"""How long it takes to upload, edit, correct, compare, export, adopt and delete, through an admin's pages.

Each cell has the seconds until the page answers, the seconds of the jobs that it leaves to a worker,
and the longest write transaction of either: how long anybody else's change may have to wait.
"""

import json
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any
from uuid import uuid4

from benchmarks.corpora import print_row
from benchmarks.sites import browser_of, cost_of, employee, run_waiting_jobs, site

Step = tuple[str, Callable[[], Any]]

UPLOADED = 100
TARGET = "No target is set, beyond that nothing grows faster than its job."


class Admin:
    """The steps are made as they are taken, since each depends on what the earlier ones did."""

    def __init__(self, collection: Any) -> None:
        self.collection, self.home = collection, f"/c/{collection.pk}"
        self.user = employee(collection, "admin")
        self.browser = browser_of(self.user)
        self.browser.get(f"{self.home}/")  # a server has loaded its code before anybody asks
        self.documents = collection.documents.filter(readership__clause_count=0).order_by("pk")

    def get(self, url: str) -> Callable[[], Any]:
        return partial(self.browser.get, url)

    def post(self, url: str, **fields: object) -> Callable[[], Any]:
        def send() -> Any:
            response = self.browser.post(url, fields)
            notes = response.wsgi_request._messages._queued_messages
            if response.status_code != 302 or any(note.level_tag == "error" for note in notes):
                sys.exit(f"{url} was refused with {response.status_code}: {notes}")
            return response

        return send

    def upload(self, count: int) -> Callable[[], Any]:
        """Text files, each with the halves of two documents."""
        from django.core.files.uploadedfile import SimpleUploadedFile

        texts = list(self.documents.values_list("text__content", flat=True)[10 * count : 12 * count])
        pairs = zip(texts[:count], texts[count:], strict=True)
        mixed = [first[: len(first) // 2] + second[len(second) // 2 :] for first, second in pairs]
        files = [SimpleUploadedFile(f"{uuid4().hex}.txt", text.encode()) for text in mixed]
        about = json.dumps([[file.name, 0] for file in files])
        return self.post(
            f"{self.home}/upload/", batch=uuid4(), folder=self.collection.root.pk, files=files, about=about
        )

    def daily_steps(self) -> Iterator[Step]:
        """Those whose job does not grow with the collection."""
        from topictree_site.trees.reading import TreeView

        home, post = self.home, self.post
        top = TreeView(self.collection.builds.get(is_live=True), self.user).top
        edited, pinned, moved, binned = self.documents[:4]
        folder = self.collection.folders.filter(readership__clause_count=0, counts__total__range=(10, 200)).last()
        yield "the Builds page", self.get(f"{home}/builds/")
        yield "who reads the collection", self.get(f"{home}/access/")
        yield "the upload page", self.get(f"{home}/upload/")
        yield "upload and file 1 document", self.upload(1)
        yield f"upload and file {UPLOADED} documents", self.upload(UPLOADED)
        yield "edit a title", post(f"/documents/{edited.pk}/edit/", title="A new title")
        yield "move a document", post(f"{home}/move/", document=moved.pk, to=edited.folder_id)
        yield "rename a topic", post(f"{home}/topics/{top[0].key}/correct/", name="Renamed")
        yield "pin a document", post(f"/documents/{pinned.pk}/pin/", topic=top[1].key)
        yield "join two dossiers", post(f"/documents/{moved.pk}/versions/", join=edited.pk)
        yield "undo that", post(f"/corrections/{self.collection.corrections.last().pk}/undo/")
        yield "bin a document", post(f"{home}/bin/add/", document=binned.pk)
        yield "the bin", self.get(f"{home}/bin/")
        yield "restore it", post(f"{home}/bin/change/", action="restore", document=binned.pk)
        yield "bin a folder of 10 to 200", post(f"{home}/bin/add/", folder=folder.pk)

    def whole_collection_steps(self) -> Iterator[Step]:
        from topictree_site.studies.choices import tree_choices

        home, post = self.home, self.post
        build, first = self.collection.builds.ready()[:2]
        largest = self.collection.root.children.filter(readership__clause_count=0).order_by("-counts__total")[0]
        yield "empty the bin", post(f"{home}/bin/change/", action="empty")
        yield "what changed", self.get(f"/builds/{build.pk}/")
        yield "compare two trees", self.get(f"{home}/compare/")
        for format in ("json", "csv", "zip"):
            yield f"export as {format.upper()}", self.get(f"{home}/export/download/?tree=se&format={format}")
        study = {"name": "Study", "design": "same", "tasks": 4, "minutes": 10}
        yield "make a study", post(f"{home}/studies/new/", trees=list(tree_choices(self.collection))[:2], **study)
        yield "delete it", post(f"/studies/{self.collection.studies.get().pk}/delete/")
        yield "make the first build live again", post(f"/builds/{first.pk}/make-live/")
        yield "ban a word", post(f"{home}/corrections/ban/", word="library")
        yield "restrict the largest folder", post(f"/folders/{largest.pk}/access/", readers="admins")
        yield "adopt the tree", post(f"{home}/export/adopt/", tree="se")
        yield "undo the adoption", post(f"{home}/export/adopt/", undo="")
        yield "delete the collection", post(f"{home}/delete/", name=self.collection.name)

    def all_steps(self) -> Iterator[Step]:
        yield "rebuild, which makes two kept builds", self.post(f"{self.home}/builds/start/")
        yield from self.daily_steps()
        yield from self.whole_collection_steps()


def measure(steps: Iterator[Step]) -> dict[str, str]:
    cells = {}
    for name, request in steps:
        page, jobs = cost_of(request), cost_of(run_waiting_jobs)
        lock = max(page.longest_transaction, jobs.longest_transaction)
        cells[name] = f"{page.seconds:.2f} / {jobs.seconds:.2f} / {lock:.2f}"
    return cells


def main() -> None:
    with site() as collections:
        print(f"Seconds: page / worker / longest transaction. {TARGET}\n")
        print_row("work", *collections, heading=True)
        small, large = (measure(Admin(collection).all_steps()) for collection in collections)
        for name in small:
            print_row(name, small[name], large[name])


if __name__ == "__main__":
    main()
