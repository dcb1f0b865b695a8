"""What the panel beside the trees says of the selection."""

from contextlib import suppress
from typing import Any, NamedTuple

from django.db.models.functions import Left
from django.http import Http404
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from clustering.tree import Reason
from topictree_site.browse.forest import Forest, labeller_of
from topictree_site.browse.state import TREE_NAMES, Selection, State
from topictree_site.browse.things import find_thing, folder_in_sight
from topictree_site.library.folders import trails
from topictree_site.library.models import Document, Dossier, Folder
from topictree_site.trees.reading import TreeView

PANEL_CHARACTERS = 6000
DOSSIER_ROWS = 30

_REASON_HEADINGS = {
    "tags": _("Tags"),
    "authors": _("Authors"),
    "title": _("Words in titles"),
    "content": _("Words in the text"),
}


class DossierFacts(NamedTuple):
    name: str
    documents: list[Document]  # the newest of them
    size: int
    newer: Document | None  # the newest version, if that is later than the document


def describe(forest: Forest, state: State) -> dict[str, Any]:
    """The context for "browse/details.html"."""
    context: dict[str, Any] = {"collection": forest.collection, "kind": "collection", "forest": forest}
    if state.moving and forest.user.is_editor:
        with suppress(Http404):  # it may have been put in the bin meanwhile
            name = str(find_thing(forest.user, forest.collection, state.moving))
            context["moving"] = {"name": name, "kind": state.moving.kind, "id": state.moving.id}
    if not state.selection:
        return context
    # A search narrows the trees, but not what is said of a thing in them.
    whole = forest if forest.hits is None else Forest(forest.collection, forest.user)
    describers = {"document": _document, "folder": _folder, "dossier": _dossier, "topic": _topic}
    kind = state.selection.kind
    return context | {"kind": kind} | describers[kind](whole, state.selection)


def dossier_facts(document: Document, forest: Forest) -> DossierFacts | None:
    """Its dossier in the live build or, without one there, the dossier that people put it in."""
    source = forest.main_source
    if source and (spot := source.spot_of(document.pk)) and spot.is_alone:
        return None
    if source and (placed := source.view.dossier_of(document)):
        name, members = placed.name, placed.documents
    elif document.dossier:
        name = document.dossier.name
        members = Document.objects.visible_to(forest.user).filter(dossier=document.dossier)
    else:
        return None
    documents = list(members.select_related("folder")[: DOSSIER_ROWS + 1])
    if len(documents) < 2 and not name:
        return None
    size = len(documents) if len(documents) <= DOSSIER_ROWS else members.count()
    newest = documents[0]
    # A case file gathers different documents, of which none replaces another.
    is_newer = (
        not any(member.dossier_id for member in [document, newest])
        and newest.modified
        and document.modified
        and newest.modified > document.modified
        and not (document.original and newest.original == document.original)
    )
    return DossierFacts(name, documents[:DOSSIER_ROWS], size, newest if is_newer else None)


def _document(forest: Forest, selection: Selection) -> dict[str, Any]:
    documents = (
        Document.objects.visible_to(forest.user)
        .select_related("text")
        .defer("text__analysis", "text__content")
        .annotate(opening=Left("text__content", PANEL_CHARACTERS + 1))
    )
    document = get_object_or_404(documents, pk=selection.id, collection=forest.collection)
    opening: str = document.opening  # type: ignore[attr-defined]
    return {
        "title": document.title,
        "document": document,
        "dossier": dossier_facts(document, forest),
        "text": opening[:PANEL_CHARACTERS],
        "text_is_cut": len(opening) > PANEL_CHARACTERS,
    }


def _folder(forest: Forest, selection: Selection) -> dict[str, Any]:
    folders = Folder.objects.visible_to(forest.user).with_counts(forest.user)
    folder = get_object_or_404(folders, pk=selection.id, collection=forest.collection)
    return {
        "title": str(folder),
        "folder": folder,
        "crumbs": forest.folder_crumbs(trails([folder])[folder.pk][:-1]),
        "subfolder_count": Folder.objects.visible_to(forest.user).filter(parent=folder).count(),
    }


def _dossier(forest: Forest, selection: Selection) -> dict[str, Any]:
    dossiers = Dossier.objects.visible_to(forest.user)
    dossier = get_object_or_404(dossiers, pk=selection.id, collection=forest.collection)
    members = Document.objects.visible_to(forest.user).filter(dossier=dossier).by_title()
    folder = folder_in_sight(forest.user, dossier)
    trail = trails([folder])[folder.pk] if folder else []
    shown = list(members.select_related("folder")[:DOSSIER_ROWS])
    return {
        "title": dossier.name,
        "case_file": dossier,
        "crumbs": forest.folder_crumbs(trail),
        "dossier": DossierFacts("", shown, members.count(), None),
    }


def _topic(forest: Forest, selection: Selection) -> dict[str, Any]:
    view: TreeView | None = forest.view(selection.tree)
    topic = view.topic(selection.id) if view else None
    if not view or not topic:
        raise Http404
    label = topic.label(labeller_of(selection.tree))
    other = {"se": "dscore", "dscore": "se"}.get(selection.tree)
    return {
        "title": label.name,
        "topic": topic,
        "tree": selection.tree,
        "topological": view.build.topological,
        "label": label,
        "other_label": other and (TREE_NAMES[other], topic.label(other)),
        "crumbs": forest.topic_crumbs(view.path(topic)[:-1], selection.tree),
        "reasons": _by_attribute(topic.reasons),
    }


def _by_attribute(reasons: list[Reason]) -> dict[StrOrPromise, list[Reason]]:
    grouped: dict[StrOrPromise, list[Reason]] = {}
    for reason in sorted(reasons, key=lambda reason: -reason.share):
        heading = _REASON_HEADINGS.get(reason.attribute, reason.attribute)
        grouped.setdefault(heading, []).append(reason)
    return grouped
