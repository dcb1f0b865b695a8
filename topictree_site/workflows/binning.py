"""The bin: putting things in, taking them out, and erasing them for good."""

from collections.abc import Iterable

from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from topictree_site.jobs.models import Job
from topictree_site.jobs.progress import Progress
from topictree_site.jobs.running import enqueue
from topictree_site.library import log
from topictree_site.library.batches import batches
from topictree_site.library.counts import recounting
from topictree_site.library.errors import Refused
from topictree_site.library.folders import add_path_rule
from topictree_site.library.models import Collection, Document, Dossier, Folder, User
from topictree_site.library.models.readerships import readable
from topictree_site.workflows.erasing import ERASED_AT_ONCE, erase, start_scrubbing
from topictree_site.workflows.filing import documents_changed, folder_changed
from topictree_site.workflows.moving import spare_hidden
from topictree_site.workflows.permissions import current, current_documents, editing, gone, same_collection

_SPARED = (
    gettext_noop("Moved a hidden folder out of a deleted one"),
    gettext_noop("Moved a hidden document out of a deleted folder"),
)


def bin_documents(user: User, documents: Iterable[Document]) -> None:
    _set_binned(user, list(documents), binned=True)


def restore_documents(user: User, documents: Iterable[Document]) -> None:
    """Folders above them that are in the bin come back too, without their other contents."""
    _set_binned(user, list(documents), binned=False)


def bin_dossier(user: User, dossier: Dossier) -> None:
    """It comes back with the first of its documents that is restored."""
    with editing(user, dossier.collection_id):
        dossier = current(user, dossier)
        log.record(user, gettext_noop("Put a dossier in the bin"), dossier)
        if members := list(dossier.documents.visible_to(user)):
            bin_documents(user, members)
        else:
            log.forget(Dossier, [dossier.pk])
            dossier.delete()


def bin_folder(user: User, folder: Folder) -> None:
    with editing(user, folder.collection_id):
        folder = current(user, folder)
        if folder.parent is None:
            raise Refused(_("The top folder cannot go in the bin. An admin can delete the whole collection."))
        spare_hidden(user, folder, _SPARED)
        now, below = timezone.now(), Folder.objects.within(folder)
        documents = Document.objects.filter(folder__in=below)
        with recounting(documents):
            documents.live().update(binned_at=now)
        below.filter(binned_at=None).update(binned_at=now)
        log.record(user, gettext_noop("Put a folder in the bin"), folder)
        folder_changed(folder)


def restore_folder(user: User, folder: Folder) -> None:
    """With what went into the bin along with it; what was put there earlier, or is hidden from the user, stays."""
    with editing(user, folder.collection_id):
        folder = _binned(user, folder)
        below = Folder.objects.within(folder)
        documents = Document.objects.filter(folder__in=below)
        along = {"binned_at": folder.binned_at, "readership__in": readable(user)}
        with recounting(documents):
            documents.filter(**along).update(binned_at=None)
        below.filter(**along).update(binned_at=None)
        _restore_paths([folder])
        log.record(user, gettext_noop("Restored a folder"), folder)
        folder_changed(folder)


def erase_documents(user: User, documents: Iterable[Document]) -> None:
    """Erases documents that are in the bin, with their versions, originals and every word of theirs."""
    if not (documents := list(documents)):
        return
    collection = documents[0].collection
    with editing(user, collection.pk):
        documents = current_documents(user, documents, binned=True)
        same_collection(collection.pk, documents)
        log.record_each(user, gettext_noop("Erased a document"), documents)
        for batch in batches(each.pk for each in documents):
            erase(collection, batch)
        start_scrubbing()


def erase_folder(user: User, folder: Folder) -> Job | None:
    """Erases a folder that is in the bin. If it is large, the job that does so is returned."""
    with editing(user, folder.collection_id):
        folder = _binned(user, folder)
        log.record(user, gettext_noop("Erased a folder"), folder)
        return _start_erasing(user, folder)


