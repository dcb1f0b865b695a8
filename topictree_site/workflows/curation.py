"""People's corrections. Each applies to the live trees at once, and to every later build."""

from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from clustering.text import words
from topictree_site.library import log
from topictree_site.library.errors import Refused
from topictree_site.library.models import Collection, Document, User
from topictree_site.library.names import clean_name
from topictree_site.trees.bulk import locked
from topictree_site.trees.models import Build, Correction, Facet, Kind
from topictree_site.trees.overlay import apply_corrections, banned_words
from topictree_site.trees.reading import ShownDossier, ShownTopic, TreeView
from topictree_site.workflows.filing import relabel_soon


def rename_topic(user: User, build: Build, topic: ShownTopic, name: str) -> Correction:
    name = clean_name(name, Correction, "text")
    view = TreeView(build, user)
    parent = view.by_id([topic.parent_id or 0]).values()
    siblings = view.children(parent)[topic.parent_id or 0] if parent else view.top
    if any(other != topic and str(other).casefold() == name.casefold() for other in siblings):
        raise Refused(_("A topic beside this one is already called “%(name)s”.") % {"name": name})
    # For most of its documents, though it may show the label of fewer while theirs is being made.
    facets = Facet.objects.visible_to(user).filter(topic=topic.pk).order_by("-count", "readership")
    readership = facets.values_list("readership", flat=True).first() or topic.readership_id
    subject = {"topic_key": topic.key, "readership_id": readership}
    return _correct(user, build.collection, Kind.RENAME, subject, text=name, topological=build.topological)


def pin_document(user: User, build: Build, document: Document, topic: ShownTopic) -> Correction:
    """The rest of its dossier goes with it."""
    subject = {"document": document, "topological": build.topological}
    return _correct(user, build.collection, Kind.PIN, subject, topic_key=topic.key)


def join_dossiers(user: User, document: Document, other: Document) -> Correction:
    """The first document's dossier goes to the other's."""
    if _dossier_of(user, document).number == _dossier_of(user, other).number:
        raise Refused(_("These documents are in one dossier already."))
    return _correct(user, document.collection, Kind.JOIN, {"document": document, "other": other})


def split_off(user: User, document: Document) -> Correction:
    """Takes a document out of its dossier. It stays in its topic."""
    dossier = _dossier_of(user, document)
    if document.dossier_id:
        raise Refused(_("People put this document in its dossier. Take it out in the manual tree."))
    if not dossier.documents.exclude(pk=document.pk).exists():
        raise Refused(_("This document is not in a dossier with others."))
    return _correct(user, document.collection, Kind.SPLIT, {"document": document})


def name_dossier(user: User, document: Document, name: str) -> Correction:
    name = clean_name(name, Correction, "text")
    _dossier_of(user, document)
    subject = {"document": document}
    return _correct(user, document.collection, Kind.NAME, subject, text=name, readership_id=document.readership_id)


def ban_word(user: User, collection: Collection, word: str) -> Correction:
    if len(found := words(word)) != 1:
        raise Refused(_("Give one word, without spaces or hyphens. Ban several one by one."))
    word = clean_name(found[0].lower(), Correction, "text")
    if user.is_admin and word in banned_words(collection.pk):
        raise Refused(_("“%(word)s” is banned already.") % {"word": word})
    return _correct(user, collection, Kind.BAN, {"text": word, "made_by_id": user.pk})


def undo(user: User, correction: Correction) -> None:
    with locked(correction.collection_id):
        correction.delete()
        log.record(user, gettext_noop("Undid a correction"), correction.collection, correction.get_kind_display())
        _apply(correction.collection)
    relabel_soon(correction.collection_id)


def main_build(collection: Collection) -> Build | None:
    """The live standard build or, without one, the topological."""
    return collection.builds.filter(is_live=True).order_by("topological").first()


def label_words(topic: ShownTopic) -> list[str]:
    """The words that could be banned to change a topic's labels."""
    parts = [part for name, terms in topic.labels.values() for part in (name, *terms)]
    return list(dict.fromkeys(word.lower() for part in parts for word in words(part)))


def _correct(user: User, collection: Collection, kind: Kind, subject: dict[str, Any], **values: Any) -> Correction:
    with locked(collection.pk):
        if kind not in (Kind.JOIN, Kind.SPLIT):  # those build on one another; the others replace
            collection.corrections.filter(kind=kind, **subject).delete()
        correction = collection.corrections.create(kind=kind, **{"made_by_id": user.pk, **subject, **values})
        log.record(user, gettext_noop("Corrected the tree"), correction.document or collection, kind.label)
        _apply(collection)
    relabel_soon(collection.pk)
    return correction


def _apply(collection: Collection) -> None:
    for build in collection.builds.filter(is_live=True):
        apply_corrections(build)


def _dossier_of(user: User, document: Document) -> ShownDossier:
    build = main_build(document.collection)
    if not (dossier := build and TreeView(build, user).dossier_of(document)):
        raise Refused(_("This document is not in the topic tree yet."))
    return dossier
