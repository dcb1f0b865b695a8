"""Hands a folder's readership down to what lies in it."""

from collections import defaultdict

from django.db.models import Count

from topictree_site.library.batches import batches
from topictree_site.library.counts import recounting
from topictree_site.library.models import Document, Folder
from topictree_site.library.models.readerships import Clauses
from topictree_site.library.readerships import OPEN, Readerships, clauses_of, is_wider


def carried_by(folder: Folder) -> Clauses:
    """The restrictions that a folder has kept from where it lay before."""
    inherited = folder.parent.readership.clauses if folder.parent else OPEN
    return folder.readership.clauses - inherited - clauses_of(folder.group_ids)


class Inheritance:
    """What changes when a folder is given the readership `clauses`. Plan and apply in one transaction.

    Below it, folders keep their own groups, and everything keeps the restrictions that it has
    carried from elsewhere, unless `drop_carried`.
    """

    def __init__(self, folder: Folder, clauses: Clauses, *, drop_carried: bool = False) -> None:
        self._readerships = readerships = Readerships(folder.collection_id)
        self._folders = Folder.objects.within(folder)
        self._documents = Document.objects.filter(folder__in=self._folders)
        self._folder_changes: dict[Clauses, list[int]] = defaultdict(list)
        self._document_changes: dict[tuple[int, Clauses], list[int]] = defaultdict(list)
        self.wider_folders = self.wider_documents = 0

        def kept(own: Clauses, inherited: Clauses) -> Clauses:
            return OPEN if drop_carried else own - inherited

        old: dict[int, Clauses] = {}
        new: dict[int, Clauses] = {}
        self._old, self._new = old, new
        rows = self._folders.values_list("ancestry", "pk", "parent", "group_ids", "readership")
        for _, pk, parent, group_ids, readership in sorted(rows, key=lambda row: len(row[0])):
            old[pk] = readerships.clauses(readership)
            new[pk] = clauses if pk == folder.pk else new[parent] | clauses_of(group_ids) | kept(old[pk], old[parent])
            if new[pk] != old[pk]:
                self._folder_changes[new[pk]].append(pk)
                self.wider_folders += is_wider(new[pk], old[pk])

        for pk, readership, count in self._documents.values_list("folder", "readership").annotate(Count("pk")):
            before = readerships.clauses(readership)
            after = new[pk] | kept(before, old[pk])
            if after != before:
                self._document_changes[readership, after].append(pk)
                self.wider_documents += count * is_wider(after, before)

    def lifted_from(self, folder_id: int) -> Clauses:
        """The restrictions that this folder, or one below it, loses."""
        return self._old[folder_id] - self._new[folder_id]

    @property
    def widens(self) -> bool:
        return bool(self.wider_folders or self.wider_documents)

    def apply(self) -> bool:
        """Returns whether any document has other readers now."""
        for clauses, folders in self._folder_changes.items():
            for batch in batches(folders):
                Folder.objects.filter(pk__in=batch).update(readership=self._readerships.id_of(clauses))
        if not self._document_changes:
            return False
        # One change's result can be another's starting point, so documents are picked before any is changed.
        picked = [
            (clauses, list(Document.objects.filter(folder__in=batch, readership=was).values_list("pk", flat=True)))
            for (was, clauses), folders in self._document_changes.items()
            for batch in batches(folders)
        ]
        with recounting(self._documents):
            for clauses, documents in picked:
                for batch in batches(documents):
                    Document.objects.filter(pk__in=batch).update(readership=self._readerships.id_of(clauses))
        return True
