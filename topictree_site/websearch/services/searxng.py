"""SearXNG, a metasearch engine that a company can run itself."""

from collections.abc import Iterator
from typing import Any

from django.utils.translation import get_language
from django.utils.translation import gettext as _

from topictree_site.websearch.services.base import Client, Found, as_objects, json_object, retry_after
from topictree_site.websearch.transport import Answer

_MOST_PAGES = 20


class Searxng(Client):
    default_name = "SearXNG"

    def pages(self, query: str, wanted: int) -> Iterator[list[Found]]:
        if any(word.startswith("!!") for word in query.split()):
            raise self.error(
                _("A word that begins with “!!” makes %(service)s send you to another site. Leave it out.")
            )
        url = self.service.address.rstrip("/").removesuffix("/search") + "/search"
        # Its limiter turns away clients that do not ask as a browser does.
        headers = {"Accept": "application/json, text/html;q=0.9", "Accept-Language": get_language() or "en"}
        failed: dict[str, str] = {}
        for number in range(1, _MOST_PAGES + 1):
            data = self._checked(self.get(url, {"q": query, "format": "json", "pageno": number}, headers))
            found = [Found.of(r.get("url"), r.get("title"), r.get("content")) for r in as_objects(data["results"])]
            failed |= _failed_engines(data)
            engines = ", ".join(f"{engine} ({reason})" for engine, reason in failed.items())
            if failed and not found and number == 1:
                raise self.error(_("The search engines behind %(service)s are down: %(detail)s. Try later."), engines)
            if failed:
                partial = _("These results are partial. Some engines behind %(service)s did not answer: %(detail)s.")
                self.warnings = [self.say(partial, engines)]
            yield found

    def _checked(self, answer: Answer) -> dict[str, Any]:
        if answer.status == 403:
            raise self.error(_("JSON is not enabled on %(service)s. Its admin must add “json” to search.formats."))
        if answer.status == 429:
            raise self.error(
                _("%(service)s is rate limiting this site. Wait, or have its admin put this server on the pass list."),
                rest=retry_after(answer, 0),
            )
        if answer.status == 302:
            raise self.error(_("%(service)s redirected the search. Its bot detection may have to let this server in."))
        if answer.status == 400:
            raise self.error(_("%(service)s rejected the search: %(detail)s"), json_object(answer).get("error", 400))
        data = self.data(answer)
        return data if isinstance(data.get("results"), list) else self.fail_to_understand()


def _failed_engines(data: dict[str, Any]) -> dict[str, str]:
    listed = data.get("unresponsive_engines")
    pairs = [pair for pair in listed if isinstance(pair, list) and pair] if isinstance(listed, list) else []
    return {str(pair[0]): str(pair[-1]) for pair in pairs}
