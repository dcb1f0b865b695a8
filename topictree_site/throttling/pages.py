"""The limits on pages. The API spends from the same allowances."""

from collections.abc import Callable, Collection
from functools import wraps
from typing import Any, cast

from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin

from topictree_site.library.guards import Request, View
from topictree_site.throttling.limits import CHANGES, REBUILDS, REPORTS, SEARCHES, UPLOADS, Limit, TooOften, spend

# By the route's name. Any other POST counts as a change.
_POSTS: dict[str, Limit | None] = {
    **dict.fromkeys(("rebuild", "make_live", "adopt", "new_study"), REBUILDS),
    "upload": UPLOADS,
    # A refusal would break off an upload, spoil a timed task, or keep somebody from signing in or out.
    **dict.fromkeys(("upload_piece", "take_step", "login", "logout"), None),
}
_GETS: dict[str, Limit | None] = {
    **dict.fromkeys(("similar", "correct_dossier"), SEARCHES),
    **dict.fromkeys(("scattered", "compare", "comparison_figure", "fixes", "fixes_table", "study_download"), REPORTS),
}


class LimitsMiddleware(MiddlewareMixin):
    def process_view(self, request: Request, *_view: Any) -> HttpResponse | None:
        route = request.resolver_match
        if not route or route.namespace:  # the API counts for itself, by the owner of the token
            return None
        name = route.url_name or ""
        limit = _POSTS.get(name, CHANGES) if request.method == "POST" else _GETS.get(name)
        return _refusal(request, limit) if limit and request.user.is_authenticated else None


def throttled(limit: Limit, *, given: Collection[str] = ()) -> Callable[[View], View]:
    """For a page with a limit of its own. With `given`, only requests with one of these parameters count."""

    def decorate(view: View) -> View:
        @wraps(view)
        def counted(request: Request, *args: Any, **kwargs: Any) -> HttpResponseBase:
            counts = not given or any(map(request.GET.get, given))
            return (_refusal(request, limit) if counts else None) or view(request, *args, **kwargs)

        return cast(View, counted)

    return decorate


def _refusal(request: Request, limit: Limit) -> HttpResponse | None:
    try:
        spend(request.user, limit)
    except TooOften as refusal:
        response = render(request, "throttling/too_often.html", {"reason": str(refusal)}, status=429)
        response["Retry-After"] = refusal.seconds
        return response
    return None
