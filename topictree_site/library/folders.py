"""Making folders, and finding the way to them."""

from collections.abc import Iterable

from topictree_site.library.models import Folder, PathRule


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
