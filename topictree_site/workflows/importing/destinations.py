"""Where the documents of a source go, and which stored documents they may replace."""

from collections.abc import Collection

from topictree_site.library.folders import SourceFolders, add_folder
from topictree_site.library.models import Document, DocumentQuerySet, Erasure, Folder, User
from topictree_site.workflows.importing.models import Source


class ServerDestination:
    """For a path on the server: its folders are mirrored from the top of the collection."""

    def __init__(self, source: Source, holds_files: bool) -> None:
        self.source = source
        self._holds_files = holds_files
        self._folders = SourceFolders(source.collection)

    def refresh(self) -> None:
        self._folders.refresh()

    def folder(self, path: str) -> Folder:
        return self._folders.get(path.split("/"))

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
        self._found: dict[str, Folder] = {}

    def refresh(self) -> None:
        self._found = {"": Folder.objects.get(pk=self.source.upload_folder_id or 0)}

    def folder(self, path: str) -> Folder:
        names = path.split("/") if path else []
        folder, known = self._found[""], ""
        for name in names:
            known = f"{known}/{name}"
            if known not in self._found:
                same_name = Folder.objects.visible_to(self.user).filter(parent=folder, name=name[:255])
                self._found[known] = same_name.first() or add_folder(folder, name[:255])
            folder = self._found[known]
        return folder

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
