"""Whose account a sign-in at the provider leads to, and what it may then do."""

from datetime import timedelta

import pytest
from django.contrib.auth.models import Group
from django.core.management import CommandError, call_command
from django.utils import timezone

from topictree_site.api.tokens import make_token
from topictree_site.library.errors import Refused
from topictree_site.library.models import Change, Role, User
from topictree_site.workflows.identities import TOKENS_LAST, person_for, read_claims
from topictree_site.workflows.people import invitation_path

ISSUER = "https://id.example.org"


@pytest.fixture
def sign_in(db, settings):
    settings.OIDC_GROUPS = "Staff; cn=money,ou=groups = Finance; auditors=Finance"
    settings.OIDC_EDITORS, settings.OIDC_ADMINS = "writers", "it"

    def person(sub="1", groups=("Staff",), iss=ISSUER, **claims):
        return person_for(read_claims({"iss": iss, "sub": sub, "groups": list(groups)}, claims))

    return person


def groups_of(person):
    return sorted(map(str, person.groups.all()))


def test_groups_and_roles_follow_the_provider_both_ways(sign_in, board):
    person = sign_in(groups=["Staff", "cn=money,ou=groups", "it", "Board"])
    assert (groups_of(person), person.role) == (["Finance", "Staff"], Role.ADMIN)  # Board is not mapped
    person.groups.add(board)
    person = sign_in(groups=["auditors", "writers"])
    assert (groups_of(person), person.role) == (["Board", "Finance"], Role.EDITOR)
    person = sign_in(groups=[])
    assert (groups_of(person), person.role, User.objects.count()) == (["Board"], Role.READER, 1)
    sign_in(groups=[])
    changes = Change.objects.filter(action="The sign-in provider changed a person").order_by("pk")
    assert [each.detail for each in changes] == ["Admin, Finance, Staff", "Editor, Board, Finance", "Reader, Board"]


def test_a_group_that_was_renamed_here_is_still_taken_away(sign_in):
    sign_in()
    Group.objects.filter(name="Staff").update(name="Everybody")
    assert groups_of(sign_in(groups=[])) == []


def test_a_stranger_and_a_blocked_person_stay_out(sign_in):
    with pytest.raises(Refused, match="none of the groups"):
        sign_in(groups=["staff", "Finance"])
    assert not User.objects.exists()
    sign_in()
    User.objects.update(is_active=False)
    with pytest.raises(Refused, match="blocked"):
        sign_in()


@pytest.mark.parametrize(
    "claims",
    [
        {"preferred_username": "Editor"},
        {"preferred_username": "ｅｄｉｔｏｒ"},
        {"email": "kim@example.org"},
        {"email": "kim@example.org", "email_verified": "false"},
        {"email": "\u212aim@example.org", "email_verified": True},  # the kelvin sign
        {"email": "", "email_verified": True},
        {"email": "root@example.org", "email_verified": True},
    ],
)
def test_nobody_takes_over_a_local_account(sign_in, admin, editor, reader, claims):
    User.objects.filter(pk=editor.pk).update(email="kim@example.org")
    User.objects.filter(pk=admin.pk).update(email="root@example.org")
    person = sign_in(**claims)
    assert person not in (admin, editor, reader) and person.role == Role.READER
    assert User.objects.filter(username__iexact=person.username).count() == 1


def test_a_verified_address_connects_a_local_account_once_and_ends_its_password(sign_in, editor):
    User.objects.update(email="Kim@example.org")
    address = {"email": "kim@example.org", "email_verified": True}
    assert sign_in(**address) == editor and not User.objects.get().has_usable_password()
    assert sign_in(sub="2", **address) != editor  # who got the address after them
    assert sign_in(iss="https://other.example.org") != editor


def test_an_address_is_verified_only_by_the_answer_that_names_it():
    token = {"iss": ISSUER, "sub": "1", "email": "own@example.org", "email_verified": True}
    assert not read_claims(token, {"email": "other@example.org"}).is_email_verified
    for id_token, userinfo in ((token, {"sub": "2"}), ({}, {"sub": "1"})):
        with pytest.raises(Refused):
            read_claims(id_token, userinfo)


@pytest.mark.parametrize(
    ("claim", "said"),
    [
        ("groups", {"groups": "a"}),
        ("realm_access.roles", {"realm_access": {"roles": ["a", 7]}}),
        ("https://example.org/groups", {"https://example.org/groups": ["a"]}),
    ],
)
def test_groups_are_found_as_providers_give_them(settings, claim, said):
    settings.OIDC_GROUPS_CLAIM = claim
    assert read_claims({"iss": ISSUER, "sub": "1"}, said).groups == {"a"}


def test_neither_a_password_nor_a_token_outlasts_removal_at_the_provider(sign_in, client, settings):
    client.get("/sign-in/")  # loads the routes while there is no provider
    settings.OIDC_ISSUER = ISSUER
    person = sign_in(preferred_username="kim")
    assert "no longer works" in client.get(invitation_path(person), follow=True).text
    with pytest.raises(CommandError, match="gets no password"):
        call_command("invite", "kim")
    headers = {"authorization": f"Bearer {make_token(person, 'Script')}"}
    for age, status in ((timedelta(days=1), 200), (TOKENS_LAST, 401)):
        User.objects.update(last_login=timezone.now() - age)
        assert client.get("/api/v1/me", headers=headers).status_code == status
