"""Moving things in the manual tree.

What moves takes on the restrictions of its new place and keeps those of its old one, so nobody
gains access by a move. An admin can confirm with `widen` that the old ones are dropped. Nobody takes
readers away from what they cannot see themselves: that stays behind.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from django.db.models import Q, Value
from django.db.models.functions import Concat, Substr
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from topictree_site.library import log
from topictree_site.library.batches import batches
from topictree_site.library.counts import adjust, recounting, tally
from topictree_site.library.errors import Refused
from topictree_site.library.inheritance import Inheritance
from topictree_site.library.models import Document, Dossier, Folder, User
from topictree_site.library.models.readerships import readable
from topictree_site.library.readerships import Readerships, clauses_of, is_wider
from topictree_site.trees.origins import note_source_folders
from topictree_site.workflows.filing import documents_changed, folder_changed
from topictree_site.workflows.permissions import Thing, current, current_documents, editing, same_collection

_ACTIONS = {
    Document: (gettext_noop("Moved a document"), gettext_noop("Moved a document, widening its readers")),
    Dossier: (gettext_noop("Moved a dossier"), gettext_noop("Moved a dossier, widening its readers")),
    Folder: (gettext_noop("Moved a folder"), gettext_noop("Moved a folder, widening its readers")),
}
_LEFT_BEHIND = (
    gettext_noop("Left a hidden folder behind in a move"),
    gettext_noop("Left a hidden document behind in a move"),
)


def would_widen(user: User, thing: Folder | Dossier | Iterable[Document], target: Folder | Dossier) -> bool:
    """Whether the thing has restrictions that its new place does not have."""
    folder = target.folder if isinstance(target, Dossier) else target
    if folder is None:
        return False
    there = folder.readership.clauses
    if isinstance(thing, Folder):
        return is_wider(there | clauses_of(thing.group_ids), thing.readership.clauses)
    documents = thing.documents.filter(readership__in=readable(user)) if isinstance(thing, Dossier) else thing
    readerships = Readerships(folder.collection_id)
    return any(is_wider(there, readerships.clauses(pk)) for pk in {each.readership_id for each in documents})


def move_documents(user: User, documents: Iterable[Document], target: Folder | Dossier, widen: bool = False) -> None:
    """Into a dossier or, out of any case file that they are in, into a folder."""
    with editing(user, target.collection_id, widen=widen):
        moved = current_documents(user, documents)
        same_collection(target.collection_id, moved)
        if isinstance(target, Dossier):
            dossier = current(user, target)
            folder, leaving = dossier.folder, moved
        else:
            dossier, folder = None, current(user, target)
            case_files = Dossier.objects.exclude(folder=None).in_bulk({each.dossier_id for each in moved} - {None})
            leaving = [each for each in moved if each.dossier_id in case_files]
        _regroup(leaving, dossier)
        if folder:
            put_documents(moved, folder, widen)
        log.record_each(user, _ACTIONS[Document][widen], moved, target)
        documents_changed(target.collection, [each.pk for each in moved])


def move_dossier(user: User, dossier: Dossier, folder: Folder, widen: bool = False) -> None:
    with _moving(user, dossier, folder, widen) as (dossier, folder):
        members, seen = list(dossier.documents.values_list("pk", flat=True)), Q(readership__in=readable(user))
        hidden = dossier.documents.exclude(seen)
        if folder.pk != dossier.folder_id and hidden.exists():  # their readers keep the dossier, where it was
            twin = Dossier.objects.create(collection=folder.collection, folder=dossier.folder, name=dossier.name)
            hidden.update(dossier=twin)
        put_documents(list(dossier.documents.filter(seen)), folder, widen)
        dossier.folder = folder
        dossier.save(update_fields=["folder"])
        documents_changed(folder.collection, members)


def move_folder(user: User, folder: Folder, parent: Folder, widen: bool = False) -> None:
    with _moving(user, folder, parent, widen) as (folder, parent):
        if folder.pk in (*parent.ancestor_ids, parent.pk):
            raise Refused(_("A folder cannot be moved into itself."))
        if parent.pk != folder.parent_id:
            refuse_twin(user, parent, folder.name)
            if is_wider(folder.readership.clauses, parent.readership.clauses):
                spare_hidden(user, folder, _LEFT_BEHIND)
            put_folder(folder, parent)
        kept = clauses_of(folder.group_ids) if widen else folder.readership.clauses
        if Inheritance(folder, parent.readership.clauses | kept).apply():
            folder_changed(folder)


def refuse_twin(user: User, parent: Folder, name: str, renaming: Folder | None = None) -> None:
    """Hidden folders do not count: a refusal would give their names away."""
    siblings = Folder.objects.visible_to(user).filter(parent=parent).exclude(pk=renaming.pk if renaming else 0)
    if name.casefold() in map(str.casefold, siblings.values_list("name", flat=True)):
        raise Refused(_("There is already a folder called “%(name)s” there.") % {"name": name})


def put_folder(folder: Folder, parent: Folder) -> None:
    """Changes the tree and its counts, and nobody's access."""
    counted = tally(Document.objects.filter(folder__in=Folder.objects.within(folder)))
    adjust({place: -count for place, count in counted.items()})
    Folder.objects.within(folder).update(
        ancestry=Concat(Value(parent.lineage), Substr("ancestry", len(folder.ancestry) + 1)), is_former=parent.is_former
    )
    folder.parent, folder.ancestry = parent, parent.lineage
    folder.save(update_fields=["parent"])
    adjust(counted)


