import ipaddress
import socket

import pytest
from requests_hardened import ip_filter

from tests.websearch.servers import KEY, Server, articles, mercury, searxng
from topictree_site.websearch.models import Service


@pytest.fixture
def serve(monkeypatch):
    """Starts a server. The address guard takes a `public` one for a site on the internet."""
    servers, public_ports = [], set()
    guard, resolve = ip_filter.get_ip_address, socket.getaddrinfo

    def only_loopback(host, *arguments, **options):
        if host.endswith(".test"):
            host = "127.0.0.1"
        found = resolve(host, *arguments, **options)
        assert all(ipaddress.ip_address(entry[4][0]).is_loopback for entry in found) or "ffff" in host
        return found

    def start(respond, *, public=False, certificate=None):
        servers.append(server := Server(respond, certificate))
        if public:
            public_ports.add(server.port)
        return server

    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    monkeypatch.setattr(ip_filter, "get_ip_address", lambda host, port, **_: guard(host, port, port in public_ports))
    yield start
    for server in servers:
        server.close()


@pytest.fixture
def service_at(db):
    def make(server, kind="searxng", **fields):
        known = {"name": "Finder", "contact": "it@example.org", "is_on": True, "key": KEY if kind == "brave" else ""}
        return Service.objects.create(kind=kind, address=server.url, **known | fields)

    return make


@pytest.fixture
def site(serve):
    return serve(articles, public=True)


@pytest.fixture
def engine(serve, site):
    return serve(searxng(mercury(site.url)))


@pytest.fixture
def service(service_at, engine):
    return service_at(engine)
