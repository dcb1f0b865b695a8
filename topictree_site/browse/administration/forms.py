from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.contrib.auth.models import Group
from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.db.models.functions import Lower
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from topictree_site.library.errors import Refused
from topictree_site.library.models import Role, User

ROWS_A_PAGE = 50


def posted(request: HttpRequest) -> Any:
    """The data for a form. Unticking every box posts nearly nothing, so the method decides."""
    return request.POST if request.method == "POST" else None


def page_of(request: HttpRequest, rows: QuerySet) -> Page:
    return Paginator(rows, ROWS_A_PAGE).get_page(request.GET.get("page"))


def search_text(request: HttpRequest) -> str:
    return request.GET.get("q", "").replace("\0", "").strip()[:200]


@contextmanager
def showing_refusal(form: forms.BaseForm, field: str | None = None) -> Iterator[None]:
    try:
        yield
    except Refused as refusal:
        form.add_error(field, str(refusal))


def groups_field(**options: Any) -> forms.ModelMultipleChoiceField:
    groups = Group.objects.order_by(Lower("name"))
    return forms.ModelMultipleChoiceField(groups, widget=forms.CheckboxSelectMultiple, required=False, **options)


class NameForm(forms.Form):
    name = forms.CharField(label=_("Name"))


class CollectionForm(NameForm):
    groups = groups_field(
        label=_("Groups that can read it"),
        help_text=_("Admins always can. Editors in these groups can also change it."),
    )


class FolderAccessForm(forms.Form):
    readers = forms.ChoiceField(
        label=_("Who can read this folder"),
        widget=forms.RadioSelect,
        choices=[
            ("inherited", _("Everyone who can read the folder above")),
            ("groups", _("Only those of them who are in a group ticked below")),
            ("admins", _("Admins only")),
        ],
    )
    groups = groups_field(label=_("Groups"))
    drop_carried = forms.BooleanField(
        label=_("Lift the restrictions that things in here have brought from elsewhere"),
        help_text=_("What is moved out of a restricted folder stays restricted until an admin opens it."),
        required=False,
    )

    def clean(self) -> None:
        readers, groups = self.cleaned_data.get("readers"), self.cleaned_data.get("groups")
        if readers == "groups" and not groups:
            self.add_error("groups", _("Tick at least one group."))
        # Ticking a group but overlooking the choice above it must not leave a folder open.
        if readers == "inherited" and groups and self.initial.get("readers") != "groups":
            self.add_error("readers", _("You ticked a group. Choose the second option, or untick it."))

    @property
    def chosen_groups(self) -> list[Group] | None:
        choices = {"inherited": None, "groups": list(self.cleaned_data["groups"]), "admins": []}
        return choices[self.cleaned_data["readers"]]


class PersonForm(forms.ModelForm):
    role = forms.ChoiceField(
        label=_("Role"),
        widget=forms.RadioSelect,
        choices=[
            (Role.READER.value, _("Reader: browses, searches and downloads")),
            (Role.EDITOR.value, _("Editor: also uploads, moves, corrects and deletes")),
            (Role.ADMIN.value, _("Admin: reads everything, imports, rebuilds and decides on access")),
        ],
    )
    groups = groups_field(label=_("Groups"), help_text=_("They decide what a reader or an editor can see."))

    class Meta:
        model = User
        fields = ["username", "first_name", "last_name", "email", "role", "groups", "is_active"]
        labels = {"username": _("User name"), "is_active": _("Can sign in")}
        help_texts = {"username": "", "is_active": ""}
