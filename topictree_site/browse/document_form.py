"""The form for a document's attributes. It saves only what its user changed."""

import hashlib
from datetime import datetime, time
from typing import Any
from urllib.parse import quote, unquote, urlencode

from django import forms
from django.http import QueryDict
from django.utils import timezone
from django.utils.text import capfirst, normalize_newlines
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from topictree_site.browse.search_form import DayInput
from topictree_site.library.models import Document
from topictree_site.library.names import tidy

_FURTHER = "attribute_"


class LinesField(forms.CharField):
    """Browsers send every line break as CRLF."""

    widget = forms.Textarea({"rows": 2})

    def to_python(self, value: str | None) -> str:
        return normalize_newlines(super().to_python(value) or "")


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
        self.attributes = {_FURTHER + quote(name): name for name in sorted(document.text.attributes)}
        for field, name in self.attributes.items():
            self.initial[field] = value = document.text.attributes[name]
            text = LinesField(label=capfirst(name), required=False)
            self.fields[field] = text if isinstance(value, str) else NamesField(capfirst(name))
        self.fields["new_name"] = forms.CharField(
            label=_("Name"),
            required=False,
            max_length=100,
            help_text=_("Such as “Project” or “Customer”. Search finds it, and a build can group by it."),
        )
        self.fields["new_value"] = NamesField(_("Values"))
        self._stored = {name: _digest(self._as_text(name)) for name in self.initial}
        # What the page showed comes back with it. Otherwise a value that a colleague has replaced would look typed.
        self._shown = self._stored | QueryDict(self.data.get("shown", "")).dict()
        sent = [name for name in self._shown if name in self.data]
        self._typed = [name for name in sent if _digest(self.data[name]) != self._shown[name]]
        if self.is_bound:  # should the page be shown again, the other fields have what is stored by now
            self.data = dict(self.data.items())
            self.data |= {name: self._as_text(name) for name in self._stored if name not in self._typed}

    @property
    def shown(self) -> str:
        """For the hidden field. Once told of a colleague's change, the user may save over it."""
        return urlencode(self._stored)

    @property
    def present_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.name not in ("new_name", "new_value")]

    def clean(self) -> dict[str, Any]:
        self._refuse_conflicts()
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
        changes = {field: self.cleaned_data[field] for field in self._typed}
        if day := changes.get("modified"):
            changes["modified"] = timezone.make_aware(datetime.combine(day, time.min))
        further = {name: changes.pop(field, self.initial[field]) for field, name in self.attributes.items()}
        if name := self.cleaned_data["new_name"]:
            further[name] = self.cleaned_data["new_value"]
        return changes | {"attributes": further}

    def _as_text(self, name: str) -> str:
        return str(self.fields[name].prepare_value(self.initial[name]) or "")

    def _refuse_conflicts(self) -> None:
        for name in self._typed:
            if name not in self._stored:
                message = _("“%(name)s” was removed meanwhile. Add it again to keep your value: %(value)s")
                self.add_error(None, message % {"name": unquote(name.removeprefix(_FURTHER)), "value": self.data[name]})
            elif self._stored[name] not in (self._shown[name], _digest(self.data[name])):
                message = _("This was changed meanwhile, to “%(value)s”. Save again to replace that with yours.")
                self.add_error(name, message % {"value": self._as_text(name)})


def _digest(text: str) -> str:
    """The same for a value as it is shown and as a browser sends it back."""
    return hashlib.sha256(normalize_newlines(text).strip().encode()).hexdigest()[:16]
