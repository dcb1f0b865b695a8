"""Where the documents of a source go, and which stored documents they may replace."""

from collections.abc import Collection
from pathlib import Path

from django.conf import settings

from topictree_site.library.folders import add_folder
from topictree_site.library.models import Document, DocumentQuerySet, Erasure, Folder, User
from topictree_site.workflows.importing.mirror import Spot, line_down_to, mirrored_folders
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
        uploads = Source.objects.exclude(upload_folder=None).values("pk")
        return Document.objects.filter(collection=self.source.collection_id).exclude(source__in=uploads)

    def erased(self, keys: Collection[str]) -> set[str]:
        erasures = Erasure.objects.filter(collection=self.source.collection_id)
        if not erasures.exists():
            return set()
        keys_by_digest = {Erasure.digest_of(key): key for key in keys}
        found = erasures.filter(source=self.source.pk, digest__in=keys_by_digest)
        return {keys_by_digest[digest] for digest in found.values_list("digest", flat=True)}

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
        found = {"": Folder.objects.get(pk=self.source.upload_folder_id or 0)}
        for path in (each for wanted in paths for each in line_down_to(wanted) if each not in found):
            above, _, name = path.rpartition("/")
            same_name = Folder.objects.visible_to(self.user).filter(parent=found[above], name=name[:255])
            found[path] = same_name.first() or add_folder(found[above], name[:255])
        return {path: Spot.of(found[path]) for path in paths}

    def candidates(self) -> DocumentQuerySet:
        # Not those moved elsewhere, where the new version might have more readers than it has here.
        here = Folder.objects.within(Folder.objects.get(pk=self.source.upload_folder_id or 0))
        visible = Document.objects.visible_to(self.user)
        return visible.filter(collection=self.source.collection_id, source=self.source.pk, folder__in=here)

    def erased(self, keys: Collection[str]) -> set[str]:
        """Nothing: whoever uploads an erased file again wants it back."""
        return set()

    def source_path(self, key: str) -> str:
        return self.source.path or key


Destination = ServerDestination | UploadDestination
