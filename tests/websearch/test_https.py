import time
from datetime import datetime

import pytest
import trustme

from tests.websearch.servers import brave, mercury
from tests.websearch.test_fetching import fetch, pages
from topictree_site.websearch import fetching
from topictree_site.websearch.models import Outcome
from topictree_site.websearch.services import ask
from topictree_site.websearch.services.base import ServiceError


@pytest.fixture
def authority(tmp_path, monkeypatch):
    """One that this server trusts."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "trusted.pem")
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "trusted.pem"))
    return authority


@pytest.fixture(params=["unknown authority", "other name", "only the address", "expired"])
def bad_certificate(request, authority):
    return {
        "unknown authority": lambda: trustme.CA().issue_cert("site.test"),
        "other name": lambda: authority.issue_cert("other.test"),
        "only the address": lambda: authority.issue_cert("127.0.0.1"),
        "expired": lambda: authority.issue_cert("site.test", not_after=datetime(2020, 1, 1)),
    }[request.param]()


def test_a_page_is_read_from_the_checked_address_under_its_own_name(serve, authority):
    site = serve(pages(), public=True, certificate=authority.issue_cert("site.test"))
    plain = serve(pages(lambda asked: (301, "", {"Location": f"{site.url}/moved"})), public=True)
    assert fetch(f"{site.url}/a", f"{plain.url}/b") == [Outcome.READ] * 2
    assert sorted(site.paths) == ["/a", "/moved", "/robots.txt"]
    assert set(site.names) == {"site.test"}
    assert {asked.headers["Host"] for asked in site.requests} == {f"site.test:{site.port}"}


def test_a_site_with_a_bad_certificate_is_not_read(serve, bad_certificate):
    site = serve(pages(), public=True, certificate=bad_certificate)
    assert fetch(f"{site.url}/a") == [Outcome.INSECURE]
    assert site.requests == []


def test_a_good_certificate_does_not_open_a_private_address(serve, authority):
    local = serve(pages(), certificate=authority.issue_cert("site.test"))
    assert fetch(f"{local.url}/a") == [Outcome.PRIVATE]
    assert local.names == []


def test_a_page_that_trickles_is_cut_off(serve, authority, monkeypatch):
    def trickle(stream):
        stream.write(b"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n")
        for _ in range(100):
            stream.write(b"word ")
            time.sleep(0.05)

    monkeypatch.setattr(fetching, "PAGE_SECONDS", 1)
    site = serve(pages(lambda asked: trickle), public=True, certificate=authority.issue_cert("site.test"))
    assert fetch(f"{site.url}/a") == [Outcome.SLOW]
    assert "/a" in site.paths


def test_a_service_is_asked_over_https(serve, service_at, authority):
    server = serve(brave(mercury("https://site.test")), certificate=authority.issue_cert("site.test"))
    assert len(ask(service_at(server, "brave"), "mercury", 30)[0]) == 30


def test_no_key_goes_to_a_service_with_a_bad_certificate(serve, service_at, bad_certificate):
    server = serve(brave([]), certificate=bad_certificate)
    with pytest.raises(ServiceError, match="No secure connection"):
        ask(service_at(server, "brave"), "mercury", 20)
    assert server.requests == []
