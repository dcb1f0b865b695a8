from django import forms
from django.utils.translation import gettext_lazy as _

from topictree_site.library.search.query import LONGEST_QUERY, Query


class SearchForm(forms.Form):
    q = forms.CharField(label=_("Search documents"), required=False, max_length=LONGEST_QUERY)
    author = forms.CharField(label=_("Author"), required=False, max_length=LONGEST_QUERY)
    tag = forms.CharField(label=_("Tag"), required=False, max_length=LONGEST_QUERY)
    type = forms.CharField(label=_("Type"), required=False, max_length=100)
    since = forms.DateField(label=_("From"), required=False, widget=forms.DateInput({"type": "date"}))
    until = forms.DateField(label=_("To"), required=False, widget=forms.DateInput({"type": "date"}))

    def query(self) -> Query:
        """Empty if the form has errors."""
        if not self.is_valid():
            return Query()
        fields = dict(self.cleaned_data)
        return Query(text=fields.pop("q"), **fields)
