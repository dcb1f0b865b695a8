import time

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.websearch.servers import KEY, brave, mediawiki, mercury, searxng
from topictree_site.websearch.services import ask, base
from topictree_site.websearch.services.base import ServiceError

HITS = mercury("https://example.org", each=80)
SERVERS = {"searxng": searxng, "mediawiki": mediawiki, "brave": brave}


@pytest.fixture
def waits(monkeypatch):
    waited = []
    monkeypatch.setattr(base.time, "sleep", waited.append)
    return waited


def in_turn(*replies, then=None):
    left = list(replies)
    return lambda asked: left.pop(0) if left else then(asked)


def failure(service, query="mercury"):
    with pytest.raises(ServiceError) as error:
        ask(service, query, 50)
    return str(error.value)


@pytest.mark.parametrize("kind", SERVERS)
@pytest.mark.parametrize(("there", "wanted"), [(240, 200), (240, 50), (33, 100), (1, 20), (0, 20)])
def test_results_come_in_order_once_each(serve, service_at, kind, there, wanted):
    server = serve(SERVERS[kind](HITS[:there]))
    found, warnings = ask(service_at(server, kind), "mercury", wanted)
    assert (found, warnings) == (HITS[: min(there, wanted)], [])
    assert len(server.requests) <= len(found) // 10 + 2


def test_a_wiki_that_sends_extracts_in_instalments_is_merged_by_page(serve, service_at):
    assert ask(service_at(serve(mediawiki(HITS, extracts=7)), "mediawiki"), "mercury", 50)[0] == HITS[:50]


def test_a_service_that_is_off_is_not_asked(serve, service_at):
    server = serve(searxng(HITS))
    assert "turned off" in failure(service_at(server, is_on=False))
    assert server.requests == []


def brave_error(status, code):
    return status, {"type": "ErrorResponse", "error": {"status": status, "code": code, "detail": f"Bad {KEY}"}}


QUOTA = {"X-RateLimit-Limit": "1, 2000", "X-RateLimit-Remaining": "0, 0", "X-RateLimit-Reset": "1, 90000"}
FAILURES = [
    ("searxng", (200, {"results": [], "unresponsive_engines": [["bing", "timeout"]]}), "are down: bing (timeout)"),
    ("searxng", (403, "<h1>Forbidden</h1>"), "JSON is not enabled"),
    ("searxng", (429, "Too Many Requests"), "rate limiting"),
    ("searxng", (302, "", {"Location": "/"}), "bot detection"),
    ("searxng", (400, {"error": "Invalid pageno"}), "rejected the search: Invalid pageno"),
    ("searxng", (500, {"error": "search error"}), "fault of its own (HTTP 500)"),
    ("searxng", (200, "<html>Sign in</html>"), "not a list of results"),
    ("searxng", (404, ""), "no search service at the address"),
    ("searxng", (200, " " * 6_000_000), "too large"),
    ("mediawiki", (403, "Set a user agent"), "contact address"),
    ("mediawiki", (200, {"error": {"code": "maxlag"}}, {"Retry-After": "5"}), "lagging. Try again in 5 seconds"),
    ("mediawiki", (429, "", {"Retry-After": "120"}), "Try again in 120 seconds"),
    ("mediawiki", (200, {"error": {"code": "cirrussearch-query-too-long"}}), "too long"),
    ("mediawiki", (200, {"error": {"code": "cirrussearch-too-busy-error"}}), "too busy"),
    ("mediawiki", (200, {"error": {"code": "odd", "info": "Something odd"}}), "Something odd"),
    ("mediawiki", (200, {"hello": 1}), "not a list of results"),
    ("brave", brave_error(401, "UNAUTHORIZED"), "does not accept the API key"),
    ("brave", brave_error(422, "SUBSCRIPTION_TOKEN_INVALID"), "does not accept the API key"),
    ("brave", brave_error(403, "FORBIDDEN"), "plan"),
    ("brave", brave_error(422, "VALIDATION"), "rejected the search: Bad …"),
    ("brave", brave_error(429, "RATE_LIMITED"), "rate limiting"),
    ("brave", (*brave_error(429, "RATE_LIMITED"), QUOTA), "used up. It starts again in about 25 h"),
]


@pytest.mark.parametrize(("kind", "reply", "words"), FAILURES, ids=[f"{k}: {words}" for k, _, words in FAILURES])
def test_each_failure_names_its_cause(serve, service_at, waits, kind, reply, words):
    message = failure(service_at(serve(lambda asked: reply), kind))
    assert words in message
    assert KEY not in message


