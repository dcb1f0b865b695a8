"""The log of who changed what, in the reader's language."""

from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from topictree_site.browse.administration.forms import page_of, search_text
from topictree_site.library.guards import Request, admin_required
from topictree_site.library.models import Change, Collection
from topictree_site.locale.stored import english, retranslate

# After these actions the detail begins with the site's own words. After the others it is a name, which stays as it is.
_WORDED_ACTIONS = {
    "Added a person",
    "Changed a person",
    "Changed a person with a command",
    "The sign-in provider changed a person",
    "Asked for a rebuild",
    "Corrected the tree",
    "Undid a correction",
    "Adopted an automatic tree",
}
_WORDED_READERS = {"Admins only", "Everyone who can read the collection"}


@admin_required
def log(request: Request) -> HttpResponse:
    changes = Change.objects.order_by("-pk")
    if words := search_text(request).split():
        actions = {
            action: _(action).casefold() for action in Change.objects.values_list("action", flat=True).distinct()
        }
    for word in words:
        said = Q(action__in=[action for action, shown in actions.items() if word.casefold() in shown])
        named = (Q(**{f"{field}__icontains": word}) for field in ("username", "subject", "detail"))
        changes = changes.filter(Q(said, *named, _connector=Q.OR))
    page = page_of(request, changes)
    names = dict(Collection.objects.visible_to(request.user).values_list("pk", "name"))
    rows = [(change, _detail(change), names.get(change.collection_id, "")) for change in page]
    return render(request, "administration/log.html", {"page": page, "rows": rows, "q": search_text(request)})


def _detail(change: Change) -> str:
    if change.action in _WORDED_ACTIONS:
        words, comma, names = change.detail.partition(", ")
        return retranslate(words) + comma + names
    if change.action.startswith("Changed who reads") and english(change.detail) in _WORDED_READERS:
        return retranslate(change.detail)
    return change.detail
