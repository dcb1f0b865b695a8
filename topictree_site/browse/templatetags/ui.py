"""Template tags that any page may use."""

import re
from collections.abc import Iterable
from functools import cache
from html import escape

from django import template
from django.conf import settings
from django.shortcuts import resolve_url
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext as _
from lucide.templatetags.lucide import lucide

from topictree_site.browse.rows import document_icon

register = template.Library()

# A long line that stops in mid-sentence was wrapped for another width than the page's.
_WRAPPED_LINE_END = re.compile(r"\n(?<=[^\n]{55}[\w,]\n)(?=[a-zß-ÿ])")


@register.simple_tag
@cache
def icon(name: str) -> str:
    """A decorative Lucide icon, as inline SVG."""
    return str(lucide(name, size=16, **{"class": "icon", "aria-hidden": "true"}))


@register.simple_tag
def sign_in_url() -> str:
    return resolve_url(settings.LOGIN_URL)


@register.filter
def stages_before(stages: Iterable[object], stage: str) -> list[str]:
    """The stages of a job that are over when it is at `stage`."""
    names = [str(name) for name in stages]
    return names[: names.index(stage)] if stage in names else []


@register.simple_tag
def type_icon(type_: str) -> str:
    return icon(document_icon(type_))


@register.filter
def percent(share: float) -> str:
    return per_hundred(round(share * 100))


@register.filter
def per_hundred(number: int) -> str:
    return _("%(number)d%%") % {"number": number}


@register.filter
def paragraphs(text: str) -> SafeString:
    """A text without blank lines has a paragraph on each line."""
    text = _WRAPPED_LINE_END.sub(" ", text)
    parts = re.split(r"\n\s*\n", text) if "\n\n" in text else text.splitlines()
    return mark_safe("".join([f"<p>{escape(part)}</p>" for part in parts]))


@register.filter
def as_text(value: str | list[str]) -> str:
    """An attribute, which is a text or a list of names."""
    return value if isinstance(value, str) else ", ".join(value)
