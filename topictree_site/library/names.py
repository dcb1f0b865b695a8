"""Names as people type them."""

import unicodedata

from django.db.models import Model
from django.utils.translation import gettext as _

from topictree_site.library.errors import Refused


def tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).replace("\0", "").split())


def clean_name(name: str, model: type[Model], field: str = "name") -> str:
    name = tidy(name)
    limit = getattr(model._meta.get_field(field), "max_length", 0)
    if not name:
        raise Refused(_("The name cannot be empty."))
    if len(name) > limit:
        raise Refused(_("The name can have at most %(limit)d characters.") % {"limit": limit})
    return name
