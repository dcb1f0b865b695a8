from django.urls import reverse

from tests.conftest import PASSWORD
from topictree_site.browse.accounts import views
from topictree_site.library.models import User
from topictree_site.workflows.people import admin_to_invite, invitation_path

NEW = {"new_password1": "a long new phrase", "new_password2": "a long new phrase"}


def sign_in(client, username, password):
    return client.post(reverse("login"), {"username": username, "password": password}).status_code


def test_five_wrong_passwords_lock_that_person_out_and_nobody_else(client, reader, editor):
    assert [sign_in(client, "reader", "wrong") for _ in range(5)] == [200] * 4 + [429]
    assert sign_in(client, "reader", PASSWORD) == 429
    assert sign_in(client, "editor", PASSWORD) == 302


def test_a_link_ends_a_lockout(client, reader):
    for _ in range(5):
        sign_in(client, "reader", "wrong")
    client.post(client.get(invitation_path(reader)).url, NEW)
    client.logout()
    assert sign_in(client, "reader", NEW["new_password1"]) == 302


def test_the_first_admin_has_no_password_and_a_link_that_works_once(db, client):
    admin = admin_to_invite()
    assert admin.is_admin and not admin.has_usable_password()
    link = invitation_path(admin)
    client.post(client.get(link).url, NEW)
    assert client.get(reverse("people")).status_code == 200
    assert admin_to_invite() is None and User.objects.count() == 1
    client.logout()
    assert "no longer works" in client.get(link, follow=True).text


def test_a_blocked_persons_link_does_not_work(client, reader):
    link = invitation_path(reader)
    User.objects.update(is_active=False)
    assert "no longer works" in client.get(link, follow=True).text


def test_pages_allow_only_their_own_scripts_and_styles(db, client):
    policy = client.get(reverse("login")).headers["Content-Security-Policy"]
    assert "default-src 'self'" in policy and "unsafe" not in policy


def test_guessing_at_many_names_stops_that_address_and_no_other(client, reader, monkeypatch):
    monkeypatch.setattr(views, "FAILURES_AN_ADDRESS", 6)
    assert [sign_in(client, f"name{number}", "Winter2024") for number in range(7)] == [200] * 6 + [429]
    client.defaults["REMOTE_ADDR"] = "192.0.2.7"
    assert sign_in(client, "reader", PASSWORD) == 302


def test_no_proxy_may_keep_a_page(client_of, reader):
    assert "private" in client_of(reader).get(reverse("password_change")).headers["Cache-Control"]