def empty_bin(user: User, collection: Collection) -> Job | None:
    """Erases all that the user can see in the bin. If it is much, the job that does so is returned."""
    with editing(user, collection.pk):
        root = current(user, collection.root)
        log.record(user, gettext_noop("Emptied the bin"), collection)
        return _start_erasing(user, root)


def erase_binned(progress: Progress, user_id: int, folder_id: int, until: str) -> None:
    """The job: erases what was put in the bin from this folder or below, up to that moment."""
    user = User.objects.get(pk=user_id)
    if not (top := Folder.objects.filter(pk=folder_id).first()):
        return
    below = Folder.objects.within(top)
    documents = Document.objects.binned_for(user).filter(folder__in=below, binned_at__lte=until)
    ids = list(documents.values_list("pk", flat=True))
    for number, batch in enumerate(batches(ids, ERASED_AT_ONCE)):
        progress(_("Erasing"), number * ERASED_AT_ONCE / len(ids))
        with editing(user, top.collection_id):  # some may have been restored meanwhile
            erase(top.collection, list(documents.filter(pk__in=batch).values_list("pk", flat=True)))
    with editing(user, top.collection_id):
        folders = below.filter(binned_at__lte=until, readership__in=readable(user))
        for folder in list(folders.exclude(parent__in=folders)):
            _remove_folder(user, folder)
        start_scrubbing()


def _start_erasing(user: User, folder: Folder) -> Job | None:
    until = timezone.now().isoformat()
    documents = Document.objects.binned_for(user).filter(folder__in=Folder.objects.within(folder))
    if documents[: ERASED_AT_ONCE + 1].count() <= ERASED_AT_ONCE:
        erase_binned(Progress(), user.pk, folder.pk, until)
        return None
    arguments = {"user_id": user.pk, "folder_id": folder.pk, "until": until}
    return enqueue(erase_binned, arguments, title=_("Erasing"), collection_id=folder.collection_id, user_id=user.pk)


def _remove_folder(user: User, folder: Folder) -> None:
    spare_hidden(user, folder, _SPARED)
    below = Folder.objects.within(folder)
    erase(folder.collection, list(Document.objects.filter(folder__in=below).values_list("pk", flat=True)))
    # If the source brings new files to such a folder, they are as restricted as the old ones were.
    for restricted in below.filter(readership__clause_count__gt=0).exclude(source_path=""):
        add_path_rule(folder.collection_id, restricted.source_path, restricted.group_ids, restricted.readership_id)
    log.forget(Dossier, Dossier.objects.filter(folder__in=below).values_list("pk", flat=True))
    log.forget(Folder, below.values_list("pk", flat=True))
    below.delete()


def _set_binned(user: User, documents: list[Document], *, binned: bool) -> None:
    if not documents:
        return
    collection, now = documents[0].collection, timezone.now()
    with editing(user, collection.pk):
        documents = current_documents(user, documents, binned=not binned)
        same_collection(collection.pk, documents)
        ids = [each.pk for each in documents]
        for batch in batches(ids):
            rows = Document.objects.filter(pk__in=batch)
            with recounting(rows):
                rows.update(binned_at=now if binned else None)
        if not binned:
            _restore_paths(Folder.objects.in_bulk({each.folder_id for each in documents}).values())
        action = gettext_noop("Put a document in the bin") if binned else gettext_noop("Restored a document")
        log.record_each(user, action, documents)
        documents_changed(collection, ids)


def _restore_paths(folders: Iterable[Folder]) -> None:
    for batch in batches({pk for folder in folders for pk in (*folder.ancestor_ids, folder.pk)}):
        Folder.objects.filter(pk__in=batch).exclude(binned_at=None).update(binned_at=None)


def _binned(user: User, folder: Folder) -> Folder:
    found = Folder.objects.filter(pk=folder.pk, readership__in=readable(user)).exclude(binned_at=None).first()
    if found is None:
        raise gone()
    return found
