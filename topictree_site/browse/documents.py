"""A document's own page."""

from django.core.paginator import Paginator
from django.db.models.functions import Length, Substr
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from topictree_site.browse.details import dossier_facts
from topictree_site.browse.files import preview_type
from topictree_site.browse.forest import Forest
from topictree_site.library.guards import Request
from topictree_site.library.models import Document, DocumentText
from topictree_site.library.search.similar import similar_documents

PAGE_CHARACTERS = 50_000


def document_page(request: Request, pk: int) -> HttpResponse:
    documents = (
        Document.objects.visible_to(request.user)
        .select_related("collection", "folder", "text")
        .defer("text__analysis", "text__content")
        .annotate(length=Length("text__content"))
    )
    document = get_object_or_404(documents, pk=pk)
    forest = Forest(document.collection, request.user)
    length: int = document.length  # type: ignore[attr-defined]
    page = Paginator(range(length), PAGE_CHARACTERS).get_page(request.GET.get("page"))
    part = Substr("content", max(page.start_index(), 1), PAGE_CHARACTERS)
    context = {
        "collection": document.collection,
        "document": document,
        "dossier": dossier_facts(document, forest),
        "forest": forest,
        "places": forest.places([document])[pk],
        "versions": document.versions.defer("content"),
        "preview_type": preview_type(document),
        "page": page,
        "text": DocumentText.objects.values_list(part, flat=True).get(pk=pk),
    }
    return render(request, "browse/document.html", context)


def similar(request: Request, pk: int) -> HttpResponse:
    documents = Document.objects.visible_to(request.user).select_related("collection", "text")
    document = get_object_or_404(documents, pk=pk)
    dossier = dossier_facts(document, Forest(document.collection, request.user))
    versions = dossier.documents if dossier else []
    found = similar_documents(document, request.user, limit=6 + len(versions))
    context = {
        "collection": document.collection,
        "document": document,
        "similar": [other for other in found if other not in versions][:6],
    }
    template = "browse/similar.html#list" if request.htmx else "browse/similar.html"
    return render(request, template, context)
