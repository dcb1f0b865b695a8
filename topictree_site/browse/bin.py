"""The bin: putting things in it, restoring them, and erasing them for good."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import F, Value
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from topictree_site.browse.forest import open_collection
from topictree_site.browse.state import id_in
from topictree_site.browse.things import requested_thing, url_in_panes
from topictree_site.jobs.models import Job
from topictree_site.library.errors import Refused
from topictree_site.library.folders import trails
from topictree_site.library.guards import Request, editor_required
from topictree_site.library.models import Collection, Document, Folder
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
    thing = requested_thing(request, collection)
    above = thing.parent if isinstance(thing, Folder) else thing.folder
    try:
        if isinstance(thing, Document):
            binning.bin_documents(request.user, [thing])
        elif isinstance(thing, Folder):
            binning.bin_folder(request.user, thing)
        else:
            binning.bin_dossier(request.user, thing)
    except Refused as refusal:
        messages.error(request, str(refusal))
    else:
        messages.success(request, _("“%(name)s” is in the bin, where it can be restored.") % {"name": thing})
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


def _change(request: Request, collection: Collection) -> str:
    user, action, job = request.user, request.POST.get("action"), None
    if action not in ("empty", "restore", "erase"):
        raise Http404
    if action == "empty":
        job = binning.empty_bin(user, collection)
    elif "folder" in request.POST:
        folders = Folder.objects.binned_for(user).filter(collection=collection)
        folder = get_object_or_404(folders, pk=id_in(request.POST, "folder"))
        if action == "restore":
            binning.restore_folder(user, folder)
        else:
            job = binning.erase_folder(user, folder)
    else:
        documents = Document.objects.binned_for(user).filter(collection=collection)
        document = get_object_or_404(documents, pk=id_in(request.POST, "document"))
        (binning.restore_documents if action == "restore" else binning.erase_documents)(user, [document])
    if action == "restore":
        return _("Restored.")
    return _("Erasing has begun.") if job else _("Erased for good.")
