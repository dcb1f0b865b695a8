import gzip
import threading
import time

import pytest

from topictree_site.websearch import fetching
from topictree_site.websearch.fetching import fetch_pages
from topictree_site.websearch.models import Outcome
from topictree_site.websearch.page_text import read_page
from topictree_site.websearch.transport import web_host

PAGE = 200, "<p>A bird of New Zealand.</p>"


def fetch(*urls):
    arrived = {n: page for batch in fetch_pages(dict(enumerate(urls)), "Topictree/1.0") for n, page in batch.items()}
    return [arrived[number].outcome for number in range(len(urls))]


def pages(respond=lambda asked: PAGE, robots=(404, "")):
    return lambda asked: robots if asked.path == "/robots.txt" else respond(asked)


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "intranet.test", "2130706433", "[::ffff:127.0.0.1]"])
def test_a_local_address_is_never_asked_however_it_is_spelled(serve, host):
    local = serve(pages())
    assert fetch(f"http://{host}:{local.port}/") == [Outcome.PRIVATE]
    assert local.requests == []


@pytest.mark.parametrize("path", ["/page", "/robots.txt"])
def test_a_redirect_cannot_lead_to_a_local_address(serve, path):
    local = serve(pages())
    redirect = 302, "", {"Location": f"http://intranet.test:{local.port}/secret"}
    site = serve(lambda asked: redirect if asked.path == path else (404, ""), public=True)
    assert fetch(f"{site.url}/page") == [Outcome.PRIVATE]
    assert local.requests == []


def test_a_proxy_from_the_environment_is_not_a_way_round_the_guard(serve, monkeypatch):
    proxy, site = serve(pages()), serve(pages(), public=True)
    monkeypatch.setenv("http_proxy", proxy.url)
    monkeypatch.setenv("no_proxy", "")
    assert fetch(f"{site.url}/page") == [Outcome.READ]
    assert proxy.requests == []


def test_redirects_are_followed_up_to_a_limit(serve):
    def hop(asked):
        left = int(asked.path[1:])
        return (301, "", {"Location": f"/{left - 1}"}) if left else PAGE

    site = serve(pages(hop), public=True)
    assert fetch(f"{site.url}/5", f"{site.url}/6") == [Outcome.READ, Outcome.REDIRECTS]


def test_robots_txt_is_read_once_and_holds_after_a_redirect(serve):
    rules = 200, "\ufeffUser-agent: Topictree\nDisallow: /closed\n\nUser-agent: *\nDisallow: /open"
    moved = 302, "", {"Location": "/closed/b"}
    site = serve(pages(lambda asked: moved if asked.path == "/moved" else PAGE, rules), public=True)
    outcomes = fetch(*(site.url + path for path in ("/open", "/closed/a", "/moved")))
    assert outcomes == [Outcome.READ, Outcome.ROBOTS, Outcome.ROBOTS]
    assert sorted(site.paths) == ["/moved", "/open", "/robots.txt"]


def test_nothing_is_read_while_robots_txt_fails(serve):
    site = serve(pages(robots=(503, "")), public=True)
    assert fetch(f"{site.url}/page") == [Outcome.REFUSED]
    assert site.paths == ["/robots.txt"]


def test_a_long_crawl_delay_allows_one_page(serve):
    site = serve(pages(robots=(200, "User-agent: *\nCrawl-delay: 600")), public=True)
    assert sorted(fetch(f"{site.url}/a", f"{site.url}/b")) == [Outcome.READ, Outcome.SLOW]


def test_hosts_are_asked_at_once_but_each_only_twice_at_a_time(serve):
    together, lock, open_now, most = threading.Barrier(4), threading.Lock(), [], []

    def respond(asked):
        with lock:
            open_now.append(asked.headers["Host"])
            most.append(open_now.count(asked.headers["Host"]))
        together.wait(5)
        time.sleep(0.05)
        with lock:
            open_now.remove(asked.headers["Host"])
        return PAGE

    site = serve(pages(respond), public=True)
    assert set(fetch(*(f"http://{host}.test:{site.port}/{n}" for host in "ab" for n in range(6)))) == {Outcome.READ}
    assert max(most) == 2


