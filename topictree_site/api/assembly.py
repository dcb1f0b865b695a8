"""The endpoints, put together."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.urls import URLPattern, path
from django.utils.translation import gettext as _
from django.views.decorators.csrf import csrf_exempt
from ninja import NinjaAPI

from topictree_site.api import errors
from topictree_site.api.admission import Bearer
from topictree_site.api.endpoints import account, builds, collections, documents, jobs, search, trees, uploads

View = Callable[..., HttpResponseBase]

api = NinjaAPI(
    title="Topictree",
    version="1",
    description="A token acts as its owner, and sees what they see. Every failure has its cause in `detail`.",
    urls_namespace="api",
    docs_url=None,
    auth=Bearer(),
)
for module in (account, collections, documents, uploads, search, trees, builds, jobs):
    api.add_router("", module.router)
for kind in errors.HANDLED:
    api.add_exception_handler(kind, errors.answer)  # type: ignore[arg-type]


def routes() -> list[URLPattern]:
    own = [each for each in api.urls[0] if isinstance(each, URLPattern) and each.name != "api-root"]
    own += [path("", _no_such_endpoint, name="api-root"), path("<path:rest>", _no_such_endpoint, name="unknown")]
    return [URLPattern(each.pattern, _for_programs(each.callback), name=each.name) for each in own]


def _for_programs(view: View) -> View:
    """Never a sign-in page or other HTML, and nothing for a cache to keep."""

    @login_not_required
    @csrf_exempt
    @wraps(view)
    def answer(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
        response = view(request, **arguments)
        if response.status_code == 405:
            allowed = ", ".join(sorted(response["Allow"].split(", ")))
            response = errors.problem(405, _("This address takes only: %(methods)s.") % {"methods": allowed})
            response["Allow"] = allowed
        response["Cache-Control"] = "no-store"
        return response

    return answer


def _no_such_endpoint(request: HttpRequest, rest: str = "") -> HttpResponseBase:
    return errors.problem(404, _("The API has no such address. None ends with a slash; /api/ lists them all."))
