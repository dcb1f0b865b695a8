"""One HTTP request under hard limits of time and size. It follows no redirect and keeps no cookie."""

import os
import socket
import ssl
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter
from requests.utils import DEFAULT_CA_BUNDLE_PATH
from requests_hardened.ip_filter_adapter import IPFilterAdapter
from urllib3.exceptions import HTTPError

ROBOT = "Topictree"
LONGEST_URL = 2_000
_CHUNK_BYTES = 64 * 1024


class TooLarge(requests.RequestException):
    pass


@dataclass(frozen=True)
class Answer:
    status: int
    headers: Mapping[str, str]
    body: bytes

    @property
    def redirect(self) -> str:
        if self.status not in (301, 302, 303, 307, 308):
            return ""
        return self.headers.get("Location", "").encode("latin-1").decode(errors="replace")


def user_agent(contact: str) -> str:
    return f"{ROBOT}/1.0 ({contact})" if contact else f"{ROBOT}/1.0"


def web_host(url: str) -> str:
    """The host of a plain http or https address; empty for anything else."""
    try:
        parts = urlsplit(url)
        is_plain = parts.port != 0 and "@" not in parts.netloc and "\\" not in parts.netloc and url.isprintable()
    except ValueError:
        return ""
    is_web = url.lower().startswith(("http://", "https://")) and len(url) <= LONGEST_URL
    return (parts.hostname or "").rstrip(".") if is_plain and is_web else ""


def get(
    url: str,
    headers: Mapping[str, str],
    *,
    seconds: float,
    most_bytes: int,
    public_only: bool,
    wants_body: Callable[[Answer], bool] = lambda answer: True,
) -> Answer:
    """Raises a `requests.RequestException`: Timeout, TooLarge, InvalidIPAddress, SSLError or another.

    With `public_only`, the host is resolved once, checked, and connected to by that very address.
    """
    if seconds <= 0:
        raise requests.Timeout
    with _Session() as session, _deadline(seconds) as watch:
        # A proxy would resolve the name again, unchecked.
        session.trust_env = not public_only
        for scheme in ("http", "https"):
            adapter = _PageAdapter(is_https_proto=scheme == "https") if public_only else HTTPAdapter()
            session.mount(f"{scheme}://", _watched(adapter, watch))
        headers = {"Accept-Encoding": "gzip, deflate", **headers}
        try:
            with session.get(url, headers=headers, timeout=seconds, stream=True, allow_redirects=False) as response:
                head = Answer(response.status_code, response.headers, b"")
                return Answer(head.status, head.headers, _body(response, most_bytes)) if wants_body(head) else head
        except requests.RequestException:
            raise
        except (HTTPError, OSError, ValueError) as error:  # such as a host name that cannot be encoded
            raise requests.ConnectionError from error


class _Session(requests.Session):
    def get_redirect_target(self, resp: requests.Response) -> None:
        """Otherwise requests reads a redirect's body, however large, even when it is not to follow it."""


class _PageAdapter(IPFilterAdapter):
    """Shares one set of trusted certificates: reading them again for every page costs more than the page."""

    def build_connection_pool_key_attributes(self, *args: Any, **kwargs: Any) -> Any:
        host, options = super().build_connection_pool_key_attributes(*args, **kwargs)
        if host["scheme"] == "https":
            options["ssl_context"] = _trusting(os.environ.get("REQUESTS_CA_BUNDLE") or DEFAULT_CA_BUNDLE_PATH)
        return host, options

    def cert_verify(self, *args: Any, **kwargs: Any) -> None:
        """It would load requests' own certificates into the context. The context verifies without it."""


@cache
def _trusting(bundle: str) -> ssl.SSLContext:
    is_folder = os.path.isdir(bundle)
    return ssl.create_default_context(cafile=None if is_folder else bundle, capath=bundle if is_folder else None)


def _body(response: requests.Response, most_bytes: int) -> bytes:
    body = bytearray()
    for chunk in response.iter_content(_CHUNK_BYTES):  # counted after unpacking
        body += chunk
        if len(body) > most_bytes:
            raise TooLarge
    return bytes(body)


@contextmanager
def _deadline(seconds: float) -> Iterator[Callable[[socket.socket], None]]:
    """Cuts the sockets that it is shown when time is up. A timeout only limits the wait for the next byte."""
    expired, sockets = threading.Event(), list[socket.socket]()

    def cut() -> None:
        expired.set()
        for connection in sockets:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def watch(connection: socket.socket) -> None:
        sockets.append(cleanup.enter_context(connection.dup()))  # TLS takes the original over
        if expired.is_set():
            cut()

    timer = threading.Timer(seconds, cut)
    with ExitStack() as cleanup:
        timer.start()
        try:
            yield watch
        except requests.RequestException:
            if not expired.is_set():
                raise
        finally:
            timer.cancel()
            timer.join()
    if expired.is_set():
        raise requests.Timeout


def _watched(adapter: Any, watch: Callable[[socket.socket], None]) -> Any:
    """Has an adapter show `watch` each socket that it opens."""
    open_pool = adapter.get_connection_with_tls_context

    def watched_pool(*args: Any, **kwargs: Any) -> Any:
        pool = open_pool(*args, **kwargs)

        class Connection(pool.ConnectionCls):  # type: ignore[name-defined]
            def _new_conn(self) -> socket.socket:
                watch(connection := super()._new_conn())
                return connection

        pool.ConnectionCls = Connection
        return pool

    adapter.get_connection_with_tls_context = watched_pool
    return adapter
