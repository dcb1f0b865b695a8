"""Folders by their paths."""

from collections.abc import Iterable, Sequence

from topictree_site.library.models import Collection, Folder


class SourceFolders:
    """Finds the folder for a path in a source, making what is missing. For one import.

    A folder that was renamed or moved on the site is still found by its old path. One that lies
    in the bin is found too, and what is put there takes its `binned_at`.
    """

    def __init__(self, collection: Collection) -> None:
        self.collection = collection
        self.refresh()

    def refresh(self) -> None:
        """Call at the start of each write transaction: folders can change between them."""
        self._found: dict[str, Folder] = {"": self.collection.folders.get(parent=None)}

    def get(self, names: Sequence[str]) -> Folder:
        folder, path = self._found[""], ""
        for name in filter(None, names):
            path = f"{path}/{name}" if path else name
            if path not in self._found:
                self._found[path] = self._find_or_make(folder, name[:255], path)
            folder = self._found[path]
        return folder

    def _find_or_make(self, parent: Folder, name: str, path: str) -> Folder:
        known = Folder.objects.filter(collection=self.collection, source_path=path).first()
        return known or add_folder(parent, name, source_path=path)


def add_folder(parent: Folder, name: str, *, source_path: str = "") -> Folder:
    return Folder.objects.create(
        collection_id=parent.collection_id,
        parent=parent,
        name=name,
        ancestry=parent.lineage,
        source_path=source_path,
        readership_id=parent.readership_id,
        binned_at=parent.binned_at,
    )


def trails(folders: Iterable[Folder]) -> dict[int, list[Folder]]:
    """For each folder's id, the folders from below the root down to it, in one query."""
    folders = list(folders)
    above = Folder.objects.in_bulk({pk for folder in folders for pk in folder.ancestor_ids[1:]})
    return {
        folder.pk: [*(above[pk] for pk in folder.ancestor_ids[1:]), folder] if folder.parent_id else []
        for folder in folders
    }
