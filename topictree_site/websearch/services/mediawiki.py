"""The search of a MediaWiki, such as Wikipedia, with each article's introduction as its snippet."""

from collections.abc import Iterator
from typing import Any

from django.utils.translation import gettext as _

from topictree_site.websearch.services.base import Client, Found, as_number, as_object, as_objects, retry_after

_EXTRACTS_AN_ANSWER = 20
_MOST_REQUESTS = 30
_LAG_SECONDS = 5


class MediaWiki(Client):
    default_name = "Wikipedia"
    default_address = "https://en.wikipedia.org/w/api.php"

    def pages(self, query: str, wanted: int) -> Iterator[list[Found]]:
        parameters = {
            "action": "query",
            "format": "json",
            "formatversion": 2,
            "generator": "search",
            "gsrsearch": query,
            "gsrlimit": min(wanted, _EXTRACTS_AN_ANSWER),
            "prop": "extracts|info",
            "inprop": "url",
            "exintro": 1,
            "explaintext": 1,
            "exchars": 400,
            "maxlag": _LAG_SECONDS,
        }
        batch: dict[str, dict[str, Any]] = {}
        continuation: dict[str, Any] = {}
        for _request in range(_MOST_REQUESTS):
            data = self._ask(parameters | continuation)
            pages = as_object(data.get("query")).get("pages")
            # An incomplete batch comes again, with the extracts that were missing.
            for page in as_objects(list(pages.values()) if isinstance(pages, dict) else pages):
                batch.setdefault(str(page.get("pageid")), {}).update(page)
            continuation = as_object(data.get("continue"))
            if "batchcomplete" in data or not continuation:
                ranked = sorted(batch.values(), key=lambda page: as_number(page.get("index"), 0))
                yield [Found.of(page.get("fullurl"), page.get("title"), page.get("extract")) for page in ranked]
                batch = {}
            if not continuation:
                return
        self.fail_to_understand()

    def _ask(self, parameters: dict[str, Any], may_retry: bool = True) -> dict[str, Any]:
        answer = self.get(self.service.address, parameters, {})
        if answer.status == 403:
            raise self.error(_("%(service)s turned this site away. An admin should check the contact address."))
        data = {} if answer.status == 429 else self.data(answer)
        error = as_object(data.get("error"))
        code = str(error.get("code", ""))
        if answer.status == 429 or code == "maxlag":
            seconds = retry_after(answer, _LAG_SECONDS)
            if may_retry and self.wait(seconds):
                return self._ask(parameters, may_retry=False)
            lagging = _("The databases of %(service)s are lagging. Try again in %(detail)s seconds.")
            limiting = _("%(service)s is rate limiting this site. Try again in %(detail)s seconds.")
            raise self.error(lagging if code else limiting, round(seconds), rest=seconds)
        if error:
            messages = {
                "cirrussearch-query-too-long": _("The query is too long for %(service)s. Use fewer words."),
                "cirrussearch-offset-too-large": _("%(service)s gives no results beyond these."),
                "cirrussearch-too-busy-error": _("The search of %(service)s is too busy. Try again in a moment."),
                "readapidenied": _("%(service)s is a private wiki, which only its users can search."),
            }
            other = _("%(service)s rejected the search: %(detail)s")
            raise self.error(messages.get(code, other), error.get("info") or code)
        return data if data.keys() & {"batchcomplete", "continue", "query"} else self.fail_to_understand()
