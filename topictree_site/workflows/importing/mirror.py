"""The folders that mirror those of a source."""

from collections.abc import Collection as Paths
from datetime import datetime
from typing import NamedTuple

from django.db.models import Exists, F, OuterRef

from topictree_site.library.batches import batches
from topictree_site.library.folders import add_folder
from topictree_site.library.models import Collection, Document, Dossier, Folder, PathRule
from topictree_site.library.paths import line_down_to
from topictree_site.library.readerships import Readerships
from topictree_site.library.turns import bulk_turn
from topictree_site.trees.bulk import locked
from topictree_site.workflows.importing.models import Source


class Spot(NamedTuple):
    """A folder, as far as a document that is put there needs to know it."""

    folder_id: int
    readership_id: int
    binned_at: datetime | None

    @classmethod
    def of(cls, folder: Folder) -> "Spot":
        return cls(folder.pk, folder.readership_id, folder.binned_at)


def mirrored_folders(collection: Collection, paths: Paths[str]) -> dict[str, Spot]:
    """The folder for each path in a source, made if it is missing. Hold the collection's lock until they are filled.

    A folder that was renamed or moved on the site is still found by its old path. One that lies
    in the bin is found too, and what is put there takes its `binned_at`.
    """
    spots: dict[str, Spot] = {}
    for batch in batches(filter(None, paths)):
        rows = collection.folders.filter(source_path__in=batch).order_by("-pk")
        spots |= {row[0]: Spot(*row[1:]) for row in rows.values_list("source_path", "pk", "readership", "binned_at")}
    if missing := [path for path in paths if path not in spots]:
        folders = _with_ancestors(collection, missing)
        spots |= {path: Spot.of(folders[path]) for path in missing}
    return spots


def _with_ancestors(collection: Collection, paths: list[str]) -> dict[str, Folder]:
    lines = [line_down_to(path) for path in paths]
    folders = {"": collection.folders.get(parent=None)}
    for batch in batches({path for line in lines for path in line}):
        folders |= {each.source_path: each for each in collection.folders.filter(source_path__in=batch).order_by("-pk")}
    has_rules = any(lines) and collection.path_rules.exists()
    for line in lines:
        for path in line:
            if path not in folders:
                above, _, name = path.rpartition("/")
                folders[path] = add_folder(folders[above], name[:255], source_path=path)
                if has_rules:
                    _apply_rule(collection, folders[path])
    return folders


def remove_if_idle(collection_id: int, folder_ids: set[int]) -> None:
    """For folders that moves in the source may have left empty. One stays if somebody has made something of it."""
    idle = Folder.objects.exclude(source_path="").filter(group_ids__isnull=True, binned_at=None)
    for model, field in ((Folder, "parent"), (Document, "folder"), (Dossier, "folder"), (Source, "upload_folder")):
        idle = idle.exclude(Exists(model._default_manager.filter(**{field: OuterRef("pk")})))
    while folder_ids:
        vacated, folder_ids = folder_ids, set()
        for pks in batches(vacated, 200):
            with bulk_turn(), locked(collection_id):
                folders = idle.filter(pk__in=pks, readership=F("parent__readership"))
                folder_ids.update(folders.values_list("parent", flat=True))
                folders.delete()


def _apply_rule(collection: Collection, folder: Folder) -> None:
    if rule := collection.path_rules.filter(digest=PathRule.digest_of(folder.source_path)).first():
        folder.group_ids = rule.group_ids
        folder.readership_id = Readerships(collection.pk).narrowest(folder.readership_id, rule.readership_id)
        folder.save(update_fields=["group_ids", "readership"])
