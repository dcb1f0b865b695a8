"""Small collections whose right topics and labels are plain to see."""

import random

import pytest

from clustering.builder import build_tree, relabel
from clustering.filing import Filer
from clustering.settings import Corrections, TreeSettings
from clustering.text import stems, words
from clustering.tree import LABELLERS
from tests.builder.notes import SUBJECTS, note, notes_on, top_labels

OFFICE = notes_on("payroll", 20) + notes_on("firewall", 20)
both_labellers = pytest.mark.parametrize("labeller", LABELLERS)


def series(key, count, title, sentence, pool, **names):
    rng = random.Random(key)
    return [
        note(f"{key}-{n}", title.format(n=n), sentence.format(*rng.sample(pool.split(), 3), n=n), **names)
        for n in range(count)
    ]


def groups(tree):
    """The kinds of key under each child of the root."""
    kinds = {}
    for key, top in tree.top_level().items():
        kinds.setdefault(top, set()).add(key.split("-")[0])
    return sorted(sorted(found) for top, found in kinds.items() if top)


def test_one_offs_stay_in_the_root_and_each_subject_lies_in_one_place():
    texts = ["Lost umbrella at reception", "Choir rehearsal", "Roof leak", "Chess evening", "Parking permits"]
    tree = build_tree(OFFICE + [note(f"odd-{n}", text, text) for n, text in enumerate(texts)])
    assert groups(tree) == [["firewall"], ["payroll"]]
    assert sorted(tree.topics[0].keys) == [f"odd-{n}" for n in range(5)]


@both_labellers
def test_a_shared_footer_names_nothing(labeller):
    footer = " Confidential, Acme Ltd, page 1 of 2, 2024, ref 88410023"
    goods, reasons = "paper toner desks chairs lamps cables screens", "wedding moving holiday exam funeral illness"
    tree = build_tree(
        series("invoice", 15, "Invoice {n}", "Invoices are due. This invoice is for {}, {} and {}." + footer, goods)
        + series("leave", 15, "Leave request {n}", "I ask for leave because of {}, {} and {}." + footer, reasons)
    )
    assert sorted(top_labels(tree, labeller)) == ["Invoice", "Leave request"]


@both_labellers
def test_a_series_is_told_apart_by_what_differs(labeller):
    pools = {
        "vans": "diesel fleet driver tyres",
        "software": "licence seats vendor cloud",
        "offices": "rent floor lease",
    }
    resources = [
        r
        for key, pool in pools.items()
        for r in series(key, 10, "Contract renewal {n}", "The contract renewal for our " + key + ": {}, {}, {}.", pool)
    ]
    tree = build_tree(resources)
    assert groups(tree) == [["offices"], ["software"], ["vans"]]
    assert not {"contract", "renewal"} & set(words(" ".join(top_labels(tree, labeller)).lower()))


def test_a_year_names_the_parts_of_a_series():
    pool = "north south east west centre"
    resources = [
        r
        for y in (2022, 2023, 2024)
        for r in series(str(y), 12, f"Budget {y} part {{n}}", f"Budget for {y}: {{}}, {{}}, {{}}", pool)
    ]
    assert sorted(top_labels(build_tree(resources))) == ["2022", "2023", "2024"]


@both_labellers
def test_a_name_is_a_phrase_as_people_write_it(labeller):
    tree = build_tree(
        series(
            "leave",
            12,
            "Parental Leave {n}",
            "How parental leave works for a {}, a {} or a {}.",
            "mother father twin baby carer",
        )
        + series(
            "net", 12, "Wi-Fi {n}", "There is Wi-Fi in the {}, the {} and the {}.", "lobby cellar roof garage hall"
        )
    )
    assert sorted(top_labels(tree, labeller)) == ["Parental leave", "Wi-Fi"]


@both_labellers
def test_images_are_labelled_by_tags_or_else_by_authors(labeller):
    photos = [note(f"party-{n}", f"IMG_{2000 + 37 * n}1", tags=["Summer party"]) for n in range(8)]
    photos += [note(f"aerial-{n}", f"IMG_{5000 + 37 * n}1", authors=["Skyview Studio"]) for n in range(8)]
    assert sorted(top_labels(build_tree(photos), labeller)) == ["Skyview Studio", "Summer party"]


