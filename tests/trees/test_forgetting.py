"""No kept build has a trace of a document that a viewer may not read."""

import pytest
from django.urls import reverse

from clustering.tree import Label, Topic, Tree
from tests.trees.conftest import SUBJECTS, notes
from topictree_site.library.models import Document
from topictree_site.trees import labelling
from topictree_site.trees.export.listing import listed
from topictree_site.trees.export.outline import build_outline
from topictree_site.trees.models import Correction, Facet, Placement
from topictree_site.workflows import binning, curation, editing, filing, moving
from topictree_site.workflows.rebuilding import rebuild_now
from topictree_site.workflows.restricting import restrict_folder

PLANTED = ["heron", *SUBJECTS["heron"].split()]


@pytest.fixture
def secrets(office, collection, load):
    """Documents with planted words, in two kept builds. Most lie among the payroll notes."""
    mixed = [
        payroll | {key: f"{payroll[key]} {heron[key]}" for key in ("id", "title", "content")}
        for payroll, heron in zip(notes("payroll", 9, 20, folder="Heron"), notes("heron", 9), strict=True)
    ]
    documents = load([record | {"tags": ["payroll", "Project Heron"]} for record in mixed])
    rebuild_now(collection)
    rebuild_now(collection, afresh=True)
    return documents


@pytest.fixture
def traces(collection):
    def found(user, *fields):
        facets = Facet.objects.visible_to(user).values_list("labels", "explanation", "profile", "given_name", *fields)
        exports = [b"".join(listed(build_outline(build, user), "csv")) for build in collection.builds.ready()]
        text = f"{list(facets)} {exports}".lower()
        return [word for word in PLANTED if word[:5] in text]

    return found


def test_restricting_leaves_no_trace_from_the_first_moment(
    secrets, admin, reader, board, traces, view, topic_of, settled, check_counts
):
    assert "heron" in traces(reader)
    places = [topic_of(document) for document in secrets]
    restrict_folder(admin, secrets[0].folder, [board])
    assert (traces(reader), view(reader).count) == ([], 60)
    settled(filing.relabel_soon, secrets[0].collection_id)
    assert traces(reader, "withheld_labels") == []
    assert not Facet.objects.filter(stale=True).exists()
    assert not Facet.objects.filter(count__gt=0, labels={}).exists()
    assert [topic_of(document) for document in secrets] == places
    check_counts(reader)

    reader.groups.add(board)
    assert view(reader).count == 69
    reader.groups.remove(board)
    assert (traces(reader), view(reader).count) == ([], 60)


def test_a_name_that_other_documents_earn_is_shown_while_labels_are_made(office, admin, topic_of):
    name = str(topic_of(office["payroll"][1]))
    binning.bin_documents(admin, office["payroll"][:1])
    assert (topic_of(office["payroll"][1]).stale, str(topic_of(office["payroll"][1]))) == (True, name)


def test_the_bin_hides_and_restoring_returns_to_the_same_place(secrets, admin, traces, settled, view, check_counts):
    paths = view().paths(document.pk for document in secrets)
    binning.bin_documents(admin, secrets)
    assert traces(admin) == []
    check_counts()
    settled(binning.restore_documents, admin, secrets)
    assert view().paths(document.pk for document in secrets) == paths
    assert "heron" in traces(admin, "withheld_labels")
    assert view().build.departures == 0
    check_counts()


def test_erasure_reaches_corrections_and_reports(
    secrets, office, admin, traces, settled, view, client_of, check_counts
):
    settled(curation.join_dossiers, admin, secrets[0], office["firewall"][0])
    settled(curation.name_dossier, admin, secrets[0], "Heron")
    binning.bin_documents(admin, secrets)
    settled(binning.erase_documents, admin, secrets)
    assert traces(admin, "withheld_labels") == []
    assert not Correction.objects.exists()
    assert not Placement.objects.filter(document__in=[document.pk for document in secrets]).exists()
    assert not Placement.objects.filter(dossier_name__isnull=False).exists()
    for build in view().build.collection.builds.all():
        assert "heron" not in client_of(admin).get(reverse("build", args=[build.pk])).text.lower()
    check_counts()