def test_a_service_that_is_down_slow_or_insecure_says_so(serve, service_at, monkeypatch):
    monkeypatch.setattr(base, "REQUEST_SECONDS", 0.2)
    server = serve(lambda asked: time.sleep(1) or (200, ""))
    service = service_at(server)
    assert "did not answer in time" in failure(service)
    monkeypatch.setattr(base, "REQUEST_SECONDS", 10)
    service.address = server.url.replace("http:", "https:")
    assert "No secure connection" in failure(service)
    server.close()
    assert "cannot be reached" in failure(service)


def test_failed_engines_leave_partial_results(serve, service_at):
    found, [warning] = ask(service_at(serve(searxng(HITS, [("brave", "Suspended: timeout")]))), "mercury", 20)
    assert len(found) == 20
    assert "partial" in warning and "brave (Suspended: timeout)" in warning


def test_a_failure_on_a_later_page_keeps_the_earlier_ones(serve, service_at):
    good = searxng(HITS)
    server = serve(lambda asked: good(asked) if asked.query["pageno"] == "1" else (429, ""))
    found, [warning] = ask(service_at(server), "mercury", 50)
    assert found == HITS[:12]
    assert "Only the first results" in warning and "rate limiting" in warning


def test_a_short_lag_is_waited_out(serve, service_at, waits):
    server = serve(in_turn((200, {"error": {"code": "maxlag"}}, {"Retry-After": "5"}), then=mediawiki(HITS)))
    assert ask(service_at(server, "mediawiki"), "mercury", 20)[0] == HITS[:20]
    assert waits == [5]


def test_a_long_pause_is_kept_by_later_searches(serve, service_at):
    server = serve(in_turn((429, "", {"Retry-After": "120"}), then=mediawiki(HITS)))
    service = service_at(server, "mediawiki")
    failure(service)
    service.refresh_from_db()
    assert "asked for a pause" in failure(service)
    assert len(server.requests) == 1


@pytest.mark.parametrize("month", [("2000", "850"), ("0", "0")], ids=["with quota", "without quota"])
def test_brave_is_asked_no_faster_than_the_plan_allows(serve, service_at, waits, month):
    headers = QUOTA | {"X-RateLimit-Limit": f"1, {month[0]}", "X-RateLimit-Remaining": f"0, {month[1]}"}
    assert len(ask(service_at(serve(brave(HITS, headers)), "brave"), "mercury", 50)[0]) == 50
    assert waits == [1, 1]


def test_braves_highlights_and_entities_become_text(serve, service_at):
    server = serve(brave([("https://example.org", "Q&amp;A", "A <strong>kiwi</strong>&#x27;s &lt;b&gt;")]))
    assert ask(service_at(server, "brave"), "kiwi", 20)[0] == [("https://example.org", "Q&A", "A kiwi's <b>")]


@pytest.mark.parametrize(("kind", "query", "words"), [("brave", "a " * 51, "50 words"), ("searxng", "!!w kiwi", "!!")])
def test_a_query_that_cannot_work_is_not_sent(serve, service_at, kind, query, words):
    server = serve(SERVERS[kind](HITS))
    assert words in failure(service_at(server, kind), query)
    assert server.requests == []


def test_the_key_does_not_follow_a_redirect(serve, service_at):
    elsewhere = serve(brave(HITS))
    server = serve(lambda asked: (307, "", {"Location": elsewhere.url}))
    assert "has moved" in failure(service_at(server, "brave"))
    assert elsewhere.requests == []


NAMES = "results url title content unresponsive_engines query pages pageid index continue batchcomplete web error code"
JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(["", "a\0b", "\ud800", "x"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(NAMES.split()), inner, max_size=5),
)


@pytest.mark.parametrize("kind", SERVERS)
def test_any_json_gives_storable_results_or_a_message(serve, service_at, kind):
    server = serve(None)
    service = service_at(server, kind)

    @settings(max_examples=25, suppress_health_check=list(HealthCheck))
    @given(JUNK, JUNK)
    def check(field, other):
        row = {"url": field, "fullurl": field, "title": "x\0\ud800", "content": other, "index": other}
        answer = {"results": [row, other], "query": {"pages": [row]}, "web": {"results": [row]}, "batchcomplete": 1}
        for body in (answer | {"unresponsive_engines": other}, {"results": other, "query": other, "web": field}):
            server.respond = lambda asked, body=body: (200, body)
            try:
                texts = [text for found in ask(service, "x", 20)[0] for text in found]
            except ServiceError as error:
                texts = [str(error)]
            assert all(text.isprintable() for text in texts)

    check()
