"""Pages that make and name folders and dossiers, and edit a document's attributes."""

from collections.abc import Callable
from datetime import datetime, time
from typing import Any
from urllib.parse import quote

from django import forms
from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.text import capfirst
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from topictree_site.browse.forest import open_collection
from topictree_site.browse.search_form import DayInput
from topictree_site.browse.things import Thing, requested_thing, url_in_panes
from topictree_site.library.errors import Refused
from topictree_site.library.guards import Request, editor_required
from topictree_site.library.models import Document, Dossier, Folder
from topictree_site.library.names import tidy
from topictree_site.workflows import editing


class NameForm(forms.Form):
    name = forms.CharField(label=gettext_lazy("Name"), max_length=255, widget=forms.TextInput({"autofocus": True}))


class NamesField(forms.Field):
    """One name on each line, since a name can hold a comma."""

    widget = forms.Textarea({"rows": 3})

    def __init__(self, label: Any) -> None:
        super().__init__(label=label, required=False, help_text=gettext_lazy("One on each line."))

    def prepare_value(self, value: list[str] | str | None) -> str | None:
        return "\n".join(value) if isinstance(value, list) else value

    def to_python(self, value: str | None) -> list[str]:
        return [name for line in (value or "").splitlines() if (name := line.strip())]


class DocumentForm(forms.Form):
    title = forms.CharField(label=gettext_lazy("Title"), max_length=500, widget=forms.TextInput({"autofocus": True}))
    authors = NamesField(gettext_lazy("Authors"))
    tags = NamesField(gettext_lazy("Tags"))
    type = forms.CharField(label=gettext_lazy("Type"), max_length=100, required=False)
    modified = forms.DateField(label=gettext_lazy("Date"), required=False, widget=DayInput)

    def __init__(self, data: Any, document: Document) -> None:
        super().__init__(data, initial={name: getattr(document, name) for name in self.base_fields})
        self.initial["modified"] = document.modified and timezone.localdate(document.modified)
        self.attributes = {f"attribute_{quote(name)}": name for name in sorted(document.text.attributes)}
        for field, name in self.attributes.items():
            self.initial[field] = value = document.text.attributes[name]
            text = forms.CharField(label=capfirst(name), required=False, widget=forms.Textarea({"rows": 2}))
            self.fields[field] = text if isinstance(value, str) else NamesField(capfirst(name))
        self.fields["new_name"] = forms.CharField(
            label=_("Name"),
            required=False,
            max_length=100,
            help_text=_("Such as “Project” or “Customer”. Search finds it, and a build can group by it."),
        )
        self.fields["new_value"] = NamesField(_("Values"))

    @property
    def present_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.name not in ("new_name", "new_value")]

    def clean(self) -> dict[str, Any]:
        name, values = tidy(self.cleaned_data.get("new_name", "")), self.cleaned_data["new_value"]
        taken = [*self.attributes.values(), *self.base_fields, *(field.label for field in self.present_fields)]
        if name and name.casefold() in (str(each).casefold() for each in taken):
            self.add_error("new_name", _("This attribute has a field above. Change it there."))
        elif name and not values:
            self.add_error("new_value", _("Give the new attribute a value."))
        elif values and not name and "new_name" not in self.errors:
            self.add_error("new_name", _("Give the new attribute a name."))
        return self.cleaned_data

    def changes(self) -> dict[str, Any]:
        """The arguments for `edit_document`. An unchanged date keeps its time of day."""
        changes = {field: self.cleaned_data[field] for field in self.changed_data if field in self.data}
        if day := changes.get("modified"):
            changes["modified"] = timezone.make_aware(datetime.combine(day, time.min))
        further = {name: changes.pop(field, self.initial[field]) for field, name in self.attributes.items()}
        if name := changes.pop("new_name", ""):
            further[name] = self.cleaned_data["new_value"]
        changes.pop("new_value", None)
        return changes | {"attributes": further}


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
    return redirect(url_in_panes(dossier.folder or collection.root))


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
