"""The report of dossiers whose copies lie in several manual folders."""

from typing import Any

from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import render

from topictree_site.browse.forest import Forest, open_collection
from topictree_site.library.folders import trails
from topictree_site.library.guards import Request
from topictree_site.library.models import Document
from topictree_site.trees.reading import TreeView

DOSSIERS_A_PAGE = 20
COPIES_SHOWN = 8


def scattered(request: Request, collection_id: int) -> HttpResponse:
    collection = open_collection(request.user, collection_id)
    forest = Forest(collection, request.user)
    context: dict[str, Any] = {"collection": collection}
    if forest.main_source:
        view = forest.main_source.view
        page = Paginator(_spread(view), DOSSIERS_A_PAGE).get_page(request.GET.get("page"))
        context |= {"page": page, "dossiers": _with_copies(list(page), view, forest)}
    return render(request, "browse/scattered.html", context)


def _spread(view: TreeView) -> list[tuple[int, int, int]]:
    """The number of each such dossier, its folders and its documents; the most scattered first."""
    dossiers = view.placements.in_company(view.build).values_list("dossier")
    rows = dossiers.annotate(folders=Count("document__folder", distinct=True), size=Count("*"))
    return list(rows.filter(folders__gt=1).order_by("-folders", "-size", "dossier"))


def _with_copies(rows: list[tuple[int, int, int]], view: TreeView, forest: Forest) -> list[dict[str, Any]]:
    members = view.members(number for number, _, _ in rows)
    shown = [copy.pk for copies in members.values() for copy in copies[:COPIES_SHOWN]]
    documents = Document.objects.select_related("folder").in_bulk(shown)
    folders = trails(document.folder for document in documents.values())
    return [
        {
            "folders": folder_count,
            "size": size,
            "unshown": max(size - COPIES_SHOWN, 0),
            "copies": [
                (document, forest.folder_crumbs(folders[document.folder_id]))
                for document in (documents[copy.pk] for copy in members[number][:COPIES_SHOWN])
            ],
        }
        for number, folder_count, size in rows
    ]
