"""What all endpoints have in common."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

from django.db.models import Model, QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext as _
from ninja import Router
from ninja.errors import HttpError

from topictree_site.api.errors import Problem

Row = TypeVar("Row", bound=Model)

_FAILURES = dict.fromkeys((400, 401, 403, 404, 409, 413, 422, 429, 503), Problem)


class Endpoints(Router):
    """Declares the failures of each endpoint, and refuses parameters that it does not have."""

    def add_api_operation(self, path: str, methods: list[str], view_func: Callable[..., Any], **options: Any) -> None:
        known: dict[str, set[str]] = {"query": set(), "form": set(), "file": set()}

        # A misspelt or repeated filter or folder would otherwise be ignored, and give a wrong result.
        @wraps(view_func)
        def strict(request: HttpRequest, **arguments: Any) -> Any:
            _refuse_unknown(set(request.GET), known["query"])
            for name, values in request.GET.lists():
                if len(values) > 1:
                    raise HttpError(422, _("%(name)s: Give it only once.") % {"name": name})
            if known["file"]:
                _refuse_unknown(set(request.POST), known["form"])
                _refuse_unknown(set(request.FILES), known["file"])
            return view_func(request, **arguments)

        response = options["response"]
        options["response"] = (response if isinstance(response, dict) else {200: response}) | _FAILURES
        options["operation_id"] = view_func.__name__
        options["summary"] = view_func.__name__.replace("_", " ").capitalize()
        super().add_api_operation(path, methods, strict, **options)
        for model in self.path_operations[path].operations[-1].models:
            if model.__ninja_param_source__ in known:
                known[model.__ninja_param_source__].update(getattr(model, "__ninja_flatten_map__", model.model_fields))


def file_answer(*content_types: str) -> dict[str, Any]:
    """The OpenAPI description of an endpoint that sends a file."""
    content: dict[str, dict] = {each: {} for each in content_types}
    return {"responses": {200: {"description": "The file", "content": content}}}


def found(rows: QuerySet[Row], pk: int, kind: str = "") -> Row:
    """The answer is the same for what is hidden and for what never was."""
    if row := rows.filter(pk=pk).first():
        return row
    words = {"kind": kind or rows.model._meta.verbose_name, "id": pk}
    raise HttpError(404, _("There is no %(kind)s %(id)d, or you may not see it.") % words)


def page_after(rows: QuerySet[Row], cursor: int | None, limit: int, *, newest_first: bool = False) -> dict[str, Any]:
    """By id, so that a late page costs what the first does, and rows that come or go shift no others."""
    if cursor:
        rows = rows.filter(pk__lt=cursor) if newest_first else rows.filter(pk__gt=cursor)
    items = list(rows.order_by("-pk" if newest_first else "pk")[: limit + 1])
    return {"items": items[:limit], "next_cursor": items[limit - 1].pk if len(items) > limit else None}


def _refuse_unknown(sent: set[str], known: set[str]) -> None:
    if unknown := sent - known:
        words = {"name": min(unknown)[:100], "known": ", ".join(sorted(known)) or "–"}
        raise HttpError(422, _("There is no parameter “%(name)s” here. Known: %(known)s") % words)
