"""The bin: putting things in it, restoring them, and erasing them for good."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import F, Value
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from topictree_site.browse.forest import open_collection
from topictree_site.browse.things import Things, folder_in_sight, named, requested_things, url_in_panes
from topictree_site.jobs.models import Job
from topictree_site.library.errors import Refused
from topictree_site.library.folders import trails
from topictree_site.library.guards import Request, editor_required
from topictree_site.library.models import Collection, Document, Folder, User
from topictree_site.workflows import binning

ROWS_A_PAGE = 50


@editor_required
def bin_page(request: Request, collection_id: int) -> HttpResponse:
    collection = open_collection(request.user, collection_id)
    folders = Folder.objects.binned_for(request.user).filter(collection=collection)
    documents = Document.objects.binned_for(request.user).filter(collection=collection)
    # What went in along with a folder comes out along with it.
    documents = documents.exclude(folder__binned_at=F("binned_at"))
    rows = (
        folders.values_list("binned_at", "pk", "name", "parent", Value("folder"))
        .union(documents.values_list("binned_at", "pk", "title", "folder", Value("document")), all=True)
        .order_by("-binned_at", "pk")
    )
    page = Paginator(rows, ROWS_A_PAGE).get_page(request.GET.get("page"))
    places = trails(Folder.objects.filter(pk__in=[row[3] for row in page]))
    listed = [
        {"at": at, "id": pk, "name": name, "kind": kind, "trail": places[parent]} for at, pk, name, parent, kind in page
    ]
    erasing = f"{binning.__name__}.{binning.erase_binned.__name__}"
    jobs = Job.objects.active().filter(collection_id=collection_id, user_id=request.user.pk, function=erasing)
    return render(request, "browse/bin.html", {"collection": collection, "page": page, "rows": listed, "jobs": jobs})


@editor_required
@require_POST
def discard(request: Request, collection_id: int) -> HttpResponse:
    collection = open_collection(request.user, collection_id)
    things = requested_things(request, collection)
    first, count = things.all[0], len(things.all)
    above = first.parent if isinstance(first, Folder) else folder_in_sight(request.user, first)
    try:
        _discard(request.user, things)
    except Refused as refusal:
        messages.error(request, str(refusal))
    else:
        one = _("“%(name)s” is in the bin, where it can be restored.") % {"name": first}
        several = _("%(count)d items are in the bin, where they can be restored.") % {"count": count}
        messages.success(request, one if count == 1 else several)
    return redirect(url_in_panes(above or collection.root))


@editor_required
@require_POST
def change_bin(request: Request, collection_id: int) -> HttpResponse:
    collection = open_collection(request.user, collection_id)
    try:
        messages.success(request, _change(request, collection))
    except Refused as refusal:
        messages.error(request, str(refusal))
    return redirect("bin", collection_id)


@transaction.atomic
def _discard(user: User, things: Things) -> None:
    for holder in things.holders:
        if isinstance(holder, Folder):
            binning.bin_folder(user, holder)
        else:
            binning.bin_dossier(user, holder)
    if things.documents:
        binning.bin_documents(user, things.documents)


def _change(request: Request, collection: Collection) -> str:
    user, action = request.user, request.POST.get("action")
    if action not in ("empty", "restore", "erase"):
        raise Http404
    if action == "empty":
        return _erasing(binning.empty_bin(user, collection) is not None)
    documents = named(request.POST, Document.objects.binned_for(user).filter(collection=collection))
    folders = named(request.POST, Folder.objects.binned_for(user).filter(collection=collection))
    if not (documents or folders):
        raise Refused(_("Tick at least one item."))
    # Erasing takes what lies inside along, and restoring what lies above: so the one starts inside, the other above.
    folders.sort(key=lambda folder: -len(folder.ancestor_ids))
    if action == "erase":
        if documents:
            binning.erase_documents(user, documents)
        jobs = [binning.erase_folder(user, folder) for folder in folders]
        return _erasing(any(jobs))
    with transaction.atomic():
        for folder in reversed(folders):
            binning.restore_folder(user, folder)
        if documents:
            binning.restore_documents(user, documents)
    return _("Restored.")


def _erasing(goes_on: bool) -> str:
    return _("Erasing has begun.") if goes_on else _("Erased for good.")
