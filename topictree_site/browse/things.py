"""What the pages that edit the manual tree share: the things meant, and where to go afterwards."""

import re
from typing import NamedTuple, TypeVar

from django.db.models import QuerySet
from django.http import Http404, HttpResponseRedirect, QueryDict
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme

from topictree_site.browse.state import Selection, read_selection
from topictree_site.library.guards import Request
from topictree_site.library.models import Collection, Document, Dossier, Folder, User

Thing = Document | Folder | Dossier
Kind = TypeVar("Kind", Document, Folder, Dossier)

_MODELS: dict[str, type[Thing]] = {"document": Document, "folder": Folder, "dossier": Dossier}


class Things(NamedTuple):
    holders: list[Folder | Dossier]
    documents: list[Document]

    @property
    def all(self) -> list[Thing]:
        return [*self.holders, *self.documents]


def find_thing(user: User, collection: Collection, selection: Selection | None) -> Thing:
    if not selection or selection.kind not in _MODELS:
        raise Http404
    visible = _MODELS[selection.kind].objects.visible_to(user)
    return get_object_or_404(visible, pk=selection.id, collection=collection)  # type: ignore[return-value]


def requested_thing(request: Request, collection: Collection) -> Thing:
    """The one that `document=`, `folder=` or `dossier=` names, in the form or the URL."""
    return find_thing(request.user, collection, read_selection(request.POST) or read_selection(request.GET))


def requested_things(request: Request, collection: Collection) -> Things:
    """All that the form names, less what lies in another of them and so goes along with that."""
    user = request.user
    folders = named(request.POST, Folder.objects.visible_to(user).filter(collection=collection))
    dossiers = named(request.POST, Dossier.objects.visible_to(user).filter(collection=collection), "folder")
    documents = named(request.POST, Document.objects.visible_to(user).filter(collection=collection), "folder")
    if not (folders or dossiers or documents):
        raise Http404
    folder_ids, dossier_ids = {each.pk for each in folders}, {each.pk for each in dossiers}

    def is_left_behind(folder: Folder | None) -> bool:
        return not folder or folder_ids.isdisjoint((*folder.ancestor_ids, folder.pk))

    return Things(
        [
            *(each for each in folders if folder_ids.isdisjoint(each.ancestor_ids)),
            *(each for each in dossiers if is_left_behind(each.folder)),
        ],
        [each for each in documents if is_left_behind(each.folder) and each.dossier_id not in dossier_ids],
    )


def named(form: QueryDict, allowed: QuerySet[Kind], *related: str) -> list[Kind]:
    """Those that the form's `document=`, `folder=` or `dossier=` fields name. Each must be among the allowed."""
    values = form.getlist(str(allowed.model._meta.model_name))
    if not all(re.fullmatch("[0-9]{1,18}", value) for value in values):
        raise Http404
    ids = set(map(int, values))
    found = (allowed.select_related(*related) if related else allowed).in_bulk(ids)
    if len(found) != len(ids):
        raise Http404
    return [found[pk] for pk in sorted(ids)]


def folder_in_sight(user: User, thing: Document | Dossier) -> Folder | None:
    """A dossier shows through any of its documents, which does not open the folder that it lies in."""
    return Folder.objects.visible_to(user).filter(pk=thing.folder_id or 0).first()


def url_in_panes(thing: Thing) -> str:
    page = reverse("browse", args=[thing.collection_id])
    is_root = isinstance(thing, Folder) and not thing.parent_id
    return f"{page}{'' if is_root else f'?{thing._meta.model_name}={thing.pk}'}#pane-manual"


def go_on(request: Request, default: str) -> HttpResponseRedirect:
    wanted = request.POST.get("next", "")
    return HttpResponseRedirect(wanted if url_has_allowed_host_and_scheme(wanted, request.get_host()) else default)
