"""What the trees do when documents come, change or go."""

from collections.abc import Callable, Iterable
from functools import partial

from django.db import transaction
from django.utils.translation import gettext as _

from topictree_site.jobs.progress import Progress
from topictree_site.library.models import Collection, Document, Folder
from topictree_site.trees.drift import document_count
from topictree_site.trees.filing import file_documents, unfiled_ids
from topictree_site.trees.labelling import refresh_labels, stale_size
from topictree_site.trees.topic_folders import follow_transfers
from topictree_site.trees.upkeep import follow_documents
from topictree_site.workflows.rebuilding import start_rebuild
from topictree_site.workflows.signals import documents_did_change
from topictree_site.workflows.tree_upkeep import kept_builds, start_upkeep

# Up to these numbers of documents the work is done before the answer; beyond, by a worker.
RELABELLED_AT_ONCE = 250
FILED_AT_ONCE = 50


def file_new_documents(
    collection: Collection,
    document_ids: Iterable[int] | None = None,
    progress: Callable[[str, float], None] | None = None,
) -> int:
    """Files these documents, or all that they lack, into the live trees. Use no transaction."""
    ids = None if document_ids is None else list(document_ids)
    report = partial(progress or Progress(), _("Filing into the tree"))
    most = 0
    for build in kept_builds(collection.pk).filter(is_live=True):
        filed = file_documents(build, ids, report)
        most = max(most, filed)
        # A tree cannot have topics for an import that is larger than all it was built from.
        if filed > FILED_AT_ONCE and filed * 2 > document_count(build):
            start_rebuild(collection, build.tree_settings, afresh=True)
    if most:
        relabel_soon(collection.pk)
    return most


def documents_changed(
    collection: Collection, document_ids: Iterable[int] | None = None, *, edited: bool = False
) -> None:
    """Call it in the transaction that erases, bins, restores, regroups or restricts documents.

    With `edited`, their words have changed too. Once that transaction commits, no kept build shows
    anything of what they were; new labels follow.
    """
    ids = None if document_ids is None else list(document_ids)
    if ids == []:
        return
    follow_transfers(collection.pk, ids, edited=edited)
    documents_did_change.send(None, collection_id=collection.pk, document_ids=ids, edited=edited)
    if collection.builds.exists():
        follow_documents(collection.pk, ids, edited=edited)
        transaction.on_commit(lambda: _settle(collection.pk, ids), robust=True)


def folder_changed(folder: Folder) -> None:
    """`documents_changed` for all that lies in a folder, at any depth."""
    below = Folder.objects.within(Folder.objects.get(pk=folder.pk))
    documents_changed(folder.collection, Document.objects.filter(folder__in=below).values_list("pk", flat=True))


def relabel_soon(collection_id: int) -> None:
    """Labels the stale topics of small live trees now, and leaves the rest to a worker."""
    is_work_left = False
    for build in kept_builds(collection_id):
        size = stale_size(build)
        if size is not None and not (build.is_live and size <= RELABELLED_AT_ONCE and refresh_labels(build)):
            is_work_left = True
    if is_work_left:
        start_upkeep(collection_id)


def _settle(collection_id: int, ids: list[int] | None) -> None:
    for build in kept_builds(collection_id).filter(is_live=True):
        missing = unfiled_ids(build, ids)
        if len(missing) > FILED_AT_ONCE:
            start_upkeep(collection_id)
        elif missing:
            file_documents(build, missing)
    relabel_soon(collection_id)
