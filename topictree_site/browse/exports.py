"""Downloading a tree, and adopting an automatic one as the manual tree."""

from django.contrib import messages
from django.http import Http404, HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.http import content_disposition_header
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from topictree_site.browse.builds import collection_or_404
from topictree_site.library.errors import Refused
from topictree_site.library.guards import Request, admin_required
from topictree_site.library.models import Collection
from topictree_site.trees.export.folders import zipped
from topictree_site.trees.export.listing import listed
from topictree_site.trees.export.names import export_name
from topictree_site.trees.export.outline import TREES, outline_of
from topictree_site.trees.models import Adoption
from topictree_site.workflows import adoption

# The content type, then how the page names and explains it.
FORMATS = {
    "zip": ("application/zip", _("Folders"), _("A ZIP file with the originals in real folders")),
    "csv": ("text/csv; charset=utf-8", _("CSV"), _("A table with one row for each document")),
    "json": ("application/json", _("JSON"), _("The nested tree with the documents' ids")),
    "xml": ("application/xml", _("XML"), _("The same as XML")),
}


def export(request: Request, collection_id: int) -> HttpResponse:
    collection = collection_or_404(request, collection_id)
    trees = _trees_of(collection)
    context = {"collection": collection, "trees": trees, "formats": FORMATS}
    if request.user.is_admin:
        job = adoption.jobs_of(collection).first()
        context |= {
            "adoptable": {name: label for name, label in trees.items() if name != "manual"},
            "adoption": Adoption.objects.filter(collection=collection).first(),
            "job": job if job and (job.is_active or job.error) else None,
        }
    return render(request, "trees/export.html", context)


def download_tree(request: Request, collection_id: int) -> HttpResponseBase:
    collection = collection_or_404(request, collection_id)
    tree, format = request.GET.get("tree", "manual"), request.GET.get("format", "json")
    if tree not in _trees_of(collection) or format not in FORMATS:
        raise Http404
    outline = outline_of(collection, request.user, tree)
    chunks = zipped(outline) if format == "zip" else listed(outline, format)
    response = StreamingHttpResponse(chunks, content_type=FORMATS[format][0])
    name = export_name(collection.name, tree, format)
    response["Content-Disposition"] = content_disposition_header(True, name) or "attachment"
    return response


@admin_required
@require_POST
def adopt(request: Request, collection_id: int) -> HttpResponse:
    collection = collection_or_404(request, collection_id)
    try:
        if "undo" in request.POST:
            adoption.start_undoing(collection, request.user)
        elif "keep" in request.POST:
            adoption.keep(collection, request.user)
        else:
            adoption.start_adopting(collection, request.POST.get("tree", ""), request.user)
    except Refused as refusal:
        messages.error(request, str(refusal))
    return redirect("export", collection.pk)


def _trees_of(collection: Collection) -> dict[str, object]:
    live = set(collection.builds.filter(is_live=True).values_list("topological", flat=True))
    return {name: label for name, label in TREES.items() if name == "manual" or (name == "topological") in live}
