from collections.abc import Callable
from functools import wraps
from typing import Any, cast

from django.http.response import HttpResponseBase
from django.shortcuts import render

from topictree_site.library.guards import Request, View
from topictree_site.throttling.limits import Limit, TooOften, spend


def throttled(limit: Limit) -> Callable[[View], View]:
    """For a page that is costly to make."""

    def decorate(view: View) -> View:
        @wraps(view)
        def counted(request: Request, *args: Any, **kwargs: Any) -> HttpResponseBase:
            try:
                spend(request.user, limit)
            except TooOften as refusal:
                response = render(request, "throttling/too_often.html", {"reason": str(refusal)}, status=429)
                response["Retry-After"] = refusal.seconds
                return response
            return view(request, *args, **kwargs)

        return cast(View, counted)

    return decorate
