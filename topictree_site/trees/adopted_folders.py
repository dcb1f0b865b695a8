"""Folders made from topics, and the documents' way into them and back.

Documents move a batch a transaction, and each batch records its own way back.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q
from django.utils.translation import gettext as _

from clustering.tree import Label
from topictree_site.library import counts
from topictree_site.library.batches import batches
from topictree_site.library.folders import add_folder
from topictree_site.library.models import Document, Dossier, Folder
from topictree_site.library.readerships import Readerships, describe
from topictree_site.library.turns import bulk_turn
from topictree_site.trees.bulk import delete_rows, execute_many, insert_rows, locked, to_json, update_rows
from topictree_site.trees.loading import StoredTree, load_trees
from topictree_site.trees.models import AdoptedDocument, Adoption, Build, Facet, SourceFolder, TopicFolder, Transfer
from topictree_site.trees.origins import note_source_folders
from topictree_site.trees.topic_folders import review_folders

_BY_HAND = "folder"  # in `Document.edited`; it keeps imports from moving the document back
_FOLDERS_A_TRANSACTION = 500
_RECORD = ("adoption_id", "document_id", "old_folder", "new_folder", "was_moved_by_hand")
_TRANSFER = ("collection_id", "document_id", "former_folder", "lineage", "readership")
# The plus has SQLite look for the document, not through the folder's.
_FORGET_FORMER_FOLDER = "UPDATE trees_transfer SET former_folder = NULL WHERE document_id = %s AND +former_folder = %s"


class _Name(NamedTuple):
    text: str
    phrases: list[str]  # those that documents' words gave its label


class _Row(NamedTuple):
    pk: int
    folder_id: int
    readership_id: int
    binned_at: object
    edited: list[str]


def move_into_topics(adoption: Adoption, build: Build, labeller: str, progress: Callable[[float], None]) -> None:
    changes = Build.objects.filter(pk=build.pk).values_list("revision", "departures")
    changes_before, trees = changes.first(), load_trees(build)
    total, done = sum(stored.tree.sizes()[0] for stored in trees.values()), 0
    maker = _FolderMaker(adoption)
    phrases: dict[int, list[str]] = {}
    for readership, stored in trees.items():
        names = _names(build, readership, stored, labeller)
        folders = maker.make(readership, stored, [name.text for name in names])
        phrases |= {folder.pk: name.phrases for folder, name in zip(folders[1:], names[1:], strict=True)}
        targets = ((int(key), folders[index]) for key, index in stored.tree.placements())
        for batch in map(dict, batches(targets)):
            progress(done / total)
            done += len(batch)
            with bulk_turn(), locked(adoption.collection_id):
                documents = Document.objects.live().filter(pk__in=batch, readership=readership)
                rows = map(_Row._make, documents.values_list(*_Row._fields))
                _transfer(adoption, [(row, batch[row.pk]) for row in rows])
    with locked(adoption.collection_id):
        # Only now, since a folder that is half filled would take on the readers of its first documents.
        for ids in batches(phrases):
            kept = Folder.objects.filter(pk__in=ids).values_list("pk", flat=True)
            TopicFolder.objects.bulk_create(TopicFolder(folder_id=pk, phrases=phrases[pk]) for pk in kept)
        if changes.first() != changes_before:
            review_folders(adoption.collection_id, phrases)
        case_files = Dossier.objects.filter(collection=adoption.collection_id, folder__isnull=False)
        adoption.case_files = list(case_files.values_list("pk", flat=True))
        adoption.save(update_fields=["case_files"])
        _follow_documents(adoption)


def move_back(adoption: Adoption, progress: Callable[[float], None]) -> None:
    """Leaves a document that people have moved since, or whose former folder cannot take it."""
    total, done = adoption.documents.count(), 0
    readerships = Readerships(adoption.collection_id)
    while records := {record.document_id: record for record in adoption.documents.order_by("pk")[:2000]}:
        progress(done / total)
        done += len(records)
        with bulk_turn(), locked(adoption.collection_id):
            former = Folder.objects.filter(pk__in={r.old_folder for r in records.values()}, binned_at=None)
            readers = {pk: readerships.clauses(each) for pk, each in former.values_list("pk", "readership")}
            documents = Document.objects.filter(pk__in=records, folder__binned_at=None)
            moves = []
            for row in map(_Row._make, documents.values_list(*_Row._fields)):
                record = records[row.pk]
                clauses = readers.get(record.old_folder)
                is_no_narrower = clauses is not None and clauses <= readerships.clauses(row.readership_id)
                if row.folder_id == record.new_folder and is_no_narrower:
                    moves.append((row, record.old_folder, record.was_moved_by_hand))
            _move(moves)
            execute_many(_FORGET_FORMER_FOLDER, [(row.pk, folder) for row, folder, _by_hand in moves])
            SourceFolder.objects.filter(pk__in=[row.pk for row, _folder, by_hand in moves if not by_hand]).delete()
            AdoptedDocument.objects.filter(pk__in=[record.pk for record in records.values()]).delete()
    with locked(adoption.collection_id):
        _follow_documents(adoption)


def remove_empty_folders(adoption: Adoption) -> None:
    """Of those that the adoption made, the ones in which nothing lies any more."""
    is_used = (
        Q(Exists(Document.objects.filter(folder=OuterRef("pk"))))
        | Q(Exists(Dossier.objects.filter(folder=OuterRef("pk"))))
        | Q(Exists(Folder.objects.filter(parent=OuterRef("pk"))))
    )
    made = [*filter(None, [adoption.former_folder]), *adoption.made_folders]
    for batch in batches(reversed(made), _FOLDERS_A_TRANSACTION):  # children before their parents
        with bulk_turn(), locked(adoption.collection_id):
            while unused := list(Folder.objects.filter(~is_used, pk__in=batch).values_list("pk", flat=True)):
                Folder.objects.filter(pk__in=unused).delete()
    if not TopicFolder.objects.filter(folder__collection=adoption.collection_id).exists():
        delete_rows(Transfer.objects.filter(collection=adoption.collection_id, former_folder=None))
    adoption.made_folders, adoption.former_folder = [], None
    adoption.save(update_fields=["made_folders", "former_folder"])


class _FolderMaker:
    def __init__(self, adoption: Adoption) -> None:
        self.adoption = adoption
        self.readerships = Readerships(adoption.collection_id)
        self._gates: dict[tuple[int, frozenset[int]], Folder] = {}

    def make(self, readership: int, stored: StoredTree, names: Sequence[str]) -> list[Folder]:
        """The folder for each topic of one readership's tree."""
        folders: list[Folder] = []
        for batch in batches(zip(stored.tree.topics, names, strict=True), _FOLDERS_A_TRANSACTION):
            with bulk_turn(), locked(self.adoption.collection_id):
                for topic, name in batch:
                    folders.append(self._add(folders[topic.parent], name) if folders else self._gate(readership))
                self.adoption.save(update_fields=["made_folders"])
        return folders

    def _gate(self, readership: int) -> Folder:
        """A folder with exactly these readers. Each folder on the way to it adds one clause."""
        folder = self.adoption.collection.root
        missing = self.readerships.clauses(readership) - self.readerships.clauses(folder.readership_id)
        for clause in sorted(missing, key=sorted):
            if (folder.pk, clause) not in self._gates:
                gate = self._gates[folder.pk, clause] = self._add(folder, describe(frozenset({clause})))
                gate.group_ids = sorted(clause)
                gate.readership_id = self.readerships.id_of(self.readerships.clauses(folder.readership_id) | {clause})
                gate.save(update_fields=["group_ids", "readership"])
            folder = self._gates[folder.pk, clause]
        return folder

    def _add(self, parent: Folder, name: str) -> Folder:
        folder = add_folder(parent, name[:255])
        self.adoption.made_folders.append(folder.pk)
        return folder


