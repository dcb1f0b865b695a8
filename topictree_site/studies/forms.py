from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from topictree_site.studies.choices import TreeChoice
from topictree_site.studies.models import Participant, Study

MOST_TREES = 4


class StudyForm(forms.ModelForm):
    trees = forms.MultipleChoiceField(
        label=_("Trees"),
        widget=forms.CheckboxSelectMultiple,
        help_text=_("Two to four. They are frozen as they are now: no rebuild or move changes the study."),
    )
    tasks = forms.IntegerField(
        label=_("Tasks in each tree"),
        min_value=1,
        max_value=20,
        initial=4,
        help_text=_("So many targets are drawn and ticked for you. You can then pick others."),
    )
    field_order = ["name", "trees", "design", "tasks", "minutes", "instructions"]

    class Meta:
        model = Study
        fields = ["name", "design", "minutes", "instructions"]
        widgets = {"design": forms.RadioSelect, "instructions": forms.Textarea({"rows": 3})}
        help_texts = {
            "name": _("Participants do not see it."),
            "design": _(
                "The published design has the same targets in each tree, so people learn them as they go. "
                "With rotated targets nobody looks for a document twice, but it takes more people."
            ),
            "minutes": _("A search that takes longer counts as given up."),
            "instructions": _("Optional. Shown with the invitation, so give no hint of which tree is which."),
        }

    def __init__(self, choices: dict[str, TreeChoice], *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._choices = choices
        self.fields["trees"].choices = [(key, choice.description) for key, choice in choices.items()]  # type: ignore[attr-defined]
        self.fields["trees"].initial = list(choices)[:2]

    def clean_trees(self) -> list[TreeChoice]:
        chosen = [choice for key, choice in self._choices.items() if key in self.cleaned_data["trees"]]
        if not 2 <= len(chosen) <= MOST_TREES:
            raise forms.ValidationError(_("Choose two to four trees."))
        return chosen


class CommentForm(forms.ModelForm):
    class Meta:
        model = Participant
        fields = ["comment"]
        labels = {"comment": _("What helped, and what got in the way?")}
        widgets = {"comment": forms.Textarea({"rows": 5})}
        help_texts = {
            "comment": _("Optional. It is shown under your pseudonym, so leave out what would give you away.")
        }
