"""The settings of a rebuild, as a form."""

from typing import Any
from urllib.parse import quote

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from clustering.settings import METHODS, TreeSettings
from topictree_site.library.models import Collection
from topictree_site.trees.meanings import MEANING
from topictree_site.trees.models import Schedule
from topictree_site.workflows.rebuilding import known_attributes, last_settings

METHOD_HELP = {
    "browsing": _("Short levels and readable names, made for finding things. Any size."),
    "published": _("The published algorithm, exactly. Wide and uneven; for comparison."),
    "topological": _("Related topics lie side by side. It is kept beside the standard tree."),
}
ATTRIBUTE_NAMES = {
    "title": _("Title"),
    "content": _("Text"),
    "tags": _("Tags"),
    "authors": _("Authors"),
    MEANING: _("Meaning"),
}
_ATTRIBUTE_HELP = {
    "title": _("The words of the title"),
    "content": _("The words of the text"),
    "tags": _("Shared tags and keywords"),
    "authors": _("The same people"),
    MEANING: _("The same subject in other words, by a language model"),
}


class RebuildForm(forms.Form):
    method = forms.ChoiceField(choices=[(name, name) for name in METHODS], widget=forms.HiddenInput)
    dossier_threshold = forms.FloatField(
        label=_("Dossier threshold"),
        min_value=0,
        max_value=1,
        help_text=_("How different two versions may be and share a dossier. 0 joins only copies."),
    )
    theta = forms.FloatField(
        label=_("Collapse threshold θ"),
        min_value=0,
        max_value=1,
        help_text=_("Topics whose reasons are more alike than this become one. Lower is flatter."),
    )
    afresh = forms.BooleanField(
        label=_("Start afresh"),
        required=False,
        help_text=_("Ignore the live tree's shape, as happens too when a setting is changed."),
    )

    def __init__(self, collection: Collection, method: str | None, data: QueryDict | None = None) -> None:
        self.last = last_settings(collection, method if method in METHODS else None)
        super().__init__(data, initial=self.last.to_dict())
        self.weight_names = {}
        usual = [name for name in ATTRIBUTE_NAMES if name != MEANING]
        for attribute in dict.fromkeys([*usual, *self.last.weights, *known_attributes(collection)]):
            name = self.weight_names[attribute] = f"weight_{quote(attribute, safe='')}"
            self.fields[name] = forms.FloatField(
                label=ATTRIBUTE_NAMES.get(attribute, attribute),
                min_value=0,
                max_value=1000,
                required=False,
                initial=self.last.weights.get(attribute, 0),
                help_text=_ATTRIBUTE_HELP.get(attribute, _("This collection's own attribute")),
            )

    @property
    def weights(self) -> list[forms.BoundField]:
        return [self[name] for name in self.weight_names.values()]

    @property
    def method_help(self) -> StrOrPromise:
        return METHOD_HELP[self.last.method]

    def clean(self) -> dict[str, Any]:
        of_words = [name for attribute, name in self.weight_names.items() if attribute != MEANING]
        if not self.errors and not any(self.cleaned_data[name] for name in of_words):
            raise forms.ValidationError(_("At least one attribute of the documents needs a weight above 0."))
        return self.cleaned_data

    def settings(self) -> TreeSettings:
        data = self.cleaned_data
        weights = {
            attribute: data[name] or 0.0
            for attribute, name in self.weight_names.items()
            if data[name] or attribute in self.last.weights
        }
        chosen = {name: data[name] for name in ("dossier_threshold", "theta")}
        return TreeSettings.from_dict(self.last.to_dict() | chosen | {"weights": weights})


class ScheduleForm(forms.ModelForm):
    class Meta:
        model = Schedule
        fields = ["rhythm"]