@pytest.mark.parametrize("start", [b"HTTP/1.0 200 OK\r\nX-Slow: ", b"HTTP/1.0 200 OK\r\n\r\n<p>"], ids=["head", "body"])
def test_a_page_that_trickles_is_cut_off(serve, monkeypatch, start):
    def trickle(stream):
        stream.write(start)
        for _ in range(400):
            stream.write(b"x")
            time.sleep(0.05)
        finished.append(True)

    finished = []
    monkeypatch.setattr(fetching, "PAGE_SECONDS", 0.5)
    site = serve(pages(lambda asked: trickle), public=True)
    assert fetch(f"{site.url}/page") == [Outcome.SLOW]
    assert "/page" in site.paths and not finished


def test_all_fetching_ends_at_its_deadline(serve, monkeypatch):
    monkeypatch.setattr(fetching, "ALL_SECONDS", 0.4)
    site = serve(pages(lambda asked: time.sleep(1) or PAGE), public=True)
    assert set(fetch(*(f"{site.url}/{n}" for n in range(30)))) == {Outcome.SLOW}
    assert len(site.requests) <= 3


BAD_PAGES = {
    "large": ((200, "x" * 3_100_000), Outcome.LARGE),
    "large once unpacked": ((200, gzip.compress(b"x" * 20_000_000), {"Content-Encoding": "gzip"}), Outcome.LARGE),
    "badly packed": ((200, "plain", {"Content-Encoding": "gzip"}), Outcome.UNREACHABLE),
    "missing": ((404, "<p>Not found</p>"), Outcome.REFUSED),
    "a picture": ((200, "GIF89a", {"Content-Type": "image/gif"}), Outcome.NO_TEXT),
    "empty": ((200, "<!-- -->"), Outcome.NO_TEXT),
    "redirect to another scheme": ((302, "", {"Location": "gopher://site.test/"}), Outcome.NOT_WEB),
    "redirect to nonsense": ((302, "", {"Location": "http://[oops"}), Outcome.NOT_WEB),
    "not HTTP": (lambda stream: stream.write(b"hello\r\n"), Outcome.UNREACHABLE),
}


@pytest.mark.parametrize("name", BAD_PAGES)
def test_a_bad_page_costs_only_itself(serve, name):
    reply, outcome = BAD_PAGES[name]
    site = serve(pages(lambda asked: reply if asked.path == "/bad" else PAGE), public=True)
    assert fetch(f"{site.url}/bad", f"{site.url}/good") == [outcome, Outcome.READ]


@pytest.mark.parametrize(
    "url",
    [
        "javascript:alert(1)",
        "javascript://a.test/%0aalert(1)",
        "data:text/html,x",
        "//a.test",
        "http://",
        "",
        "http://user@a.test/",
        "http://a.test\\@b.test",
        "http://a.test:99999",
        "http://[x",
        "ht\ntp://a.test",
    ],
)
def test_only_plain_http_addresses_have_a_host(url):
    assert web_host(url) == ""


def test_a_page_is_read_without_its_furniture():
    markup = """<meta charset="windows-1252"><title>T</title><meta name="Keywords" content="kiwi, oiseaux">
        <meta name="description" content="Un oiseau"><body><nav>Menu</nav><script>track()</script>
        <h1>Le <b>k</b>iwi</h1><p>Il préfère la forêt, où il est protégé.</p>fin<footer>Cookies</footer>"""
    page = read_page(markup.encode("cp1252"), is_html=True)
    assert page.text == "Le kiwi\nIl préfère la forêt, où il est protégé.\nfin"
    assert (page.description, list(page.keywords)) == ("Un oiseau", ["kiwi", "oiseaux"])


@pytest.mark.parametrize(
    "rest",
    [b"<b>" * 100_000 + b"</i>" * 100_000, b"<a " + b" ".join(b"a%d=1" % n for n in range(100_000)) + b">"],
    ids=["deep", "wide"],
)
def test_absurd_markup_is_read(rest):
    assert read_page(b"<p>Start</p>" + rest, is_html=True).text == "Start"


def test_letters_survive_in_a_page_that_is_read_in_pieces():
    assert read_page(f"<p>{'报销é' * 10_000}</p>".encode(), is_html=True).text == "报销é" * 10_000