@pytest.mark.parametrize(
    "sentences",
    [
        ("请提交本月的差旅报销单", "服务器今晚停机维护"),
        ("今月の出張の経費を精算してください", "今夜サーバーのメンテナンスを行います"),
        ("Die Rechnungen für die Lieferung sind zu bezahlen", "Les vacances des employés sont à demander au service"),
    ],
)
def test_other_languages_get_word_sized_labels(sentences):
    tree = build_tree(
        [note(f"{kind}-{n}", f"{s} {n}", f"{s} {n}") for kind, s in enumerate(sentences) for n in range(8)]
    )
    assert groups(tree) == [["0"], ["1"]]
    for topic in tree.topics[1:]:
        name = topic.labels["se"].name.lower()
        assert any(name in sentence.lower() and len(name) <= 0.6 * len(sentence) for sentence in sentences)
        assert not {"die", "für", "les", "des", "的", "の"} & set(words(str(topic.labels["se"]).lower()))


def test_each_document_is_stemmed_in_its_own_language():
    german = note("de", "Verträge", "Die Verträge mit unseren Lieferanten werden jedes Jahr neu verhandelt.")
    italian = note("it", "Contratti", "I contratti con i nostri fornitori vengono rinegoziati ogni anno.")
    assert (german.language, italian.language) == ("de", "it")
    assert stems("Verträge", "de") == stems("Vertrag", "de")


def test_empty_documents_are_filed_and_match_nothing():
    tree = build_tree(
        [*notes_on("payroll", 10), note("a", "A"), note("b", "B", "the and of"), note("c", ""), note("d", "")]
    )
    assert len(tree.top_level()) == 14
    assert all(len(dossier) == 1 for topic in tree.topics for dossier in topic.dossiers)


def test_any_attribute_can_be_given_the_weight():
    resources = [
        note(r.key, r.texts["title"], r.texts["content"], customer=[("Northwind", "Contoso")[n % 2]])
        for n, r in enumerate(OFFICE)
    ]
    assert groups(build_tree(resources)) == [["firewall"], ["payroll"]]
    assert sorted(top_labels(build_tree(resources, TreeSettings(weights={"customer": 1})))) == ["Contoso", "Northwind"]


def test_a_topic_explains_itself_with_true_shares():
    resources = [
        note(r.key, r.texts["title"], r.texts["content"], authors=["Finance"] * (n < 15)) for n, r in enumerate(OFFICE)
    ]
    payroll = next(t for t in build_tree(resources).topics if t.keys and t.keys[0].startswith("payroll"))
    assert {("authors", "Finance", 0.75), ("content", "payroll", 1.0)} <= set(payroll.explanation)


@pytest.mark.parametrize("method", ["browsing", "published"])
def test_a_banned_word_leaves_the_labels_in_all_its_forms(method):
    settings, banned = TreeSettings.preset(method), Corrections(banned_words=["Payrolls"])
    tree = build_tree(OFFICE, settings)
    assert "payroll" in str([topic.labels for topic in tree.topics]).lower()
    for changed in (build_tree(OFFICE, settings, corrections=banned), relabel(tree, OFFICE, settings, banned)):
        assert "payroll" not in str([topic.labels for topic in changed.topics]).lower()


def test_relabelling_leaves_no_trace_of_removed_resources():
    secret = [note(f"s-{n}", f"Heron salary {n}", "Heron payroll salary wage", tags=["Heron"]) for n in range(6)]
    tree = build_tree(OFFICE + secret)
    assert "heron" in str(tree).lower()
    assert "heron" not in str(relabel(tree, OFFICE, TreeSettings())).lower()


def test_a_new_resource_is_filed_with_its_subject_and_a_stranger_nowhere():
    tree = build_tree(OFFICE)
    children = [topic for topic in tree.topics if topic.parent == 0]
    profiles = [topic.profile for topic in children]
    choice = Filer(notes_on("payroll", 1, seed=1)[0], TreeSettings()).choose(profiles)
    assert children[choice.index].labels["se"].name == "Payroll"
    assert Filer(notes_on("beekeeping", 1)[0], TreeSettings()).choose(profiles).index is None


def test_a_rebuild_keeps_old_topics_and_gives_a_new_subject_its_own():
    before = build_tree(OFFICE)
    after = build_tree(OFFICE + notes_on("payroll", 1, seed=1) + notes_on("beekeeping", 10), previous=before)
    assert groups(after) == [["beekeeping"], ["firewall"], ["payroll"]]
    assert top_labels(after) == [*top_labels(before), "Beekeeping"]


def test_five_subjects_give_five_topics_named_after_them():
    tree = build_tree([resource for subject in SUBJECTS for resource in notes_on(subject, 40)])
    assert sorted(top_labels(tree)) == sorted(subject.capitalize() for subject in SUBJECTS)
