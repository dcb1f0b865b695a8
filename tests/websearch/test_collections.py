"""Topological trees of the site's own documents: a whole collection's, and a search's."""

import pytest
from django.contrib.auth.models import Group
from django.urls import reverse
from selectolax.lexbor import LexborHTMLParser

from clustering.settings import TreeSettings
from tests import sample
from topictree_site.workflows.rebuilding import rebuild_now
from topictree_site.workflows.restricting import restrict_folder


@pytest.fixture
def drive(collection, tmp_path):
    notes = [note | {"content": f"Acme <b> {note['content']}"} for note in sample.records()]
    both = {"id": "both", "title": "Printer toner and firewall", "content": "printer toner tray paper router firewall"}
    sample.load(collection, tmp_path, [*notes, both])
    return collection


def organised(client, collection, **asked):
    return LexborHTMLParser(client.get(reverse("organise_hits", args=[collection.pk]), asked).text)


def test_hits_are_organised_without_the_query_in_a_label(client_of, reader, drive):
    page = organised(client_of(reader), drive, q="acme")
    labels = [label.text().lower() for label in page.css(".tree .folder .label")]
    assert len(labels) >= 3 and not any("acme" in label for label in labels)
    assert len(page.css(".ranked li")) == len(page.css(".tree .document")) == 33
    assert page.css(".ranked mark") and not page.css(".ranked b")


def test_restricted_documents_leave_no_trace(client_of, reader, admin, drive):
    assert "marshlight" in organised(client_of(reader), drive, q="acme").html.lower()
    restrict_folder(admin, sample.folder_at(sample.SECRET_FOLDER), [Group.objects.create(name="Board")])
    page = organised(client_of(reader), drive, q="acme")
    assert len(page.css(".ranked li")) == 24
    assert [word for word in sample.PLANTED if word in page.html.lower()] == []


@pytest.mark.parametrize("asked", [{}, {"q": "zebra"}, {"q": '"(*'}, {"since": "never"}])
def test_without_hits_there_is_an_empty_state(client_of, reader, drive, asked):
    assert "No document matches" in organised(client_of(reader), drive, **asked).text()


def test_a_document_of_a_collection_names_the_topics_that_it_is_near_to(client_of, reader, drive):
    rebuild_now(drive, TreeSettings.preset("topological"))

    def near(**lookup):
        page = client_of(reader).get(reverse("document", args=[drive.documents.filter(**lookup).first().pk]))
        return [link.text().lower() for link in LexborHTMLParser(page.text).css(".near-topics a")]

    [topic] = near(source_id="both")
    assert topic.split()[0] in sample.SUBJECTS["IT/Network"]
    assert near(folder__name="Network") == []
