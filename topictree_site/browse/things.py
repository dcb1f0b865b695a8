"""What the pages that edit the manual tree share: the thing meant, and where to go afterwards."""

from django.http import Http404, HttpResponseRedirect
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme

from topictree_site.browse.state import Selection, read_selection
from topictree_site.library.guards import Request
from topictree_site.library.models import Collection, Document, Dossier, Folder, User

Thing = Document | Folder | Dossier

_MODELS: dict[str, type[Thing]] = {"document": Document, "folder": Folder, "dossier": Dossier}


def find_thing(user: User, collection: Collection, selection: Selection | None) -> Thing:
    if not selection or selection.kind not in _MODELS:
        raise Http404
    visible = _MODELS[selection.kind].objects.visible_to(user)
    return get_object_or_404(visible, pk=selection.id, collection=collection)  # type: ignore[return-value]


def requested_thing(request: Request, collection: Collection) -> Thing:
    """The one that `document=`, `folder=` or `dossier=` names, in the form or the URL."""
    return find_thing(request.user, collection, read_selection(request.POST) or read_selection(request.GET))


def url_in_panes(thing: Thing) -> str:
    page = reverse("browse", args=[thing.collection_id])
    is_root = isinstance(thing, Folder) and not thing.parent_id
    return f"{page}{'' if is_root else f'?{thing._meta.model_name}={thing.pk}'}#pane-manual"


def go_on(request: Request, default: str) -> HttpResponseRedirect:
    wanted = request.POST.get("next", "")
    return HttpResponseRedirect(wanted if url_has_allowed_host_and_scheme(wanted, request.get_host()) else default)
