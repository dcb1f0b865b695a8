import pytest
from django.urls import reverse
from lxml.html import fromstring

from topictree_site.library.models import Document, DocumentText
from topictree_site.workflows.editing import edit_document

FURTHER = {"summary": "one\ntwo\n", "room": "B1"}


@pytest.fixture
def document(office):
    DocumentText.objects.filter(pk=office["Sick leave"].pk).update(attributes=FURTHER)
    return office["Sick leave"]


@pytest.fixture
def form_page(document, editor, client_of):
    return client_of(editor).get(reverse("edit_document", args=[document.pk]))


def save(page, **typed):
    """Sends the page's form as a browser does."""
    (form,) = fromstring(page.text).xpath("//form[.//input[@name='shown']]")
    fields = {name: (value or "").replace("\n", "\r\n") for name, value in form.form_values()}
    return page.client.post(page.request["PATH_INFO"], fields | typed)


def stored(document):
    return Document.objects.get(pk=document.pk)


def test_line_breaks_as_browsers_send_them_are_no_edit(document, form_page):
    save(form_page, title="New", attribute_room="B2\r\nB3")
    assert stored(document).edited == ["attributes.room", "title"]
    assert stored(document).text.attributes == FURTHER | {"room": "B2\nB3"}


def test_what_a_colleague_changed_meanwhile_stays(document, form_page, admin):
    edit_document(admin, document, tags=["approved"], attributes={"room": "C7", "floor": "2"})
    save(form_page, title="New", authors="")
    now = stored(document)
    assert (now.title, now.authors, now.tags) == ("New", [], ["approved"])
    assert now.text.attributes == {"room": "C7", "floor": "2"}


def test_replacing_a_colleagues_change_is_asked_about_first(document, form_page, admin):
    edit_document(admin, document, title="Theirs", tags=["approved"], attributes={"summary": "three"})
    asked = save(form_page, title="Mine", attribute_room="B2")
    assert "changed meanwhile, to “Theirs”" in asked.text and "“room” was removed meanwhile" in asked.text
    assert stored(document).title == "Theirs"
    save(asked)
    now = stored(document)
    assert (now.title, now.tags, now.text.attributes) == ("Mine", ["approved"], {"summary": "three"})
