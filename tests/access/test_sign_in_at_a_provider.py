"""The site as a process of its own, and a real provider on loopback."""

import re
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import pytest
import requests
from oidc_provider_mock import run_server_in_thread

from tests.keeping.conftest import LATEST, Site, unpack
from topictree_site.workflows.identities import SESSION_LASTS


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with run_server_in_thread() as provider:
        issuer = f"http://localhost:{provider.server_port}"
        named = {"ISSUER": issuer, "CLIENT_ID": "topictree", "CLIENT_SECRET": "$hush", "NAME": "Example ID"}
        named |= {"GROUPS": "everybody=Staff; directors=Board"}
        environment = {f"TOPICTREE_OIDC_{name}": value for name, value in named.items()}
        site = Site(unpack(LATEST, tmp_path_factory.mktemp("data")), TOPICTREE_WORKERS="0", no_proxy="*", **environment)
        with site.start("serve", "--port", 0, stderr=None) as server:
            try:
                url = re.search(r"http://[\d.:]+", server.stdout.readline())[0]
                yield SimpleNamespace(url=url, issuer=issuer, database=site.database)
            finally:
                server.terminate()


@pytest.fixture
def visitor():
    with requests.Session() as session:
        session.trust_env = False
        yield session


def way_back(visitor, running, form, then="/"):
    """Where the provider sends them once they have filled in its form."""
    there = visitor.get(f"{running.url}/sign-in/oidc/", params={"next": then}, allow_redirects=False).headers[
        "Location"
    ]
    assert there.startswith(running.issuer) and parse_qs(urlsplit(there).query)["code_challenge_method"] == ["S256"]
    return visitor.post(there, form, allow_redirects=False).headers["Location"]


def test_a_browser_signs_in_and_loses_what_the_provider_takes_away(running, new_context, visitor):
    page, faults = new_context().new_page(), []
    page.route(re.compile(r"^https:"), lambda route: route.abort())  # the provider's page names a style sheet
    page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
    wanted = f"{running.url}/c/1/search/?q=quillfeather"
    for groups, sees_the_secret in ((["everybody", "directors"], True), (["everybody"], False)):
        claims = {"preferred_username": "director", "name": "A New Director", "groups": groups}
        visitor.put(f"{running.issuer}/users/17", json=claims).raise_for_status()
        page.context.clear_cookies()
        page.goto(wanted)
        page.get_by_role("link", name="Sign in with Example ID").click()
        page.get_by_placeholder("sub").fill("17")
        page.get_by_role("button", name="Authorize").click()
        page.wait_for_url(wanted)
        assert ("Heronwatch" in page.locator("main").inner_text()) == sees_the_secret
    assert faults == []
    with closing(sqlite3.connect(running.database)) as database:
        asked = "SELECT username FROM library_user JOIN library_identity ON user_id = id WHERE subject = '17'"
        assert database.execute(asked).fetchall() == [("director-2",)]
        assert database.execute("SELECT * FROM socialaccount_socialaccount").fetchall() == []


def test_the_way_back_works_once_in_the_browser_that_began_and_stays_on_the_site(running, visitor):
    visitor.put(f"{running.issuer}/users/18", json={"groups": ["everybody"]})
    back = way_back(visitor, running, {"sub": "18"}, then="//elsewhere.invalid/")
    with requests.Session() as other:
        other.trust_env = False
        assert "begun in another browser" in other.get(back).text
    answer = visitor.get(back, allow_redirects=False)
    assert answer.headers["Location"] == "/"
    expires = next(cookie.expires for cookie in visitor.cookies if cookie.name == "sessionid")
    assert datetime.fromtimestamp(expires - 5, UTC) <= datetime.now(UTC) + SESSION_LASTS
    assert visitor.get(back).status_code == 400


def test_each_failure_has_its_own_message(running, visitor):
    wrong_code = re.sub(r"code=[^&]+", "code=wrong", way_back(visitor, running, {"sub": "19"}))
    for back, status, message in [
        (wrong_code, 502, "provider cannot be used right now"),
        (way_back(visitor, running, {"action": "deny"}), 403, "was cancelled"),
        (way_back(visitor, running, {"sub": "19"}), 403, "none of the groups"),
    ]:
        answer = visitor.get(back)
        assert (answer.status_code, message in answer.text) == (status, True), answer.text
    assert "/sign-in/" in visitor.get(f"{running.url}/c/1/").url
