"""The editor's pages for correcting the topic tree."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from topictree_site.browse.builds import PAGE_ROWS, collection_or_404
from topictree_site.browse.state import id_in
from topictree_site.library.errors import Refused
from topictree_site.library.guards import Request, editor_required
from topictree_site.library.models import Collection, Document
from topictree_site.library.search.finding import Hits
from topictree_site.library.search.query import LONGEST_QUERY, Query
from topictree_site.library.search.similar import similar_documents
from topictree_site.trees.models import Build, Correction, Kind
from topictree_site.trees.reading import ShownTopic, TreeView
from topictree_site.trees.report import orphans
from topictree_site.workflows import curation

CANDIDATES = 10


@editor_required
def corrections(request: Request, collection_id: int) -> HttpResponse:
    collection = collection_or_404(request, collection_id)
    made = Correction.objects.visible_to(request.user).filter(collection=collection)
    if only_orphans := "orphans" in request.GET:
        made = orphans(collection, request.user)
    made = made.select_related("document", "other", "made_by").order_by("-pk")
    page = Paginator(made, PAGE_ROWS).get_page(request.GET.get("page"))
    keys = [each.topic_key for each in page if each.topic_key]
    topics = {
        topic.key: topic
        for build in collection.builds.filter(is_live=True)
        for topic in TreeView(build, request.user).topics(keys)
    }
    orphaned = set(orphans(collection, request.user).values_list("pk", flat=True))
    context = {
        "collection": collection,
        "page": page,
        "rows": [(each, topics.get(each.topic_key or 0), each.pk in orphaned) for each in page],
        "orphan_count": len(orphaned),
        "only_orphans": only_orphans,
    }
    return render(request, "trees/corrections.html", context)


@editor_required
@require_POST
def ban(request: Request, collection_id: int) -> HttpResponse:
    collection = collection_or_404(request, collection_id)
    word = request.POST.get("word", "")
    _attempt(request, _("The word is banned from all labels."), curation.ban_word, collection, word)
    return redirect("corrections", collection.pk)


@editor_required
@require_POST
def undo(request: Request, pk: int) -> HttpResponse:
    correction = get_object_or_404(Correction.objects.visible_to(request.user), pk=pk)
    _attempt(request, _("The correction is undone."), curation.undo, correction)
    return redirect("corrections", correction.collection_id)


@editor_required
def correct_topic(request: Request, collection_id: int, key: int) -> HttpResponse:
    collection = collection_or_404(request, collection_id)
    view, topic = _find_topic(request, collection, key)
    back = f"{reverse('browse', args=[collection.pk])}?topic={key}"
    back += "&tree=topological" if view.build.topological else ""
    name = request.POST.get("name", str(topic))
    if request.method == "POST" and _attempt(
        request, _("The topic is renamed."), curation.rename_topic, view.build, topic, name
    ):
        return redirect(back)
    labels = [label for label in topic.labels.values() if label[0]]
    kept_names = orphans(collection, request.user).filter(kind=Kind.RENAME)
    context = {
        "collection": collection,
        "topic": topic,
        "path": view.path(topic)[:-1],
        "name": name,
        "back": back,
        "own_names": list(dict.fromkeys(name for name, _terms in labels)),
        "kept_names": kept_names.values_list("text", flat=True),
        "words": curation.label_words(topic),
    }
    return render(request, "trees/correct_topic.html", context)


@editor_required
def correct_dossier(request: Request, pk: int) -> HttpResponse:
    document = _document_or_404(request, pk)
    if request.method == "POST":
        _change_dossier(request, document)
        return redirect("correct_dossier", pk)
    view = _live_view(request, document.collection)
    dossier = view.dossier_of(document)
    page = Paginator(dossier.documents if dossier else [], PAGE_ROWS).get_page(request.GET.get("page"))
    query = request.GET.get("q", "")[:LONGEST_QUERY]
    if query.strip():
        found = Hits(document.collection, request.user, Query(text=query))[0:CANDIDATES]
    else:
        found = similar_documents(document, request.user, CANDIDATES)
    paths = view.paths([pk, *(other.pk for other in found)])
    members = {member.pk for member in page}
    context = {
        "collection": document.collection,
        "document": document,
        "dossier": dossier,
        "page": page,
        "path": paths.get(pk),
        "query": query,
        "candidates": [(each, paths[each.pk]) for each in found if each.pk in paths and each.pk not in members],
    }
    return render(request, "trees/correct_dossier.html", context)


@editor_required
def pin(request: Request, pk: int) -> HttpResponse:
    """The topic is chosen by walking down the tree, a page a level."""
    document = _document_or_404(request, pk)
    collection = document.collection
    back = f"{reverse('browse', args=[collection.pk])}?document={pk}"
    if request.method == "POST":
        view, target = _find_topic(request, collection, id_in(request.POST, "topic"))
        done = _("The document is pinned to “%(topic)s”.") % {"topic": target}
        _attempt(request, done, curation.pin_document, view.build, document, target)
        return redirect(back)
    if "topic" in request.GET:
        view, topic = _find_topic(request, collection, id_in(request.GET, "topic"))
        path, children = view.path(topic), view.children([topic])[topic.pk]
    else:
        view = _live_view(request, collection)
        path, children = [], view.top
    context = {
        "collection": collection,
        "document": document,
        "back": back,
        "now": view.paths([pk]).get(pk),
        "path": path,
        "children": [(child, child.label("se")) for child in children],
    }
    return render(request, "trees/pin.html", context)


def _change_dossier(request: Request, document: Document) -> None:
    if "join" in request.POST:
        other = _document_or_404(request, id_in(request.POST, "join"), collection=document.collection_id)
        _attempt(request, _("The dossiers are joined."), curation.join_dossiers, document, other)
    elif "split" in request.POST:
        member = _document_or_404(request, id_in(request.POST, "split"), collection=document.collection_id)
        _attempt(request, _("The document is a dossier of its own."), curation.split_off, member)
    else:
        name = request.POST.get("name", "")
        _attempt(request, _("The dossier is named."), curation.name_dossier, document, name)


def _attempt(request: Request, done: str, action: Callable[..., Any], *arguments: Any) -> bool:
    try:
        action(request.user, *arguments)
    except Refused as refusal:
        messages.error(request, str(refusal))
        return False
    messages.success(request, done)
    return True


def _document_or_404(request: Request, pk: int, **lookup: int) -> Document:
    return get_object_or_404(Document.objects.visible_to(request.user), pk=pk, **lookup)


def _live_view(request: Request, collection: Collection) -> TreeView:
    if not (build := curation.main_build(collection)):
        raise Http404
    return TreeView(build, request.user)


def _find_topic(request: Request, collection: Collection, key: int) -> tuple[TreeView, ShownTopic]:
    for build in Build.objects.filter(collection=collection, is_live=True):
        view = TreeView(build, request.user)
        if topic := view.topic(key):
            return view, topic
    raise Http404
