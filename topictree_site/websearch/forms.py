from typing import Any
from urllib.parse import urlsplit

from django import forms
from django.core.exceptions import ValidationError
from django.utils.translation import gettext_lazy as _

from topictree_site.library.names import tidy
from topictree_site.websearch.models import Kind, Service
from topictree_site.websearch.transport import web_host

LONGEST_QUERY = 300  # Wikipedia's limit
SIZES = (20, 50, 100, 200)

_SERVER_KEY_HELP = _("Leave this empty: the server has a key for Brave's own address.")
_ADDRESS_HELP = {
    Kind.MEDIAWIKI: _("The wiki's api.php. For another language of Wikipedia, change “en”."),
    Kind.SEARXNG: _("Where its search page is, such as https://search.example.org. It must have JSON enabled."),
    Kind.BRAVE: _("Change it only if you reach the API through a gateway."),
}


class WebSearchForm(forms.Form):
    q = forms.CharField(label=_("Search the web"), max_length=LONGEST_QUERY)
    service = forms.ModelChoiceField(
        Service.objects.filter(is_on=True),
        label=_("Service"),
        empty_label=None,
        error_messages={"invalid_choice": _("That service is turned off. Choose another.")},
    )
    wanted = forms.TypedChoiceField(label=_("Results"), choices=[(n, n) for n in SIZES], coerce=int, initial=100)

    def clean_q(self) -> str:
        return tidy(self.cleaned_data["q"])


class ServiceForm(forms.ModelForm):
    class Meta:
        model = Service
        fields = ["name", "address", "key", "contact", "fetches_pages", "is_on"]
        widgets = {"key": forms.PasswordInput({"autocomplete": "new-password"})}
        help_texts = {
            "contact": _("An e-mail or web address that is sent with every request. Wikipedia requires one."),
            "fetches_pages": _("This server then visits the results' sites, which gives a better tree."),
            "is_on": _("Everyone who can sign in can then send queries to this service."),
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._stored_key = self.instance.key
        self.initial.pop("key")
        self.fields["address"].help_text = _ADDRESS_HELP[self.instance.kind]
        self.fields["contact"].required = self.instance.kind == Kind.MEDIAWIKI
        if self.instance.kind != Kind.BRAVE:
            del self.fields["key"]
        elif self.instance.has_server_key:
            self.fields["key"].help_text = _SERVER_KEY_HELP
        elif self._stored_key:
            self.fields["key"].help_text = _("A key is stored. Leave this empty to keep it.")
        else:
            self.fields["key"].help_text = _("It is never shown again.")

    def clean_address(self) -> str:
        address: str = self.cleaned_data["address"]
        if not web_host(address) or " " in address or urlsplit(address).query or urlsplit(address).fragment:
            raise ValidationError(_("Enter an address that starts with https:// or http://, without “?”, “#” or “@”."))
        return address

    def clean_key(self) -> str:
        if Service(kind=Kind.BRAVE, address=self.cleaned_data.get("address", "")).has_server_key:
            if self.cleaned_data["key"]:
                raise ValidationError(_SERVER_KEY_HELP)
            return ""
        if key := _fit_for_a_header(self.cleaned_data["key"]):
            return key
        if not self._stored_key:
            raise ValidationError(_("This service needs a key."))
        # Otherwise whoever may change the address could have the key sent to them.
        if "address" in self.changed_data:
            raise ValidationError(_("Enter the key again, because the address has changed."))
        return str(self._stored_key)

    def clean_contact(self) -> str:
        return _fit_for_a_header(self.cleaned_data["contact"])


class SaveForm(forms.Form):
    name = forms.CharField(
        label=_("Name of the collection"), help_text=_("Only admins can read it until you share it.")
    )


def _fit_for_a_header(text: str) -> str:
    if not (text.isascii() and text.isprintable()):
        raise ValidationError(_("Use only plain letters, digits and punctuation, without accents."))
    return text
