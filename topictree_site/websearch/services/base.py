"""What asking any search service involves: a time limit, JSON, and failures in words."""

import json
import math
import time
from collections.abc import Iterator, Mapping
from email.utils import parsedate_to_datetime
from typing import Any, ClassVar, NamedTuple
from urllib.parse import urlencode

import requests
from django.utils.translation import gettext as _
from django.views.decorators.debug import sensitive_variables

from topictree_site.websearch import transport
from topictree_site.websearch.models import Service
from topictree_site.websearch.page_text import plain
from topictree_site.websearch.transport import LONGEST_URL, Answer

SEARCH_SECONDS = 25.0
REQUEST_SECONDS = 10.0
#: Somebody is looking at the page, so a longer wait is reported instead.
LONGEST_WAIT = 6.0
_LONGEST_REST = 32 * 24 * 3600
_ANSWER_BYTES = 5_000_000


class Found(NamedTuple):
    url: str
    title: str
    snippet: str

    @classmethod
    def of(cls, url: object, title: object, snippet: object) -> "Found":
        address = plain(url, LONGEST_URL + 1)
        return cls(address, plain(title, 300) or address[:300], plain(snippet, 1200))


class ServiceError(Exception):
    """Its text is for the user. `rest` is for how many seconds the service wants no requests."""

    def __init__(self, message: str, rest: float = 0) -> None:
        super().__init__(message)
        self.rest = min(rest, _LONGEST_REST)


class Client:
    """One search. A subclass knows how its service pages and fails."""

    default_name: ClassVar[str]
    default_address: ClassVar[str] = ""

    def __init__(self, service: Service) -> None:
        self.service = service
        self.warnings: list[str] = []
        self._ends = time.monotonic() + SEARCH_SECONDS

    def pages(self, query: str, wanted: int) -> Iterator[list[Found]]:
        """The results in ranked order. A page is asked for only when the caller comes for it."""
        raise NotImplementedError

    @sensitive_variables()
    def get(self, url: str, parameters: Mapping[str, Any], headers: Mapping[str, str]) -> Answer:
        """The address is an admin's, so it may be private. No redirect is followed: it would take the key along."""
        try:
            return transport.get(
                f"{url}?{urlencode(parameters)}",
                {"User-Agent": transport.user_agent(self.service.contact), "Accept": "application/json", **headers},
                seconds=min(REQUEST_SECONDS, self._ends - time.monotonic()),
                most_bytes=_ANSWER_BYTES,
                public_only=False,
            )
        except requests.Timeout:
            message = _("%(service)s did not answer in time. Try again.")
        except requests.exceptions.SSLError:
            message = _("No secure connection to %(service)s could be made. An admin should check its certificate.")
        except transport.TooLarge:
            message = _("The answer of %(service)s is too large. An admin should check its address.")
        except requests.RequestException:
            message = _("%(service)s cannot be reached. Try again, or ask an admin to check its address.")
        raise self.error(message)

    def data(self, answer: Answer) -> dict[str, Any]:
        """The JSON of a good answer; any other is an error."""
        if answer.redirect:
            raise self.error(_("%(service)s has moved. An admin should enter its new address."))
        if answer.status == 404:
            raise self.error(_("There is no search service at the address of %(service)s. An admin should check it."))
        if answer.status >= 500:
            raise self.error(_("%(service)s has a fault of its own (HTTP %(detail)s). Try later."), answer.status)
        if answer.status != 200:
            raise self.error(_("%(service)s refused the request (HTTP %(detail)s)."), answer.status)
        return json_object(answer) or self.fail_to_understand()

    def fail_to_understand(self) -> Any:
        raise self.error(_("The answer of %(service)s is not a list of results. An admin should check its address."))

    def wait(self, seconds: float) -> bool:
        """Waits, if there is time for it."""
        if seconds > min(LONGEST_WAIT, self._ends - time.monotonic() - 1):
            return False
        time.sleep(seconds)
        return True

    def error(self, message: str, detail: object = "", *, rest: float = 0) -> ServiceError:
        return ServiceError(self.say(message, detail), rest)

    def say(self, message: str, detail: object = "") -> str:
        said = str(detail).replace(self.service.secret, "…") if self.service.secret else str(detail)
        return message % {"service": self.service.name, "detail": plain(said, 300)}


def json_object(answer: Answer) -> dict[str, Any]:
    try:
        return as_object(json.loads(answer.body))
    except (ValueError, RecursionError):
        return {}


def as_object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_objects(value: object) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def as_number(text: object, default: float) -> float:
    try:
        number = float(str(text))
    except ValueError:
        return default
    return number if 0 <= number < math.inf else default


def retry_after(answer: Answer, default: float) -> float:
    """The header is a number of seconds or a date."""
    header = answer.headers.get("Retry-After", "")
    try:
        return max(0.0, parsedate_to_datetime(header).timestamp() - time.time())
    except ValueError:
        return as_number(header, default)
