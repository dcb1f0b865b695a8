"""Moving documents, dossiers and folders in the manual tree."""

from django.contrib import messages
from django.db import transaction
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from topictree_site.browse.forest import open_collection
from topictree_site.browse.state import KEY_LETTERS, Selection, id_in
from topictree_site.browse.things import Things, find_thing, go_on, requested_thing, requested_things, url_in_panes
from topictree_site.library.errors import Refused
from topictree_site.library.guards import Request, editor_required
from topictree_site.library.models import Collection, Document, Dossier, Folder, User
from topictree_site.workflows.moving import move_documents, move_dossier, move_folder, would_widen


@editor_required
def move(request: Request, collection_id: int) -> HttpResponse:
    """POST moves things `to` a folder or `to_dossier`, all or none; GET lets the editor choose one in the panes."""
    collection = open_collection(request.user, collection_id)
    if request.method != "POST":
        return _choose_target(request, collection)
    things = requested_things(request, collection)
    field, target_kind = ("to_dossier", "dossier") if request.POST.get("to_dossier") else ("to", "folder")
    target = find_thing(request.user, collection, Selection(target_kind, id_in(request.POST, field)))
    if isinstance(target, Document):
        raise Http404
    back = url_in_panes(things.all[0])
    widens = any(would_widen(request.user, each, target) for each in (things.documents, *things.holders))
    if widens and request.user.is_admin and "readers" not in request.POST:
        chosen = [(each._meta.model_name, each.pk) for each in things.all]
        kept = [*chosen, (field, target.pk), ("next", request.POST.get("next", ""))]
        context = {"collection": collection, "things": things.all, "target": target, "kept": kept, "back": back}
        return render(request, "browse/confirm_move.html", context)
    widen = request.user.is_admin and request.POST.get("readers") == "widen"
    try:
        _move(request.user, things, target, widen)
    except Refused as refusal:
        messages.error(request, str(refusal))
        return redirect(back)
    if len(things.all) == 1:
        said = _("Moved “%(thing)s” to “%(target)s”.") % {"thing": things.all[0], "target": target}
    else:
        said = _("Moved %(count)d items to “%(target)s”.") % {"count": len(things.all), "target": target}
    stays = _("What was restricted stays restricted.")
    messages.success(request, f"{said} {stays}" if widens and not widen else said)
    return go_on(request, back)


def _choose_target(request: Request, collection: Collection) -> HttpResponse:
    thing = requested_thing(request, collection)
    kind = str(thing._meta.model_name)
    page = reverse("browse", args=[collection.pk])
    return redirect(f"{page}?{kind}={thing.pk}&moving={KEY_LETTERS[kind]}{thing.pk}&pane=manual#pane-manual")


@transaction.atomic
def _move(user: User, things: Things, target: Folder | Dossier, widen: bool) -> None:
    for holder in things.holders:
        if isinstance(target, Dossier):
            raise Refused(_("A dossier can hold only documents."))
        if isinstance(holder, Folder):
            move_folder(user, holder, target, widen=widen)
        else:
            move_dossier(user, holder, target, widen=widen)
    if things.documents:
        move_documents(user, things.documents, target, widen=widen)
