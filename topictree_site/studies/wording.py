"""Numbers as people read them."""

from django.template.defaultfilters import floatformat
from django.utils.translation import gettext as _


def number(value: float, decimals: int = 0) -> str:
    return floatformat(float(value), f"{decimals}g")


def seconds(value: float) -> str:
    return _("%(number)s s") % {"number": number(value, 1 if 0 < abs(value) < 10 else 0)}


def quoted(name: str) -> str:
    return _("“%(name)s”") % {"name": name}
