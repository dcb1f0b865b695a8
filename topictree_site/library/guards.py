"""Who may call a view. Signing in is required everywhere already, by middleware."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django_htmx.middleware import HtmxDetails

from topictree_site.library.models import User

View = TypeVar("View", bound=Callable[..., HttpResponseBase])


class Request(HttpRequest):
    """The type of a request that has passed the middleware."""

    user: User
    htmx: HtmxDetails


def admin_required(view: View) -> View:
    return _guarded(view, lambda user: user.is_admin)


def editor_required(view: View) -> View:
    return _guarded(view, lambda user: user.is_editor)


def _guarded(view: View, allows: Callable[[User], bool]) -> View:
    @wraps(view)
    def guarded(request: Request, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if not (request.user.is_authenticated and allows(request.user)):
            raise PermissionDenied
        return view(request, *args, **kwargs)

    return cast(View, guarded)
