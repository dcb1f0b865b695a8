"""The search page."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models.functions import Left
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.safestring import SafeString
from django.views.decorators.vary import vary_on_headers

from topictree_site.browse.forest import Forest, open_collection
from topictree_site.browse.search_form import SearchForm
from topictree_site.browse.state import SEARCH_PARAMETERS, State
from topictree_site.library.guards import Request
from topictree_site.library.models import Document, DocumentText
from topictree_site.library.search.finding import Hits
from topictree_site.library.search.snippets import highlighted, snippet
from topictree_site.throttling.limits import SEARCHES
from topictree_site.throttling.pages import throttled

HITS_A_PAGE = 20
_SNIPPET_SOURCE_CHARACTERS = 100_000
_SUGGESTIONS = 6


@throttled(SEARCHES)
@vary_on_headers("HX-Request")
def search(request: Request, collection_id: int) -> HttpResponse:
    collection = open_collection(request.user, collection_id)
    form = SearchForm(request.GET)
    asked = {name: request.GET.get(name, "") for name in SEARCH_PARAMETERS if request.GET.get(name)}
    context: dict[str, Any] = {
        "collection": collection,
        "form": form,
        "search_string": State(search=asked).query_string(),
        "is_filtered": bool(asked.keys() - {"q"}),
        "on_search_page": True,
    }
    if query := form.query():
        hits = Hits(collection, request.user, query)
        page = Paginator(hits, HITS_A_PAGE).get_page(request.GET.get("page"))
        context |= {
            "hits": hits,
            "page": page,
            "results": _results(page, hits, Forest(collection, request.user)),
            "types": [(type_, count) for type_, count in hits.types().most_common() if type_],
            "authors": _commonest(document.authors for document in page),
            "tags": _commonest(document.tags for document in page),
        }
    template = "browse/search.html#results" if request.htmx else "browse/search.html"
    return render(request, template, context)


def snippets_of(documents: list[Document], hits: Hits) -> dict[int, SafeString]:
    texts = DocumentText.objects.filter(pk__in=[document.pk for document in documents])
    contents = dict(texts.values_list("pk", Left("content", _SNIPPET_SOURCE_CHARACTERS)))
    return {each.pk: snippet(contents.get(each.pk, ""), hits.text_clauses, each.language) for each in documents}


def _results(page: Page, hits: Hits, forest: Forest) -> list[dict[str, Any]]:
    documents = list(page)
    snippets, places = snippets_of(documents, hits), forest.places(documents)
    return [
        {
            "document": document,
            "title": highlighted(document.title, hits.text_clauses, document.language),
            "snippet": snippets[document.pk],
            "places": places[document.pk],
        }
        for document in documents
    ]


def _commonest(lists: Iterable[list[str]]) -> list[str]:
    counts = Counter(name for names in lists for name in names)
    return [name for name, _ in counts.most_common(_SUGGESTIONS)]
