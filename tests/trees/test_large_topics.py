"""A small change in a large tree reads few documents, and still leaves no word behind."""

import pytest

from tests.trees.conftest import notes
from topictree_site.trees import families, labelling, staleness
from topictree_site.trees.models import Facet
from topictree_site.workflows import binning, editing


@pytest.fixture(autouse=True)
def twenty_are_many(monkeypatch):
    monkeypatch.setattr(staleness, "LARGE_TOPIC", 15)
    monkeypatch.setattr(staleness, "SLIGHT_SHARE", 0.12)
    monkeypatch.setattr(families, "SIBLING_SAMPLE", 4)
    monkeypatch.setattr(families, "_CONTRAST_DOCUMENTS", 8)


@pytest.fixture
def facet_of(topic_of):
    return lambda document: Facet.objects.get(topic=topic_of(document).pk)


def test_a_large_topic_keeps_its_words_until_enough_has_changed(office, admin, facet_of, check_counts):
    *leaving, staying = office["payroll"][:4]
    before = facet_of(staying)
    for document in leaving[:2]:
        binning.bin_documents(admin, [document])
    after = facet_of(staying)
    assert (after.stale, after.count, after.labels) == (False, 18, before.labels)
    assert after.explanation[0] == before.explanation[0]
    assert len(after.profile) > 10
    binning.bin_documents(admin, leaving[2:])
    assert facet_of(staying).stale
    check_counts()


@pytest.mark.parametrize("leaves", ["bin", "edit"])
@pytest.mark.parametrize("field", ["labels", "explanation", "profile"])
def test_a_word_of_one_document_leaves_a_large_topic_with_it(office, admin, facet_of, settled, field, leaves):
    secret, staying = office["payroll"][:2]
    settled(editing.edit_document, admin, secret, title="Heron")
    planted = {
        "labels": {"se": ["Payroll", ["Heron"]]},
        "explanation": [["content", "heron", 0.5]],
        "profile": {"en heron": 1.0},
    }
    Facet.objects.filter(pk=facet_of(staying).pk).update(**{field: planted[field]})
    if leaves == "bin":
        binning.bin_documents(admin, [secret])
    else:
        editing.edit_document(admin, secret, title="Payroll")
    assert "heron" not in str(getattr(facet_of(staying), field)).lower()


def test_a_profile_keeps_its_chinese_words(office, admin, facet_of, settled):
    leaving, staying = office["payroll"][:2]
    settled(editing.edit_document, admin, staying, title="请提交本月的差旅报销单")
    Facet.objects.filter(pk=facet_of(staying).pk).update(profile={"en 报销": 1.0, "en 停机": 1.0})
    binning.bin_documents(admin, [leaving])
    assert facet_of(staying).profile == {"en 报销": 1.0}


def test_a_word_that_only_another_topic_has_does_not_keep_a_label(office, admin, facet_of):
    staying = office["payroll"][1]
    Facet.objects.filter(pk=facet_of(staying).pk).update(labels={"se": ["Payroll", ["firewall"]]})
    binning.bin_documents(admin, office["payroll"][:1])
    assert facet_of(staying).labels == {"se": ["Payroll", []]}


def test_a_stale_topic_is_labelled_beside_samples_of_its_siblings(
    office, admin, facet_of, topic_of, settled, load, monkeypatch
):
    read, labelled = [], labelling.labelled

    def counting(build, tree, resources, *more):
        read.append(len(resources))
        return labelled(build, tree, resources, *more)

    monkeypatch.setattr(labelling, "labelled", counting)
    sibling = vars(facet_of(office["firewall"][0])) | {"_state": None}
    settled(binning.bin_documents, admin, office["payroll"][:4])

    assert len(read) == 1
    assert 16 < read[0] <= 16 + 2 * 8
    relabelled = facet_of(office["payroll"][9])
    assert (relabelled.labels["se"][0], relabelled.turnover, relabelled.withheld_labels) == ("Payroll", 0, None)
    assert ["tags", "payroll", 1.0] in relabelled.explanation
    assert vars(facet_of(office["firewall"][0])) | {"_state": None} == sibling
    assert not Facet.objects.filter(stale=True).exists()
    assert topic_of(load(notes("payroll", 1, start=50))[0]).pk == relabelled.topic_id


def test_a_new_name_is_not_a_siblings(office, admin, facet_of, settled):
    taken = {labeller: ["Payroll", []] for labeller in ("se", "dscore")}
    Facet.objects.filter(pk=facet_of(office["firewall"][0]).pk).update(labels=taken)
    Facet.objects.filter(pk=facet_of(office["payroll"][9]).pk).update(labels={"se": ["Old", []]})
    settled(binning.bin_documents, admin, office["payroll"][:4])
    assert facet_of(office["payroll"][9]).labels["se"][0] not in ("", "Payroll")
    assert facet_of(office["firewall"][0]).labels == taken
