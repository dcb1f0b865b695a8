import random

import pytest
from django.urls import reverse
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.trees.conftest import notes
from topictree_site.library.errors import Refused
from topictree_site.trees.models import Correction, Placement
from topictree_site.trees.report import orphans
from topictree_site.workflows import binning, curation
from topictree_site.workflows.rebuilding import rebuild_now, start_restoring


def test_a_name_follows_its_documents_until_undone(office, collection, load, editor, view, topic_of, settled):
    document, first = office["payroll"][0], view().build
    rebuild_now(collection)
    correction = curation.rename_topic(editor, view().build, topic_of(document), " People  Ops ")
    assert str(topic_of(document).label("dscore")) == "People Ops"
    load(notes("payroll", 3, start=20))
    rebuild_now(collection, afresh=True)
    assert str(topic_of(document)) == "People Ops"
    settled(start_restoring, first)
    assert str(topic_of(document)) == "People Ops"
    curation.undo(editor, correction)
    assert "Payroll" in str(topic_of(document))


def test_a_name_without_a_topic_is_reported_and_offered(office, collection, admin, view, topic_of, client_of):
    correction = curation.rename_topic(admin, view().build, topic_of(office["payroll"][0]), "People Ops")
    assert not orphans(collection, admin)
    binning.bin_documents(admin, office["payroll"])
    rebuild_now(collection)
    assert list(orphans(collection, admin)) == [correction]
    client = client_of(admin)
    assert "1 correction has lost its topic" in client.get(reverse("builds", args=[collection.pk])).text
    assert "People Ops" in client.get(reverse("correct_topic", args=[collection.pk, view().top[0].key])).text


@pytest.mark.parametrize("name", [" ", "x" * 101, "firewall"])
def test_empty_long_and_twin_names_are_refused(office, editor, view, topic_of, name):
    curation.rename_topic(editor, view().build, topic_of(office["firewall"][0]), "Firewall")
    with pytest.raises(Refused):
        curation.rename_topic(editor, view().build, topic_of(office["payroll"][0]), name)


def test_a_pin_lasts_and_takes_later_versions_along(office, collection, load, editor, view, topic_of, check_counts):
    pinned, neighbour = office["payroll"][0], office["firewall"][0]
    correction = curation.pin_document(editor, view().build, pinned, topic_of(neighbour))
    (copy,) = load([notes("payroll", 1)[0] | {"id": "copy"}])
    assert topic_of(pinned) == topic_of(copy) == topic_of(neighbour)
    rebuild_now(collection, afresh=True)
    assert topic_of(pinned) == topic_of(copy) == topic_of(neighbour)
    check_counts()
    curation.undo(editor, correction)
    assert topic_of(pinned) == topic_of(copy) != topic_of(neighbour)
    check_counts()


def test_joins_and_splits_last(office, collection, load, editor, view, topic_of):
    (copy,) = load([notes("payroll", 1)[0] | {"id": "copy"}])
    first, second = office["catering"][0], office["firewall"][0]
    curation.split_off(editor, copy)
    curation.join_dossiers(editor, first, second)
    curation.name_dossier(editor, second, "Fire drill lunch")
    for _ in range(2):
        assert list(view().dossier_of(copy).documents) == [copy]
        assert set(view().dossier_of(first).documents) == {first, second}
        assert view().dossier_of(first).name == "Fire drill lunch"
        assert topic_of(first) == topic_of(office["firewall"][1])
        rebuild_now(collection, afresh=True)
    for refused in (lambda: curation.split_off(editor, copy), lambda: curation.join_dossiers(editor, second, first)):
        with pytest.raises(Refused):
            refused()


def test_a_banned_word_leaves_every_label_in_all_its_forms(office, collection, editor, view):
    def is_used():
        return "firewall" in str([topic.labels for topic in view().everything()]).lower()

    correction = curation.ban_word(editor, collection, "Firewalls")
    assert not is_used()
    rebuild_now(collection)
    assert not is_used()
    curation.undo(editor, correction)
    assert is_used()
    with pytest.raises(Refused, match="one word"):
        curation.ban_word(editor, collection, "two words")


@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.sampled_from("pjs"), st.integers(0, 5), st.integers(0, 5)), max_size=6), st.integers())
def test_undoing_all_corrections_in_any_order_restores_the_build(office, editor, view, check_counts, steps, seed):
    documents = [document for each in office.values() for document in each[:2]]
    before = list(Placement.objects.order_by("pk").values())
    for kind, first, second in steps:
        own, other = (view().dossier_of(documents[index]) for index in (first, second))
        if kind == "p":
            curation.pin_document(editor, view().build, documents[first], view().top[second % 3])
        elif kind == "j" and own.number != other.number:
            curation.join_dossiers(editor, documents[first], documents[second])
        elif kind == "s" and own.documents.count() > 1:
            curation.split_off(editor, documents[first])
    check_counts()
    places = set(Placement.objects.values_list("dossier", "topic"))
    assert len(places) == len(dict(places))
    for correction in random.Random(seed).sample(made := list(Correction.objects.all()), len(made)):
        curation.undo(editor, correction)
    assert list(Placement.objects.order_by("pk").values()) == before


def test_readers_correct_nothing(office, collection, reader, view, client_of):
    document = office["payroll"][0].pk
    pages = {
        "corrections": [collection.pk],
        "ban_word": [collection.pk],
        "correct_topic": [collection.pk, view().top[0].key],
        "pin_document": [document],
        "correct_dossier": [document],
        "undo_correction": [1],
    }
    for name, arguments in pages.items():
        assert client_of(reader).post(reverse(name, args=arguments)).status_code == 403
