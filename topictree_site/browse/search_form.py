from django import forms
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from topictree_site.library.search.query import LONGEST_QUERY, Query


class DayInput(forms.DateInput):
    """The browser's date picker, which takes and gives ISO dates in every language."""

    input_type = "date"

    def __init__(self) -> None:
        super().__init__(format="%Y-%m-%d")


class SearchForm(forms.Form):
    q = forms.CharField(label=_("Search documents"), required=False, max_length=LONGEST_QUERY)
    author = forms.CharField(label=_("Author"), required=False, max_length=LONGEST_QUERY)
    tag = forms.CharField(label=_("Tag"), required=False, max_length=LONGEST_QUERY)
    type = forms.CharField(label=_("Type"), required=False, max_length=100)
    since = forms.DateField(label=pgettext_lazy("date", "From"), required=False, widget=DayInput)
    until = forms.DateField(label=pgettext_lazy("date", "To"), required=False, widget=DayInput)

    def query(self) -> Query:
        """Empty if the form has errors."""
        if not self.is_valid():
            return Query()
        fields = dict(self.cleaned_data)
        return Query(text=fields.pop("q"), **fields)