def test_an_edit_takes_the_old_words_away(office, admin, traces, settled, collection):
    for document in office["payroll"][:12]:
        settled(editing.edit_document, admin, document, tags=["Project Heron"])
    assert "heron" in traces(admin)
    for document in office["payroll"][:12]:
        editing.edit_document(admin, document, tags=[])
    assert traces(admin) == []


def test_labels_that_were_being_made_when_documents_left_are_not_saved(
    secrets, office, admin, traces, monkeypatch, view
):
    binning.bin_documents(admin, office["payroll"][:1])
    labelled, waiting = labelling.labelled, [secrets]

    def interrupted(*arguments):
        tree = labelled(*arguments)
        if waiting:
            binning.bin_documents(admin, waiting.pop())
        return tree

    monkeypatch.setattr(labelling, "labelled", interrupted)
    labelling.refresh_labels(view().build)
    assert (waiting, traces(admin)) == ([], [])


def test_everything_can_be_restricted_and_opened_again(office, admin, reader, board, settled, view, check_counts):
    top = [(topic.key, topic.count) for topic in view(reader).top]
    folders = [documents[0].folder for documents in office.values()]
    for folder in folders:
        settled(restrict_folder, admin, folder, [board])
    assert (view(reader).top, [(topic.key, topic.count) for topic in view().top]) == ([], top)
    check_counts(reader)
    for folder in folders:
        settled(restrict_folder, admin, folder, None, widen=True)
    assert [(topic.key, topic.count) for topic in view(reader).top] == top
    assert {"Payroll", "Firewall", "Catering"} == {str(topic).split()[0] for topic in view(reader).top}


def test_a_name_given_to_restricted_documents_stays_with_their_readers(
    secrets, collection, admin, reader, board, settled, view, topic_of, traces, client_of, editor
):
    settled(restrict_folder, admin, secrets[0].folder, [board])
    rebuild_now(collection)
    secret = Document.objects.get(pk=secrets[0].pk)
    settled(curation.name_dossier, admin, secret, "Heron")
    settled(curation.ban_word, admin, collection, "takeover")
    settled(curation.pin_document, admin, view().build, secret, view(reader).top[0])
    assert topic_of(secret) == view(reader).top[0]
    assert traces(reader) == []
    page = client_of(editor).get(reverse("corrections", args=[collection.pk])).text.lower()
    assert [word for word in PLANTED if word in page] == []
    for correction in Correction.objects.all():
        assert client_of(editor).post(reverse("undo_correction", args=[correction.pk])).status_code == 404


def test_a_given_name_follows_most_of_its_documents(office, admin, editor, board, view, topic_of, traces, settled):
    curation.rename_topic(editor, view().build, topic_of(office["payroll"][0]), "Heron")
    folder = editing.create_folder(admin, office["payroll"][0].folder, "Deal")
    moving.move_documents(admin, office["payroll"][:15], folder)
    settled(restrict_folder, admin, folder, [board])
    assert (traces(editor), str(topic_of(office["payroll"][0]))) == ([], "Heron")
    assert not Correction.objects.visible_to(editor).exists()
    settled(restrict_folder, admin, folder, None, widen=True)
    assert str(topic_of(office["payroll"][0], editor)) == "Heron"


def test_only_the_topics_above_a_document_get_new_labels(office, admin, topic_of, settled, monkeypatch):
    def shouting(build, tree, resources):
        topics = [Topic(t.parent, labels={k: Label(v.name.upper()) for k, v in t.labels.items()}) for t in tree.topics]
        return Tree(topics)

    monkeypatch.setattr(labelling, "labelled", shouting)
    settled(binning.bin_documents, admin, office["payroll"][:1])
    assert [str(topic_of(documents[1])) for documents in office.values()] == ["PAYROLL", "Firewall", "Catering"]
