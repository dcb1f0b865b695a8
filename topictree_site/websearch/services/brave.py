"""The Brave Search API, which needs a key."""

import re
from collections.abc import Iterator
from html import unescape
from typing import Any

from django.utils.translation import gettext as _

from topictree_site.websearch.models import BRAVE_ADDRESS
from topictree_site.websearch.services.base import (
    Client,
    Found,
    ServiceError,
    as_number,
    as_object,
    as_objects,
    json_object,
)
from topictree_site.websearch.transport import Answer

_PAGE, _MOST_PAGES = 20, 10
_MOST_CHARACTERS, _MOST_WORDS = 400, 50
_HIGHLIGHT = re.compile("</?strong>")


class Brave(Client):
    default_name = "Brave Search"
    default_address = BRAVE_ADDRESS

    def pages(self, query: str, wanted: int) -> Iterator[list[Found]]:
        if not self.service.secret:
            raise self.error(_("%(service)s has no API key. An admin should enter one."))
        if len(query) > _MOST_CHARACTERS or len(query.split()) > _MOST_WORDS:
            raise self.error(_("%(service)s takes at most 400 characters and 50 words. Shorten the query."))
        for offset in range(_MOST_PAGES):  # it counts pages, not results
            answer = self._ask({"q": query, "count": _PAGE, "offset": offset, "text_decorations": "false"})
            data = self.data(answer)
            if not data.keys() & {"query", "web"}:
                self.fail_to_understand()
            results = as_objects(as_object(data.get("web")).get("results"))
            yield [Found.of(r.get("url"), _text(r.get("title")), _text(r.get("description"))) for r in results]
            if not as_object(data.get("query")).get("more_results_available"):
                return
            if (pause := _until_reset(answer)) and not self.wait(pause):
                raise self._limited(pause)

    def _ask(self, parameters: dict[str, Any], may_retry: bool = True) -> Answer:
        answer = self.get(self.service.address, parameters, {"X-Subscription-Token": self.service.secret})
        if answer.status == 429:
            pause = _until_reset(answer) or 1
            if may_retry and self.wait(pause):
                return self._ask(parameters, may_retry=False)
            raise self._limited(pause)
        error = as_object(json_object(answer).get("error")) if answer.status == 422 else {}
        if answer.status == 401 or error.get("code") == "SUBSCRIPTION_TOKEN_INVALID":
            if self.service.has_server_key:
                raise self.error(_("%(service)s does not accept the API key in this server's TOPICTREE_BRAVE_KEY."))
            raise self.error(_("%(service)s does not accept the API key. An admin should enter it again."))
        if answer.status == 403:
            raise self.error(_("The key or the plan for %(service)s does not allow web searches."))
        if error:
            raise self.error(_("%(service)s rejected the search: %(detail)s"), error.get("detail") or error.get("code"))
        return answer

    def _limited(self, seconds: float) -> ServiceError:
        if seconds > 60:
            used_up = _("The plan's quota for %(service)s is used up. It starts again in about %(detail)s h.")
            return self.error(used_up, max(1, round(seconds / 3600)), rest=seconds)
        return self.error(_("%(service)s is rate limiting this site. Try again in a moment."), rest=seconds)


def _until_reset(answer: Answer) -> float:
    """The seconds until every exhausted window is open again. A limit of 0 means that a plan has none."""
    limits, remaining, resets = (
        answer.headers.get(f"X-RateLimit-{name}", "").split(",") for name in ("Limit", "Remaining", "Reset")
    )
    limits += [""] * len(remaining)
    windows = zip(limits, remaining, resets, strict=False)
    return max(
        (as_number(reset, 1) for limit, left, reset in windows if as_number(limit, 1) and not as_number(left, 1)),
        default=0,
    )


def _text(value: object) -> str:
    return unescape(_HIGHLIGHT.sub("", value)) if isinstance(value, str) else ""
