"""The web search page and its results."""

from typing import Any

from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST
from django.views.decorators.vary import vary_on_headers

from clustering.formats import as_xml
from topictree_site.library.errors import Refused
from topictree_site.library.guards import Request, admin_required
from topictree_site.websearch.display import Item, organised
from topictree_site.websearch.forms import SaveForm, WebSearchForm
from topictree_site.websearch.models import KEPT_FOR, Hit, Outcome, Search, Service
from topictree_site.websearch.outline import as_tree
from topictree_site.websearch.saving import start_saving
from topictree_site.websearch.searching import start_search
from topictree_site.websearch.transport import web_host

_RECENT = 10


def web_search(request: Request) -> HttpResponse:
    """A search is a POST: it sends words to another party, which no link from elsewhere should be able to do."""
    recent = list(Search.objects.visible_to(request.user).select_related("service").defer("outline")[:_RECENT])
    form = WebSearchForm(request.POST or None, initial=_choices(recent[0]) if recent else {})
    if form.is_valid():
        asked = form.cleaned_data
        try:
            return redirect(start_search(request.user, asked["service"], asked["q"], asked["wanted"]))
        except Refused as refusal:
            form.add_error(None, str(refusal))
    context = {"form": form, "recent": recent, "kept_days": KEPT_FOR.days, "is_on": _any_is_on()}
    return render(request, "websearch/search.html", context)


@vary_on_headers("HX-Request")
def results(request: Request, pk: int) -> HttpResponse:
    search = _own(request, pk)
    items = [_item(hit) for hit in search.hits.defer("text")]
    context = {"search": search, "revision": search.revision, **organised(search.outline, items, request.GET)}
    if request.htmx:
        return render(request, "websearch/_organised.html", context)
    form = WebSearchForm(initial={"q": search.query, **_choices(search)})
    return render(request, "websearch/results.html", context | _status(search) | {"form": form, "is_on": _any_is_on()})


def status(request: Request, pk: int) -> HttpResponse:
    return render(request, "websearch/_status.html", _status(_own(request, pk)))


def export(request: Request, pk: int) -> HttpResponse:
    search = _own(request, pk)
    keys = {rank: url or title for rank, url, title in search.hits.values_list("rank", "url", "title")}
    headers = {"Content-Disposition": 'attachment; filename="web-results.xml"'}
    return HttpResponse(as_xml(as_tree(search.outline, keys), "se"), "application/xml; charset=utf-8", headers=headers)


@admin_required
def save(request: Request, pk: int) -> HttpResponse:
    search = _own(request, pk)
    form = SaveForm(request.POST or None, initial={"name": _("Web: %(query)s") % {"query": search.query[:60]}})
    if not search.hits.exists():
        return redirect(search)
    if form.is_valid():
        try:
            start_saving(request.user, search, form.cleaned_data["name"])
            return redirect(search)
        except Refused as refusal:
            form.add_error("name", str(refusal))
    note = _("Each result becomes a document, with the text read so far. The topics become its folders.")
    context = {"form": form, "heading": _("Save as a collection"), "note": note, "back": search.get_absolute_url()}
    return render(request, "browse/form_page.html", context)


@require_POST
def forget(request: Request) -> HttpResponse:
    Search.objects.visible_to(request.user).delete()
    return redirect("web_search")


def _own(request: Request, pk: int) -> Search:
    # In one query, so that a job that has ended is never seen beside an earlier tree.
    searches = Search.objects.visible_to(request.user).select_related("fetching", "saving", "saved_as")
    return get_object_or_404(searches, pk=pk)


def _any_is_on() -> bool:
    return Service.objects.filter(is_on=True).exists()


def _choices(search: Search) -> dict[str, Any]:
    return {"service": search.service_id, "wanted": search.wanted}


def _status(search: Search) -> dict[str, Any]:
    counts = search.hits.aggregate(total=Count("pk"), read=Count("pk", filter=Q(outcome=Outcome.READ)))
    return {"search": search, **counts}


def _item(hit: Hit) -> Item:
    host = web_host(hit.url)
    note = "" if hit.outcome in (Outcome.UNTRIED, Outcome.READ) else hit.get_outcome_display()
    return Item(hit.title, hit.url if host else "", hit.snippet or hit.description, host or hit.url[:100], note)
