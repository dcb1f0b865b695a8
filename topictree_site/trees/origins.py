"""Restrictions reach the documents that came from a folder, wherever they lie now. Call these while `locked`."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache

from django.db.models.functions import Coalesce

from topictree_site.library.batches import batches
from topictree_site.library.counts import recounting
from topictree_site.library.inheritance import Inheritance
from topictree_site.library.models import Document, DocumentQuerySet, Folder, PathRule
from topictree_site.library.models.readerships import Clauses
from topictree_site.library.paths import line_down_to
from topictree_site.library.readerships import OPEN, Readerships, is_wider
from topictree_site.trees.bulk import execute_many
from topictree_site.trees.models import SourceFolder
from topictree_site.trees.topic_folders import lasting_clauses

_NOTE_SOURCE_FOLDER = """
    INSERT INTO trees_sourcefolder (document_id, path)
    SELECT d.id, f.source_path FROM library_document d JOIN library_folder f ON f.id = d.folder_id WHERE d.id = %s
    ON CONFLICT (document_id) DO UPDATE SET path = excluded.path"""


def note_source_folders(document_ids: Iterable[int]) -> None:
    """Call it before documents leave the folders in which an import put them."""
    execute_many(_NOTE_SOURCE_FOLDER, [(pk,) for pk in document_ids])


def note_moves_in_source(paths: Mapping[int, str]) -> set[int]:
    """Given the source's folder for documents that imports leave where they are, gives those for which it is new."""
    known = Coalesce("source_folder__path", "folder__source_path")
    moved = {pk for pk, path in Document.objects.filter(pk__in=paths).values_list("pk", known) if path != paths[pk]}
    noted = [SourceFolder(document_id=pk, path=paths[pk]) for pk in moved]
    SourceFolder.objects.bulk_create(noted, update_conflicts=True, unique_fields=["document"], update_fields=["path"])
    return moved


def source_paths(collection_id: int) -> list[str]:
    """The source's folders from which documents were moved away. The site may no longer have them."""
    noted = SourceFolder.objects.filter(document__collection=collection_id).exclude(path="")
    return list(noted.values_list("path", flat=True).distinct())


def digests_down_to(path: str) -> list[str]:
    return [PathRule.digest_of(each) for each in line_down_to(path)]


def adopted_from(folder: Folder) -> DocumentQuerySet:
    """The documents that an adoption took from the folder or from below it, once for each time."""
    below = Folder.objects.within(folder)
    return Document.objects.filter(transfers__former_folder__in=below.values("pk")).exclude(folder__in=below)


class FormerContents:
    """What changes for the documents that were adopted from a folder, when it gets the groups `own`."""

    def __init__(self, folder: Folder, inheritance: Inheritance, own: Clauses) -> None:
        self._readerships = readerships = Readerships(folder.collection_id)
        self._changes: dict[int, Clauses] = {}
        wider = set()
        rows = list(adopted_from(folder).values_list("pk", "readership", "folder", "transfers__former_folder"))
        lasting = lasting_clauses(folder.collection_id) if rows else {}
        for pk, readership, place, former in rows:
            before = readerships.clauses(readership)
            lifted = inheritance.lifted_from(former or folder.pk) - lasting[place]
            if (after := before - lifted | own) != before:
                self._changes[pk] = after
                if lifted and is_wider(after, before):
                    wider.add(pk)
        self.wider_documents = len(wider)

    def apply(self) -> bool:
        """Returns whether any document has other readers now."""
        _give_readers(self._readerships, self._changes)
        return bool(self._changes)


def narrow_by_source(collection_id: int, rules: Mapping[str, Clauses]) -> bool:
    """Restricts what its source has below the paths with these digests. Says whether any document has changed."""

    @cache
    def ruled(path: str) -> Clauses:
        return OPEN.union(*(rules.get(digest, OPEN) for digest in digests_down_to(path)))

    readerships, is_changed = Readerships(collection_id), False
    mirrored = Folder.objects.filter(collection=collection_id).exclude(source_path="")
    rows = mirrored.values_list("ancestry", "pk", "source_path", "readership")
    for _ancestry, pk, path, readership in sorted(rows, key=lambda row: len(row[0])):
        if ruled(path) - readerships.clauses(readership):
            folder = Folder.objects.get(pk=pk)
            if missing := ruled(path) - folder.readership.clauses:  # unless its parent has just handed them down
                is_changed |= Inheritance(folder, folder.readership.clauses | missing).apply()
    moved = SourceFolder.objects.filter(document__collection=collection_id)
    changes = {
        pk: readerships.clauses(readership) | ruled(path)
        for pk, path, readership in moved.values_list("pk", "path", "document__readership").iterator()
        if ruled(path) - readerships.clauses(readership)
    }
    _give_readers(readerships, changes)
    return is_changed or bool(changes)


def _give_readers(readerships: Readerships, changes: Mapping[int, Clauses]) -> None:
    alike = defaultdict(list)
    for pk, clauses in changes.items():
        alike[clauses].append(pk)
    for clauses, ids in alike.items():
        for documents in (Document.objects.filter(pk__in=batch) for batch in batches(ids)):
            with recounting(documents):
                documents.update(readership=readerships.id_of(clauses))
