import re

from django.utils import timezone
from playwright.sync_api import expect

from topictree_site.api.models import Token
from topictree_site.api.tokens import make_token
from topictree_site.library.models import Change

PAGE = "/account/tokens/"


def me(client, secret):
    return client.get("/api/v1/me", headers={"Authorization": f"Bearer {secret}"})


def test_a_token_is_shown_once_and_stored_nowhere(client, client_of, reader):
    browser = client_of(reader)
    made = browser.post(PAGE, {"name": "Scanner", "days": 30})
    secret = re.search(r"topictree_[0-9a-f]{48}", made.text).group()
    assert "no-store" in made["Cache-Control"]
    assert me(client, secret).json()["username"] == "reader"
    assert Token.objects.get().used_at
    stored = [*Token.objects.values(), *Change.objects.values(), dict(browser.session), browser.cookies]
    assert secret[10:-4] not in str(stored) + browser.get(PAGE).text
    assert "already have a token" in browser.post(PAGE, {"name": "Scanner", "days": 30}).text


def test_people_see_and_revoke_their_own_and_admins_all(client, client_of, reader, editor, admin):
    secret = make_token(reader, "Nightly")
    revoke = f"{PAGE}{Token.objects.get().pk}/revoke/"
    assert "Nightly" not in client_of(editor).get(PAGE).text
    assert client_of(editor).post(revoke).status_code == 404
    assert "Nightly" in client_of(admin).get(PAGE).text
    client_of(admin).post(revoke)
    assert me(client, secret).status_code == 401
    assert list(Change.objects.order_by("pk").values_list("username", "action", "subject")) == [
        ("reader", "Made an API token", "Nightly"),
        ("admin", "Revoked an API token", "Nightly"),
    ]


def test_a_refusal_says_what_is_wrong_with_the_token(client, reader):
    secret = make_token(reader, "Nightly", days=1)
    assert "not known" in me(client, secret + "é").json()["detail"]
    reader.is_active = False
    reader.save()
    assert "blocked" in me(client, secret).json()["detail"]
    Token.objects.update(expires_at=timezone.now())
    assert "expired" in me(client, secret).json()["detail"]


def test_a_session_does_not_open_the_api(client_of, admin):
    response = client_of(admin).get("/api/v1/collections")
    assert (response.status_code, response["WWW-Authenticate"]) == (401, "Bearer")


def test_making_trying_and_revoking_a_token_in_a_browser(page_of, reader, live_server):
    page, asked = page_of(reader), []
    page.on("request", lambda request: asked.append(request.url))
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(PAGE)
    page.get_by_label("Name").fill("Scanner")
    page.get_by_role("button", name="Make token").click()
    secret = page.locator("#secret").inner_text()

    page.get_by_role("link", name="API reference").click()
    page.locator("button.authorize").click()
    page.locator(".modal-ux input").fill(secret)
    page.keyboard.press("Enter")
    page.locator(".btn-done").click()
    page.get_by_text("Check the token").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"username": "reader"')

    page.goto(PAGE)
    assert secret not in page.content()
    page.get_by_role("button", name="Revoke Scanner").click()
    expect(page.get_by_text("No tokens yet")).to_be_visible()
    assert page.request.get("/api/v1/me", headers={"Authorization": f"Bearer {secret}"}).status == 401
    assert [url for url in asked if not url.startswith((live_server.url, "data:", "blob:"))] == []
