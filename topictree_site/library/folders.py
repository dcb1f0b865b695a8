"""Folders by their paths."""

from collections.abc import Iterable, Sequence

from django.db import connection

from topictree_site.library.models import Collection, Folder, PathRule
from topictree_site.library.readerships import Readerships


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
        if connection.in_atomic_block:  # nobody may restrict a folder between reading it and filling it
            list(Collection.objects.select_for_update(no_key=True).filter(pk=self.collection.pk).values("pk"))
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
        if known:
            return known
        folder = add_folder(parent, name, source_path=path)
        if rule := self.collection.path_rules.filter(digest=PathRule.digest_of(path)).first():
            folder.group_ids = rule.group_ids
            folder.readership_id = Readerships(self.collection.pk).narrowest(parent.readership_id, rule.readership_id)
            folder.save(update_fields=["group_ids", "readership"])
        return folder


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


def add_path_rule(collection_id: int, path: str, group_ids: list[int] | None, readership_id: int) -> None:
    PathRule.objects.update_or_create(
        collection_id=collection_id,
        digest=PathRule.digest_of(path),
        defaults={"group_ids": group_ids, "readership_id": readership_id},
    )


def trails(folders: Iterable[Folder]) -> dict[int, list[Folder]]:
    """For each folder's id, the folders from below the root down to it, in one query."""
    folders = list(folders)
    above = Folder.objects.in_bulk({pk for folder in folders for pk in folder.ancestor_ids[1:]})
    return {
        folder.pk: [*(above[pk] for pk in folder.ancestor_ids[1:]), folder] if folder.parent_id else []
        for folder in folders
    }
