import pytest
from django.urls import reverse

from topictree_site.library.models import Document


@pytest.fixture
def add(office, editor, client_of):
    def send(name, value):
        fields = {"title": "Welcome", "new_name": name, "new_value": value}
        return client_of(editor).post(reverse("edit_document", args=[office["Welcome"].pk]), fields, follow=True).text

    return send


def attributes():
    return Document.objects.get(title="Welcome").text.attributes


def test_a_new_attribute_is_kept_beside_the_others_and_found(add, collection, editor, client_of):
    add("Customer", "Zebra, Ltd\nYak")
    add(" Project ", "Apollo")
    assert attributes() == {"Customer": ["Zebra, Ltd", "Yak"], "Project": ["Apollo"]}
    assert "Welcome" in client_of(editor).get(reverse("search", args=[collection.pk]), {"q": "zebra"}).text


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("customer", "Yak", "has a field above"),
        ("Date", "today", "has a field above"),
        ("Content", "words", "cannot be the name"),
        ("Project", " ", "a value"),
        ("", "Apollo", "a name"),
    ],
)
def test_an_attribute_that_cannot_be_added_changes_nothing(add, name, value, cause):
    add("Customer", "Zebra")
    assert cause in add(name, value)
    assert attributes() == {"Customer": ["Zebra"]}