def _names(build: Build, readership: int, stored: StoredTree, labeller: str) -> list[_Name]:
    """The short names, with their terms where siblings would be called the same."""
    facets = Facet.objects.of(build).filter(readership=readership).values_list("topic", "given_name", "labels")
    labels = {pk: (given, Label(given) if given else Label(*words.get(labeller, ()))) for pk, given, words in facets}
    named = [(topic.parent, *labels[pk]) for topic, pk in zip(stored.tree.topics, stored.ids, strict=True)]
    uses = Counter((parent, label.name.casefold()) for parent, _given, label in named)
    return [
        _Name(
            (label.name if uses[parent, label.name.casefold()] == 1 else str(label)) or _("Unnamed"),
            [] if given else [label.name, *label.terms],
        )
        for parent, given, label in named
    ]


def _transfer(adoption: Adoption, moves: Sequence[tuple[_Row, Folder]]) -> None:
    records = [(adoption.pk, row.pk, row.folder_id, to.pk, _BY_HAND in row.edited) for row, to in moves]
    insert_rows(AdoptedDocument, _RECORD, records)
    transfers = [(to.collection_id, row.pk, row.folder_id, to.lineage, row.readership_id) for row, to in moves]
    insert_rows(Transfer, _TRANSFER, transfers)
    note_source_folders(row.pk for row, _to in moves if _BY_HAND not in row.edited)
    _move([(row, to.pk, True) for row, to in moves])


def _move(moves: Sequence[tuple[_Row, int, bool]]) -> None:
    """Each move is a document, its new folder, and whether imports must leave it there."""
    changes: Counter[counts.Place] = Counter()
    updates = []
    for row, folder, by_hand in moves:
        edited = [each for each in row.edited if each != _BY_HAND] + [_BY_HAND] * by_hand
        updates.append((folder, to_json(edited), row.pk))
        if not row.binned_at:
            changes[row.folder_id, row.readership_id] -= 1
            changes[folder, row.readership_id] += 1
    update_rows(Document, ["folder_id", "edited"], updates)
    counts.adjust(changes)


def _follow_documents(adoption: Adoption) -> None:
    """Puts each case file where its documents are; in no folder if they are in several.

    Those in the bin count: one that came back would show the folder to people who may not read it.
    """
    for batch in batches(adoption.case_files):
        homes: dict[int, int | None] = {}
        members = Document.objects.filter(dossier__in=batch)
        for dossier, folder in members.values_list("dossier", "folder").distinct():
            homes[dossier] = None if dossier in homes else folder
        update_rows(Dossier, ["folder_id"], [(folder, pk) for pk, folder in homes.items()])
