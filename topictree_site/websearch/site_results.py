"""The hits of the site's own search, organised. Labels come only from what the viewer may read."""

import re
from html import unescape

from django.db.models.functions import Left
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from topictree_site.browse.forest import open_collection
from topictree_site.browse.rows import document_icon
from topictree_site.browse.search_form import SearchForm
from topictree_site.browse.state import SEARCH_PARAMETERS, State
from topictree_site.library.guards import Request
from topictree_site.library.models import DocumentText
from topictree_site.library.search.finding import Hits
from topictree_site.library.search.snippets import snippet
from topictree_site.throttling.limits import MINUTE, Limit
from topictree_site.throttling.pages import throttled
from topictree_site.trees.overlay import banned_words
from topictree_site.websearch.display import Item, organised
from topictree_site.websearch.outline import as_outline

MOST_HITS = 200
ORGANISING = Limit("organising", 60, MINUTE, _("You have organised many results in a short time."))
_READ_CHARACTERS = 10_000
_MARK = re.compile("</?mark>")


@throttled(ORGANISING)
def organise_hits(request: Request, collection_id: int) -> HttpResponse:
    # Imported here, so that starting the site or a command does not load the builder.
    from clustering.topological_results import Result, organise

    collection = open_collection(request.user, collection_id)
    query = SearchForm(request.GET).query()
    asked = {name: request.GET.get(name, "") for name in SEARCH_PARAMETERS if request.GET.get(name)}
    context = {"collection": collection, "query": query, "search_string": State(search=asked).query_string()}
    if not query:
        return render(request, "websearch/site_results.html", context)
    hits = Hits(collection, request.user, query)
    documents = hits[:MOST_HITS]
    texts = DocumentText.objects.filter(pk__in=[document.pk for document in documents])
    contents = dict(texts.values_list("pk", Left("content", _READ_CHARACTERS)))
    items, results = [], []
    for rank, document in enumerate(documents, 1):
        text = contents.get(document.pk, "")
        marked = snippet(text, hits.text_clauses, document.language)
        url, byline = reverse("document", args=[document.pk]), ", ".join(document.authors[:3])
        items.append(Item(document.title, url, marked, byline, icon=document_icon(document.type)))
        results.append(Result(str(rank), document.title, unescape(_MARK.sub("", marked)), document.tags, text))
    # One collection seldom has several senses of a word, but always has aspects.
    found = organise(results, f"{query.text} {query.tag}", banned_words=banned_words(collection.pk), even=True)
    context |= {"total": hits.count(), "is_capped": hits.is_capped}
    context |= organised(as_outline(found.tree, found.near), items, request.GET)
    return render(request, "websearch/site_results.html", context)
