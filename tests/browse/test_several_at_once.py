import pytest
from django.urls import reverse

from tests.sample import assert_in_order, can_read
from topictree_site.library.models import Document, Folder
from topictree_site.workflows import binning, editing
from topictree_site.workflows.restricting import restrict_folder


@pytest.fixture
def post(collection, office, editor, client_of):
    def send(name, user=editor, **fields):
        return client_of(user).post(reverse(name, args=[collection.pk]), fields, follow=True)

    return send


def places(*documents):
    return [Document.objects.get(pk=each.pk).folder.name for each in documents]


def test_what_lies_in_a_moved_folder_goes_along_with_it(post, collection, office, folder):
    sick, welcome = office["Sick leave"], office["Welcome"]
    folders = [folder("People").pk, folder("Leave").pk]
    response = post("move", folder=folders, document=[sick.pk, welcome.pk], to=folder("Archive").pk)
    assert "Moved 2 items to “Archive”" in response.text
    assert places(sick, welcome) == ["Leave", "Archive"]
    assert folder("Leave").parent.parent == folder("Archive")
    assert_in_order(collection)


def test_nothing_moves_if_one_of_them_cannot(post, collection, editor, folder):
    editing.create_folder(editor, folder("Archive"), "Leave")
    leave = Folder.objects.get(source_path="People/Leave")
    response = post("move", folder=[folder("IT").pk, leave.pk], to=folder("Archive").pk)
    assert "already a folder called “Leave”" in response.text
    assert folder("IT").parent == collection.root


@pytest.mark.parametrize("action", ["move", "discard"])
def test_one_hidden_document_stops_the_whole_request(post, action, office, folder, admin, board):
    restrict_folder(admin, folder("IT"), [board])
    documents = [office["Welcome"], office["Firewall rules"]]
    assert post(action, document=[each.pk for each in documents], to=folder("Archive").pk).status_code == 404
    assert places(*documents) == ["", "IT"]
    assert Document.objects.live().count() == 7


def test_an_admin_is_asked_once_if_any_of_them_would_get_more_readers(post, office, folder, admin, board, reader):
    restrict_folder(admin, folder("IT"), [board])
    secret = office["Firewall rules"]
    fields = {"document": [office["Welcome"].pk, secret.pk], "to": folder("Archive").pk}
    question = post("move", admin, **fields).text
    assert "all of these 2 items" in question and question.count('type="hidden" name="document"') == 2
    assert "stays restricted" in post("move", admin, readers="keep", **fields).text
    assert places(secret) == ["Archive"] and not can_read(reader, secret)


@pytest.mark.parametrize(("action", "left"), [("restore", 7), ("erase", 3)])
def test_the_bin_takes_a_folder_together_with_things_binned_from_it(post, action, left, office, folder, editor):
    fields = {"document": [office["Sick leave"].pk, office["Welcome"].pk]}
    fields["folder"] = [folder("People").pk, folder("Leave").pk]
    assert "2 items are in the bin" in post("discard", document=fields["document"]).text
    for name in ("Leave", "People"):
        binning.bin_folder(editor, folder(name))
    post("change_bin", action=action, **fields)
    assert Document.objects.count() == Document.objects.live().count() == left


def test_the_bin_says_so_when_nothing_is_ticked(post):
    assert "Tick at least one item" in post("change_bin", action="erase").text
