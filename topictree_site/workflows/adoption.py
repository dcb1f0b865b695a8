"""Making an automatic tree the manual one, and undoing that.

No document's readership is touched. The former folders are set aside rather than deleted, because
imports go on arriving in them, under their restrictions.
"""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from topictree_site.jobs.models import Job, JobQuerySet
from topictree_site.jobs.progress import Cancelled, JobFailed, Progress
from topictree_site.jobs.running import enqueue
from topictree_site.library import log
from topictree_site.library.errors import Refused
from topictree_site.library.folders import add_folder
from topictree_site.library.models import Collection, Folder, User
from topictree_site.trees.adopted_folders import move_back, move_into_topics, remove_empty_folders
from topictree_site.trees.bulk import locked
from topictree_site.trees.export.outline import TREES, live_build
from topictree_site.trees.labelling import refresh_labels
from topictree_site.trees.models import Adoption
from topictree_site.workflows.moving import put_folder


def start_adopting(collection: Collection, tree: str, user: User) -> Job:
    if tree not in TREES or tree == "manual":
        raise Refused(_("Choose one of the automatic trees."))
    live_build(collection, tree)
    with transaction.atomic():
        adoption, is_new = Adoption.objects.get_or_create(collection=collection)
        if not is_new:
            raise Refused(_("A tree is adopted already. Undo that or keep it first."))
        log.record(user, gettext_noop("Adopted an automatic tree"), collection, TREES[tree])
        return _start(adopt, adoption, user, _("Adopting the tree"), tree=tree)


def start_undoing(collection: Collection, user: User) -> Job:
    if not (adoption := Adoption.objects.filter(collection=collection).first()):
        raise Refused(_("There is no adoption to undo."))
    log.record(user, gettext_noop("Undid an adoption"), collection)
    return _start(undo, adoption, user, _("Undoing the adoption"))


def keep(collection: Collection, user: User) -> None:
    """Forgets the way back, so that another tree can be adopted."""
    if jobs_of(collection).active().exists():
        raise Refused(_("Wait until the folders have stopped moving."))
    if Adoption.objects.filter(collection=collection, is_complete=True).delete()[0]:
        log.record(user, gettext_noop("Kept an adopted tree"), collection)


def jobs_of(collection: Collection) -> JobQuerySet:
    return Job.objects.filter(collection_id=collection.pk, lock=_lock(collection.pk))


def adopt(progress: Progress, adoption_id: int, tree: str) -> None:
    """The job. Cancelling it undoes what it has done."""
    adoption = Adoption.objects.filter(pk=adoption_id, is_complete=False).first()
    if not adoption:
        return
    collection = adoption.collection
    _take_back(adoption)  # what a killed attempt has left
    try:
        build = live_build(collection, tree)
        if not refresh_labels(build, partial(progress, _("Labelling"), 0), rounds=10):
            raise Refused(_("Documents keep changing, so some topics have no name yet. Try again in a quieter moment."))
        former = list(collection.root.children.filter(binned_at=None))
        labeller = "se" if build.topological else tree
        move_into_topics(adoption, build, labeller, partial(progress, _("Moving documents")))
    except (Cancelled, Refused) as stop:
        undo(Progress(), adoption_id)
        if isinstance(stop, Refused):
            raise JobFailed(str(stop)) from stop
        raise
    if former:
        with transaction.atomic():
            aside = add_folder(collection.root, _("Former folders"))
            Folder.objects.filter(pk=aside.pk).update(is_former=True)
            Adoption.objects.filter(pk=adoption_id).update(former_folder=aside.pk)
        _move_folders(former, aside)
    Adoption.objects.filter(pk=adoption_id).update(is_complete=True)


def undo(progress: Progress, adoption_id: int) -> None:
    if adoption := Adoption.objects.filter(pk=adoption_id).first():
        Adoption.objects.filter(pk=adoption_id).update(is_complete=False)
        _take_back(adoption, partial(progress, _("Moving documents")))
        adoption.delete()


def _take_back(adoption: Adoption, progress: Callable[[float], None] = lambda _fraction: None) -> None:
    if adoption.former_folder:
        former = Folder.objects.filter(parent=adoption.former_folder, binned_at=None)
        _move_folders(former, adoption.collection.root)
    move_back(adoption, progress)
    remove_empty_folders(adoption)


def _move_folders(folders: Iterable[Folder], parent: Folder) -> None:
    for folder in list(folders):
        with locked(parent.collection_id):
            if present := Folder.objects.filter(pk=folder.pk, parent=folder.parent_id).first():
                put_folder(present, Folder.objects.get(pk=parent.pk))


def _start(job: Callable[..., Any], adoption: Adoption, user: User, title: str, **arguments: str) -> Job:
    return enqueue(
        job,
        {"adoption_id": adoption.pk, **arguments},
        title=title,
        lock=_lock(adoption.collection_id),
        collection_id=adoption.collection_id,
        user_id=user.pk,
    )


def _lock(collection_id: int) -> str:
    return f"adoption:{collection_id}"
