"""Where the documents of a source go, and which stored documents they may replace."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

from django.conf import settings
from django.db.models import QuerySet

from topictree_site.library.folders import add_folder
from topictree_site.library.models import Document, DocumentQuerySet, Folder, User
from topictree_site.library.paths import line_down_to
from topictree_site.readers.record import Record
from topictree_site.workflows.importing.arrivals import Arrival
from topictree_site.workflows.importing.mirror import Spot, mirrored_folders
from topictree_site.workflows.importing.models import Source


def own_folders() -> list[Path]:
    """The site's own data, which no import reads."""
    return [Path(folder).resolve() for folder in (settings.DATA_DIR, settings.MEDIA_ROOT)]


class ServerDestination:
    """For a path on the server: its folders are mirrored from the top of the collection."""

    def __init__(self, source: Source, holds_files: bool) -> None:
        self.source = source
        self._holds_files = holds_files

    def folders(self, paths: Collection[str]) -> dict[str, Spot]:
        return mirrored_folders(self.source.collection, paths)

    def candidates(self) -> DocumentQuerySet:
        return Document.objects.filter(collection=self.source.collection_id).exclude(source__in=_uploads())

    def namesakes(self, arrivals: Sequence[Arrival]) -> dict[str, Document]:
        """None: a source knows its documents by their ids alone."""
        return {}

    def source_path(self, key: str) -> str:
        """The path to paste into a file manager, with backslashes if that is how it starts."""
        top = self.source.shown_as or self.source.path
        if not self._holds_files:
            return top
        if "\\" in top:
            return top.rstrip("\\") + "\\" + key.replace("/", "\\")
        return f"{top.rstrip('/')}/{key}"


class UploadDestination:
    """For an upload: it touches only what the person who made it can see."""

    def __init__(self, source: Source, user: User) -> None:
        self.source, self.user = source, user

    def folders(self, paths: Collection[str]) -> dict[str, Spot]:
        found = self._folders(paths, make=True)
        return {path: Spot.of(found[path]) for path in paths}

    def candidates(self) -> DocumentQuerySet:
        # Not those moved elsewhere, where the new version might have more readers than it has here.
        here = Folder.objects.within(Folder.objects.get(pk=self.source.upload_folder_id or 0))
        return self._visible().filter(source=self.source.pk, folder__in=here)

    def namesakes(self, arrivals: Sequence[Arrival]) -> dict[str, Document]:
        """By id, the uploaded file of the same name that lies where each would go, however it got there."""
        records = [arrival.record for arrival in arrivals if arrival.record.filename]
        folders = self._folders({record.folder for record in records}, make=False)
        there = self._visible().filter(
            source__in=_uploads(),
            folder__in=[folder.pk for folder in folders.values()],
            filename__in={record.filename for record in records},
        )
        by_place = defaultdict(list)
        for document in there.order_by("-pk"):
            by_place[document.folder_id, document.filename].append(document)
        found = {}
        for record in records:
            if folder := folders.get(record.folder):
                name = _name_in_folder(record)
                alike = (each for each in by_place[folder.pk, record.filename] if _goes_by(each, name))
                if namesake := next(alike, None):
                    found[record.id] = namesake
        return found

    def _visible(self) -> DocumentQuerySet:
        return Document.objects.visible_to(self.user).filter(collection=self.source.collection_id)

    def _folders(self, paths: Collection[str], *, make: bool) -> dict[str, Folder]:
        found = {"": Folder.objects.get(pk=self.source.upload_folder_id or 0)}
        for path in dict.fromkeys(each for wanted in paths for each in line_down_to(wanted)):
            above, _, name = path.rpartition("/")
            if above in found:
                if folder := Folder.objects.visible_to(self.user).filter(parent=found[above], name=name[:255]).first():
                    found[path] = folder
                elif make:
                    found[path] = add_folder(found[above], name[:255])
        return found

    def source_path(self, key: str) -> str:
        return self.source.path or key


Destination = ServerDestination | UploadDestination


def _uploads() -> QuerySet[Source]:
    return Source.objects.exclude(upload_folder=None)


def _name_in_folder(record: Record) -> str:
    """Its id less the folders. An attachment keeps the name of its mail, since many are called the same."""
    names = record.id.split("/")
    for folder in record.folder.split("/"):
        if len(names) == 1 or names[0] != folder:
            break
        del names[0]
    return "/".join(names)


def _goes_by(document: Document, name: str) -> bool:
    if not f"/{document.source_id}".endswith(f"/{name}"):
        return False
    above = document.source_id.removesuffix(name).rstrip("/")
    mail = Document.objects.filter(collection=document.collection_id, source=document.source, source_id=above)
    return not above or not mail.exists()
