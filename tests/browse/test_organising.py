import pytest
from django.urls import reverse

from topictree_site.library.models import Document, DocumentText, Dossier
from topictree_site.workflows.restricting import restrict_folder


@pytest.fixture
def post(collection, editor, client_of):
    def send(page, user=editor, **fields):
        return client_of(user).post(reverse(page, args=[collection.pk]), fields, follow=True)

    return send


@pytest.mark.parametrize("page", ["new_folder", "new_dossier", "rename", "dissolve", "move", "discard", "change_bin"])
def test_a_reader_changes_nothing(collection, reader, post, page):
    assert post(page, reader, folder=collection.root.pk, name="Mine").status_code == 403


def test_a_refusal_is_shown_in_the_form(office, folder, post):
    assert "already a folder called" in post("rename", folder=folder("IT").pk, name="people").text


def test_a_folder_cannot_be_moved_into_itself(office, folder, post):
    assert "cannot be moved into itself" in post("move", folder=folder("People").pk, to=folder("Leave").pk).text


def test_a_dossier_holds_its_documents_in_the_manual_tree_until_it_is_dissolved(office, folder, post, rows_of):
    post("new_dossier", folder=folder("IT").pk, name="Audit")
    dossier = Dossier.objects.get()
    moved = post("move", document=office["Firewall rules"].pk, to_dossier=dossier.pk)
    assert rows_of(moved, "manual")[1:6] == ["IT 2", "Audit 1", "Firewall rules*", "Wi-Fi for guests", "People 3"]
    assert rows_of(post("dissolve", dossier=dossier.pk), "manual")[1:4] == [
        "IT 2*",
        "Firewall rules",
        "Wi-Fi for guests",
    ]


@pytest.mark.parametrize(("answer", "is_readable"), [("keep", False), ("widen", True)])
def test_an_admin_is_asked_before_a_move_widens_readers(office, folder, admin, reader, post, answer, is_readable):
    restrict_folder(admin, folder("IT"), [])
    move = {"document": office["Firewall rules"].pk, "to": folder("People").pk}
    assert "Who may read it afterwards?" in post("move", admin, **move).text
    assert folder("IT").documents.count() == 2
    post("move", admin, **move, readers=answer)
    assert folder("IT").documents.count() == 1
    assert Document.objects.visible_to(reader).filter(pk=move["document"]).exists() == is_readable


def test_a_move_never_leads_to_another_site(office, folder, post):
    response = post("move", document=office["Welcome"].pk, to=folder("IT").pk, next="//example.com/")
    assert response.redirect_chain[0][0].startswith("/c/")


def test_the_bin_lists_a_folder_without_what_went_in_with_it(office, collection, folder, editor, client_of, post):
    post("discard", document=office["Sick leave"].pk)
    post("discard", folder=folder("People").pk)
    rows = client_of(editor).get(reverse("bin", args=[collection.pk])).context["rows"]
    assert [row["name"] for row in rows] == ["People", "Sick leave"]
    post("change_bin", action="empty")
    assert Document.objects.count() == 4


def test_editing_one_attribute_leaves_the_others_to_the_import(office, editor, client_of):
    document = office["Sick leave"]
    DocumentText.objects.filter(pk=document.pk).update(attributes={"customer": ["Acme, Inc."], "note": "Draft"})
    fields = {
        "title": "Sick leave",
        "authors": "Paul Meier",
        "tags": "benefits",
        "type": "pdf",
        "modified": "2023-01-10",
    }
    further = {"attribute_customer": "Acme, Inc.", "attribute_note": "Final"}
    client_of(editor).post(reverse("edit_document", args=[document.pk]), fields | further)
    document = Document.objects.get(pk=document.pk)
    assert document.edited == ["attributes.note"]
    assert document.text.attributes == {"customer": ["Acme, Inc."], "note": "Final"}
