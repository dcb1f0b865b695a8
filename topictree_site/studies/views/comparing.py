"""The comparison page, its lists of what to fix, and its downloads."""

from typing import Any

from django.core.paginator import Paginator
from django.db.models.functions import Lower
from django.http import Http404, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.vary import vary_on_headers

from topictree_site.browse.forest import open_collection
from topictree_site.browse.state import id_in
from topictree_site.library.guards import Request, admin_required
from topictree_site.library.models import Collection
from topictree_site.studies.choices import TreeChoice, tree_choices
from topictree_site.studies.comparison.fixes import KINDS, Finding, Fixes
from topictree_site.studies.comparison.flow import Band, Flow
from topictree_site.studies.comparison.page import Comparison
from topictree_site.studies.pictures.figures import download_figure, download_table
from topictree_site.studies.shapes import Shape

FIXES_SHOWN = 4
PAGE_ROWS = 50
FLOW_ROWS = 200
DESTINATIONS_SHOWN = 2
DOCUMENTS_SHOWN = 10


@admin_required
@vary_on_headers("HX-Request", "HX-History-Restore-Request")
def compare(request: Request, collection_id: int) -> HttpResponse:
    collection = open_collection(request.user, collection_id)
    choices = tree_choices(collection)
    if len(choices) < 2:
        return render(request, "studies/nothing_to_compare.html", {"collection": collection})
    comparison = _comparison(request, collection, choices)
    context = {"collection": collection, "comparison": comparison} | _flow_context(request, comparison)
    if request.htmx and not request.htmx.history_restore_request:
        return render(request, "studies/parts/flow.html", context)
    if fixes := comparison.fixes:
        context["fixes"] = [
            _fixes_context(comparison, kind, fixes.explain(kind, entries[:FIXES_SHOWN])) | {"count": len(entries)}
            for kind in KINDS
            for entries in [fixes.entries(kind)]
        ]
    return render(request, "studies/compare.html", context | {"choices": choices.values()})


@admin_required
def figure(request: Request, collection_id: int, name: str, extension: str) -> HttpResponseBase:
    comparison = _requested(request, collection_id)
    if name == "flow":
        return download_figure(comparison.flow_figure(_flow(request, comparison), linked=False), extension)
    for each in (*comparison.histograms, comparison.time):
        if each.name == name:
            return download_figure(each, extension)
    raise Http404


@admin_required
def fixes(request: Request, collection_id: int, kind: str) -> HttpResponse:
    comparison = _requested(request, collection_id)
    found = _fixes(comparison, kind)
    page = Paginator(found.entries(kind), PAGE_ROWS).get_page(request.GET.get("page"))
    context = {"collection": comparison.collection, "comparison": comparison, "page": page}
    listed = _fixes_context(comparison, kind, found.explain(kind, list(page)))
    return render(request, "studies/fixes.html", context | {"fix": listed})


@admin_required
def fixes_table(request: Request, collection_id: int, kind: str) -> HttpResponseBase:
    found = _fixes(_requested(request, collection_id), kind)
    rows = [(finding.name, finding.reason) for finding in found.explain(kind, found.entries(kind))]
    return download_table(kind, [str(KINDS[kind][0]), _("Reason")], rows)


def _requested(request: Request, collection_id: int) -> Comparison:
    collection = open_collection(request.user, collection_id)
    return _comparison(request, collection, tree_choices(collection))


def _comparison(request: Request, collection: Collection, choices: dict[str, TreeChoice]) -> Comparison:
    keys = [request.GET.get(side, usual) for side, usual in zip(("left", "right"), choices, strict=False)]
    if len(keys) < 2 or not set(keys) <= set(choices):
        raise Http404
    return Comparison(collection, choices[keys[0]], choices[keys[1]], request.user)


def _fixes(comparison: Comparison, kind: str) -> Fixes:
    if kind not in KINDS or not comparison.fixes:
        raise Http404
    return comparison.fixes


def _fixes_context(comparison: Comparison, kind: str, findings: list[Finding]) -> dict[str, Any]:
    title, advice = KINDS[kind]
    linked = [(finding, comparison.flow_url(finding.folder, finding.topic)) for finding in findings]
    return {"kind": kind, "title": title, "advice": advice, "findings": linked}


def _flow(request: Request, comparison: Comparison) -> Flow:
    def opened(shape: Shape, name: str) -> int:
        if (folder := shape.numbers.get(id_in(request.GET, name)) if name in request.GET else 0) is None:
            raise Http404
        return folder

    return Flow(comparison.overlap, *map(opened, comparison.shapes, ("from", "to")))


def _flow_context(request: Request, comparison: Comparison) -> dict[str, Any]:
    flow = _flow(request, comparison)
    (left, right), here, url = comparison.shapes, (flow.left_folder, flow.right_folder), comparison.flow_url

    def linked(band: Band, left_folder: int, right_folder: int) -> tuple[Band, str]:
        return band, url(left_folder, right_folder) if band.opens else ""

    rows = []
    for source in flow.left[:FLOW_ROWS]:
        targets = flow.destinations(source)
        shown = [linked(target, source.folder, target.folder) for target in targets[:DESTINATIONS_SHOWN]]
        rest = sum(target.size for target in targets[DESTINATIONS_SHOWN:])
        rows.append((*linked(source, source.folder, here[1]), shown, rest))
    context = {
        "flow": flow,
        "flow_figure": comparison.flow_figure(flow, linked=True),
        "flow_query": comparison.flow_query(*here),
        "flow_rows": rows,
        "trails": [
            [(left.name(f) if f else left.choice.name, url(f, here[1])) for f in (0, *left.trail(here[0]))],
            [(right.name(f) if f else right.choice.name, url(here[0], f)) for f in (0, *right.trail(here[1]))],
        ],
    }
    if any(here):
        documents = flow.documents().order_by(Lower("title"), "pk").values_list("pk", "title", "left", "right")
        page = Paginator(documents, DOCUMENTS_SHOWN).get_page(request.GET.get("page"))
        places = [(pk, title, left.path(left.numbers[a]), right.path(right.numbers[b])) for pk, title, a, b in page]
        context |= {"page": page, "documents": places}
    return context
