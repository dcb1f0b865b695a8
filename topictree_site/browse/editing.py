"""Pages that make and name folders and dossiers, and edit a document's attributes."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from topictree_site.browse.document_form import DocumentForm
from topictree_site.browse.forest import open_collection
from topictree_site.browse.things import Thing, folder_in_sight, requested_thing, url_in_panes
from topictree_site.library.errors import Refused
from topictree_site.library.guards import Request, editor_required
from topictree_site.library.models import Document, Dossier, Folder
from topictree_site.workflows import editing


class NameForm(forms.Form):
    name = forms.CharField(label=gettext_lazy("Name"), max_length=255, widget=forms.TextInput({"autofocus": True}))


@editor_required
def new_folder(request: Request, collection_id: int) -> HttpResponse:
    parent = _folder(request, collection_id)
    heading = _("New folder in “%(name)s”") % {"name": parent}
    return _name_page(request, parent, heading, lambda name: editing.create_folder(request.user, parent, name))


@editor_required
def new_dossier(request: Request, collection_id: int) -> HttpResponse:
    folder = _folder(request, collection_id)
    heading = _("New dossier in “%(name)s”") % {"name": folder}
    return _name_page(request, folder, heading, lambda name: editing.create_dossier(request.user, folder, name))


@editor_required
def rename(request: Request, collection_id: int) -> HttpResponse:
    thing = requested_thing(request, open_collection(request.user, collection_id))
    if isinstance(thing, Document):
        return redirect("edit_document", thing.pk)

    def save(name: str) -> Thing:
        if isinstance(thing, Folder):
            editing.rename_folder(request.user, thing, name)
        else:
            editing.rename_dossier(request.user, thing, name)
        return thing

    return _name_page(request, thing, _("Rename “%(name)s”") % {"name": thing}, save, thing.name)


@editor_required
@require_POST
def dissolve(request: Request, collection_id: int) -> HttpResponse:
    collection = open_collection(request.user, collection_id)
    dossier = requested_thing(request, collection)
    if not isinstance(dossier, Dossier):
        raise Http404
    editing.dissolve_dossier(request.user, dossier)
    messages.success(request, _("The dossier was dissolved. Its documents stay in their folder."))
    return redirect(url_in_panes(folder_in_sight(request.user, dossier) or collection.root))


@editor_required
def edit_document(request: Request, pk: int) -> HttpResponse:
    document = get_object_or_404(Document.objects.visible_to(request.user), pk=pk)
    form = DocumentForm(request.POST or None, document)
    page = reverse("document", args=[pk])

    def save() -> str:
        editing.edit_document(request.user, document, **form.changes())
        return page

    note = _("The original file stays as it is, and later imports keep what you change here.")
    context = {"heading": _("Edit attributes"), "note": note, "back": page}
    return _form_page(request, document, form, save, context, "browse/edit_document.html")


def _folder(request: Request, collection_id: int) -> Folder:
    folder = requested_thing(request, open_collection(request.user, collection_id))
    if not isinstance(folder, Folder):
        raise Http404
    return folder


def _name_page(
    request: Request, thing: Thing, heading: str, save: Callable[[str], Thing], name: str = ""
) -> HttpResponse:
    form = NameForm(request.POST or None, initial={"name": name})
    context = {"heading": heading, "back": url_in_panes(thing)}
    return _form_page(request, thing, form, lambda: url_in_panes(save(form.cleaned_data["name"])), context)


def _form_page(
    request: Request,
    thing: Thing,
    form: forms.Form,
    save: Callable[[], str],
    context: dict[str, Any],
    template: str = "browse/form_page.html",
) -> HttpResponse:
    """`save` gives the page to go to."""
    if form.is_valid():
        try:
            page = save()
        except Refused as refusal:
            form.add_error(None, str(refusal))
        else:
            messages.success(request, _("Saved."))
            return redirect(page)
    return render(request, template, context | {"collection": thing.collection, "form": form})
