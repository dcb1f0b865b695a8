import pytest
from django.contrib.auth.models import Group
from django.core.management import call_command
from django.urls import reverse

from tests.sample import can_read, folder_at
from topictree_site.library.models import User


@pytest.mark.parametrize("change", [{"role": "editor", "is_active": "on"}, {"role": "admin"}])
def test_the_last_admin_cannot_step_down(admin, client_of, change):
    response = client_of(admin).post(reverse("person", args=[admin.pk]), {"username": "admin"} | change)
    assert "only admin" in response.text
    assert User.objects.get().is_admin and User.objects.get().is_active


def test_the_last_admin_cannot_be_deleted(admin, client_of):
    client_of(admin).post(reverse("person_deletion", args=[admin.pk]))
    assert User.objects.exists()


def test_names_that_differ_only_in_case_are_taken(admin, staff, collection, client_of):
    client = client_of(admin)
    assert "is taken" in client.post(reverse("new_person"), {"username": "ADMIN", "role": "reader"}).text
    assert "already a group" in client.post(reverse("groups"), {"name": " staff "}).text
    assert "already a collection" in client.post(reverse("collections"), {"name": "HANDBOOK"}).text


def test_an_unknown_name_changes_no_membership(admin, outsider, board, client_of):
    url = reverse("group_members", args=[board.pk])
    assert "nobody" in client_of(admin).post(url, {"add": "outsider, ghost"}, follow=True).text
    assert not board.user_set.exists()
    client_of(admin).post(url, {"add": "Outsider; admin"})
    assert board.user_set.count() == 2


def test_ticking_a_group_without_restricting_is_questioned(sample_drive, admin, board, client_of):
    url = reverse("folder_access", args=[folder_at("IT").pk])
    assert "You ticked a group" in client_of(admin).post(url, {"readers": "inherited", "groups": board.pk}).text


def test_unticking_every_group_closes_a_collection(collection, admin, reader, client_of):
    client_of(admin).post(reverse("collection_access", args=[collection.pk]), {"name": "Manual"})
    collection.refresh_from_db()
    assert collection.name == "Manual" and not can_read(reader, collection)


def test_invite_makes_a_person_and_prints_their_link(db, capsys, client):
    call_command("invite", "kim", "--role", "editor", "--group", "Staff")
    kim = User.objects.get()
    assert (kim.role, list(kim.groups.all())) == ("editor", [Group.objects.get(name="Staff")])
    link = capsys.readouterr().out.strip().removeprefix("http://127.0.0.1:8000")
    assert "Choose a password" in client.get(link, follow=True).text