def put_documents(documents: Sequence[Document], folder: Folder, widen: bool = False) -> None:
    """Changes their folder for good: imports will not move them back."""
    readerships = Readerships(folder.collection_id)
    note_source_folders(each.pk for each in documents if "folder" not in each.edited)
    alike = defaultdict(list)
    for document in documents:
        alike[document.readership_id, frozenset(document.edited)].append(document.pk)
    for (was, edited), ids in alike.items():
        readership = folder.readership_id if widen else readerships.narrowest(was, folder.readership_id)
        for batch in batches(ids):
            rows = Document.objects.filter(pk__in=batch)
            with recounting(rows):
                rows.update(folder=folder, readership=readership, edited=sorted(edited | {"folder"}))


def spare_hidden(user: User, folder: Folder, actions: tuple[str, str]) -> None:
    """Lifts what the user cannot see out into the parent: they may not harm it, nor learn of it by a refusal.

    `actions` are the words in the log for such a folder, and for such a document.
    """
    if (parent := folder.parent) is None:
        return
    below, seen = Folder.objects.within(folder), Q(readership__in=readable(user))
    for hidden in list(below.exclude(seen).filter(parent__in=below.filter(seen))):
        put_folder(hidden, parent)
        log.record(user, actions[0], hidden, parent)
    documents = list(Document.objects.filter(folder__in=below).exclude(seen))
    # A case file goes with its hidden documents if it has no others.
    shared = Document.objects.filter(seen, folder__in=below, dossier__isnull=False).values("dossier")
    unseen = Document.objects.filter(folder__in=below, dossier__folder__in=below).exclude(seen)
    Dossier.objects.filter(pk__in=unseen.values("dossier")).exclude(pk__in=shared).update(folder=parent)
    unseen.update(dossier=None)
    put_documents(documents, parent)
    log.record_each(user, actions[1], documents)
    documents_changed(folder.collection, [each.pk for each in documents])


@contextmanager
def _moving(user: User, thing: Thing, target: Folder, widen: bool) -> Iterator[tuple[Thing, Folder]]:
    """The transaction of a move, with both as they are now. It ends with the entry in the log."""
    with editing(user, target.collection_id, widen=widen):
        thing, target = current(user, thing), current(user, target)
        same_collection(target.collection_id, [thing])
        yield thing, target
        log.record(user, _ACTIONS[type(thing)][widen], thing, target)


def _regroup(documents: Sequence[Document], dossier: Dossier | None) -> None:
    for batch in batches(each.pk for each in documents):
        Document.objects.filter(pk__in=batch).update(dossier=dossier)
    # An empty dossier shows to all who see its folder, so one that was hidden with its documents must go.
    readerships = defaultdict(set)
    for document in documents:
        if document.dossier_id:
            readerships[document.dossier_id].add(document.readership_id)
    for emptied in Dossier.objects.filter(documents=None).select_related("folder").in_bulk(readerships).values():
        if not emptied.folder or emptied.folder.readership_id not in readerships[emptied.pk]:
            emptied.delete()
