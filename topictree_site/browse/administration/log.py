"""The log of who changed what, in the reader's language."""

from django.db.models import Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from topictree_site.browse.administration.forms import page_of, search_text
from topictree_site.library.guards import Request, admin_required
from topictree_site.library.models import Change, Collection
from topictree_site.locale.stored import english, retranslate

# Subjects and details are names, which stay as they are, except after these actions.
_WITH_A_CHOICE = {
    "Asked for a rebuild",
    "Changed the schedule of rebuilds",
    "Corrected the tree",
    "Undid a correction",
    "Adopted an automatic tree",
}
_WITH_A_ROLE_AND_GROUPS = {"Added a person", "Changed a person", "The sign-in provider changed a person"}
_WITH_READERS = {"Changed who reads a collection", "Changed who reads a folder"}
_READERS_IN_WORDS = {"Admins only", "Everyone who can read the collection"}
_OF_A_JOB = "Cancelled a job"


@admin_required
def log(request: Request) -> HttpResponse:
    page = page_of(request, _matching(search_text(request).split()).order_by("-pk"))
    names = dict(Collection.objects.visible_to(request.user).values_list("pk", "name"))
    rows = [(change, _subject(change), _detail(change), names.get(change.collection_id, "")) for change in page]
    return render(request, "administration/log.html", {"page": page, "rows": rows, "q": search_text(request)})


def _matching(words: list[str]) -> QuerySet[Change]:
    changes = Change.objects.all()
    actions = changes.values_list("action", flat=True).distinct()
    for word in words:
        said = Q(action__in=[action for action in actions if word.casefold() in _(action).casefold()])
        named = (Q(**{f"{field}__icontains": word}) for field in ("username", "subject", "detail"))
        changes = changes.filter(Q(said, *named, _connector=Q.OR))
    return changes


def _subject(change: Change) -> str:
    return retranslate(change.subject) if change.action == _OF_A_JOB else change.subject


def _detail(change: Change) -> str:
    if change.action in _WITH_A_ROLE_AND_GROUPS:
        role, comma, groups = change.detail.partition(", ")
        return retranslate(role) + comma + groups
    is_in_words = change.action in _WITH_READERS and english(change.detail) in _READERS_IN_WORDS
    return retranslate(change.detail) if is_in_words or change.action in _WITH_A_CHOICE else change.detail
