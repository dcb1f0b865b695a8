"""The language chooser, and stored messages in the reader's language."""

from functools import cache

from django import template
from django.conf import settings
from django.utils import translation

from topictree_site.locale import TRANSLATED, stored

register = template.Library()
register.filter(stored.retranslate)


@register.simple_tag
@cache
def language_choices() -> list[tuple[str, str, str]]:
    """Each language's code, its name, and who translated it, in that language."""
    choices = []
    for code, name in settings.LANGUAGES:
        with translation.override(code):
            note = translation.gettext("Translated by a language model") if code in TRANSLATED else ""
        choices.append((code, str(name), note))
    return choices
