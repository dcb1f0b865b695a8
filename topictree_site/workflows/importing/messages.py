from django.utils.translation import gettext as _

from topictree_site.readers.problems import CAUSES, SourceError


def explain(error: SourceError) -> str:
    """The readers' message, in the user's language."""
    values = error.values | ({"cause": _(CAUSES[error.cause])} if error.cause else {})
    return _(error.template) % values
