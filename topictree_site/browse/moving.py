"""Moving a document, dossier or folder in the manual tree."""

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from topictree_site.browse.forest import open_collection
from topictree_site.browse.state import KEY_LETTERS, Selection, id_in
from topictree_site.browse.things import Thing, find_thing, go_on, requested_thing, url_in_panes
from topictree_site.library.errors import Refused
from topictree_site.library.guards import Request, editor_required
from topictree_site.library.models import Document, Dossier, Folder, User
from topictree_site.workflows.moving import move_documents, move_dossier, move_folder, would_widen


@editor_required
def move(request: Request, collection_id: int) -> HttpResponse:
    """POST moves a thing `to` a folder or `to_dossier`; GET lets the editor choose one in the panes."""
    collection = open_collection(request.user, collection_id)
    thing = requested_thing(request, collection)
    kind = str(thing._meta.model_name)
    if request.method != "POST":
        page = reverse("browse", args=[collection_id])
        return redirect(f"{page}?{kind}={thing.pk}&moving={KEY_LETTERS[kind]}{thing.pk}&pane=manual#pane-manual")
    field, target_kind = ("to_dossier", "dossier") if request.POST.get("to_dossier") else ("to", "folder")
    target = find_thing(request.user, collection, Selection(target_kind, id_in(request.POST, field)))
    if isinstance(target, Document):
        raise Http404
    widens = would_widen([thing] if isinstance(thing, Document) else thing, target)
    if widens and request.user.is_admin and "readers" not in request.POST:
        kept = {kind: thing.pk, field: target.pk, "next": request.POST.get("next", "")}
        context = {"collection": collection, "thing": thing, "target": target, "kept": kept}
        return render(request, "browse/confirm_move.html", context | {"back": url_in_panes(thing)})
    widen = request.user.is_admin and request.POST.get("readers") == "widen"
    try:
        _move(request.user, thing, target, widen)
    except Refused as refusal:
        messages.error(request, str(refusal))
        return redirect(url_in_panes(thing))
    said = _("Moved “%(thing)s” to “%(target)s”.") % {"thing": thing, "target": target}
    messages.success(request, f"{said} {_('It stays restricted as before.')}" if widens and not widen else said)
    return go_on(request, url_in_panes(thing))


def _move(user: User, thing: Thing, target: Folder | Dossier, widen: bool) -> None:
    if isinstance(thing, Document):
        move_documents(user, [thing], target, widen=widen)
    elif isinstance(target, Dossier):
        raise Refused(_("A dossier can hold only documents."))
    elif isinstance(thing, Folder):
        move_folder(user, thing, target, widen=widen)
    else:
        move_dossier(user, thing, target, widen=widen)
