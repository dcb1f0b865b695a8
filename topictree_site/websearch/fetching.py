"""Fetching the pages of results: many at once, politely, and never from a private network."""

import threading
import time
from collections import Counter, defaultdict
from collections.abc import Generator, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import urljoin, urlsplit

import requests
from protego import Protego
from requests_hardened.ip_filter import InvalidIPAddress

from topictree_site.websearch import transport
from topictree_site.websearch.models import Outcome
from topictree_site.websearch.page_text import PageText, read_page
from topictree_site.websearch.transport import ROBOT, Answer, web_host

AT_ONCE = 12
AT_ONCE_A_HOST = 2
MOST_REDIRECTS = 5
PAGE_SECONDS = 8.0
ALL_SECONDS = 40.0
PAGE_BYTES = 3_000_000
ROBOTS_BYTES = 512_000
_REPORT_SECONDS = 0.25
_HTML = ("text/html", "application/xhtml+xml")


class Fetched(NamedTuple):
    outcome: Outcome
    page: PageText = PageText()


class _Failed(Exception):
    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome


@dataclass
class _Host:
    slots: threading.Semaphore = field(default_factory=lambda: threading.Semaphore(AT_ONCE_A_HOST))
    #: Held while robots.txt is read, so that it is asked for once.
    asking: threading.Lock = field(default_factory=threading.Lock)
    #: By scheme and port: the rules, or why they could not be had.
    robots: dict[str, Protego | Outcome] = field(default_factory=dict)
    next_turn: float = 0.0


def fetch_pages(urls: Mapping[int, str], agent: str) -> Generator[dict[int, Fetched], None, None]:
    """Yields what has arrived, perhaps nothing, several times a second. Closing it ends the fetching."""
    fetcher = _Fetcher(agent)
    # Every host's first page comes before any host's second, so that no thread waits while others could work.
    seen, turns = Counter[str](), {}
    for number, url in urls.items():
        seen[web_host(url)] += 1
        turns[number] = seen[web_host(url)]
    pool = ThreadPoolExecutor(AT_ONCE)
    try:
        pending = {pool.submit(fetcher.fetch, urls[number]): number for number in sorted(urls, key=turns.__getitem__)}
        while pending and fetcher.seconds_left > 0:
            done, _ = wait(pending, _REPORT_SECONDS, FIRST_COMPLETED)
            yield {pending.pop(future): future.result() for future in done}
        yield dict.fromkeys(pending.values(), Fetched(Outcome.SLOW))
    finally:
        fetcher.ends = 0
        pool.shutdown(wait=False, cancel_futures=True)


class _Fetcher:
    def __init__(self, agent: str) -> None:
        self.ends = time.monotonic() + ALL_SECONDS
        self._headers = {"User-Agent": agent, "Accept": "text/html, application/xhtml+xml, text/plain;q=0.8"}
        self._hosts: dict[str, _Host] = defaultdict(_Host)
        self._lock = threading.Lock()

    @property
    def seconds_left(self) -> float:
        return self.ends - time.monotonic()

    def fetch(self, url: str) -> Fetched:
        try:
            answer = self._follow(url, for_rules=False)
        except _Failed as failure:
            return Fetched(failure.outcome)
        if answer.status != 200:
            return Fetched(Outcome.REFUSED)
        page = read_page(answer.body, is_html=_media_type(answer) in _HTML) if answer.body else PageText()
        return Fetched(Outcome.READ, page) if page.text else Fetched(Outcome.NO_TEXT)

    def _follow(self, url: str, *, for_rules: bool) -> Answer:
        """Every step of a redirect passes the same checks as the first address."""
        seconds = PAGE_SECONDS
        for _ in range(MOST_REDIRECTS + 1):
            if not (name := web_host(url)):
                raise _Failed(Outcome.NOT_WEB)
            with self._lock:
                host = self._hosts[name]
            with self._turn(host, 0 if for_rules else self._permission(host, url)):
                started = time.monotonic()
                answer = self._get(url, min(seconds, self.seconds_left), for_rules)
                seconds -= time.monotonic() - started
            if not answer.redirect:
                return answer
            try:
                url = urljoin(url, answer.redirect)
            except ValueError:
                raise _Failed(Outcome.NOT_WEB) from None
        raise _Failed(Outcome.REDIRECTS)

    def _permission(self, host: _Host, url: str) -> float:
        """The pause between requests that robots.txt asks for, if it allows this address at all."""
        parts = urlsplit(url)
        origin = f"{parts.scheme}://{parts.netloc.lower()}"
        with host.asking:
            if origin not in host.robots:
                host.robots[origin] = self._rules(origin)
        rules = host.robots[origin]
        if isinstance(rules, Outcome):
            raise _Failed(rules)
        if not rules.can_fetch(url, ROBOT):
            raise _Failed(Outcome.ROBOTS)
        return rules.crawl_delay(ROBOT) or 0

    def _rules(self, origin: str) -> Protego | Outcome:
        """As RFC 9309 has it: without a robots.txt all is allowed, and while it cannot be had nothing is."""
        try:
            answer = self._follow(f"{origin}/robots.txt", for_rules=True)
        except _Failed as failure:
            return Outcome.ROBOTS if failure.outcome == Outcome.LARGE else failure.outcome
        if answer.status >= 500 or answer.status == 429:
            return Outcome.REFUSED
        return Protego.parse(answer.body.decode("utf-8-sig", errors="replace"))

    @contextmanager
    def _turn(self, host: _Host, pause: float) -> Iterator[None]:
        with self._lock:
            delay = max(0.0, host.next_turn - time.monotonic())
            if delay > min(PAGE_SECONDS, self.seconds_left):
                raise _Failed(Outcome.SLOW)
            host.next_turn = time.monotonic() + delay + pause
        time.sleep(delay)
        with host.slots:
            yield

    def _get(self, url: str, seconds: float, for_rules: bool) -> Answer:
        def is_wanted(head: Answer) -> bool:
            return head.status == 200 and (for_rules or _media_type(head) in (*_HTML, "text/plain"))

        most_bytes = ROBOTS_BYTES if for_rules else PAGE_BYTES
        try:
            return transport.get(
                url, self._headers, seconds=seconds, most_bytes=most_bytes, public_only=True, wants_body=is_wanted
            )
        except InvalidIPAddress:
            raise _Failed(Outcome.PRIVATE) from None
        except requests.Timeout:
            raise _Failed(Outcome.SLOW) from None
        except transport.TooLarge:
            raise _Failed(Outcome.LARGE) from None
        except requests.exceptions.SSLError:
            raise _Failed(Outcome.INSECURE) from None
        except requests.RequestException:
            raise _Failed(Outcome.UNREACHABLE) from None


def _media_type(answer: Answer) -> str:
    return answer.headers.get("Content-Type", "text/html").partition(";")[0].strip().lower()
