from xml.etree import ElementTree

import numpy as np
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn import metrics

from clustering.tree import LABELLERS, Label, Reason, Topic, Tree
from tests.trees.conftest import notes
from tests.trees.stored import store_build
from topictree_site.studies.choices import tree_choices
from topictree_site.studies.comparison.agreement import adjusted_rand_index, normalised_mutual_information, pairs_kept
from topictree_site.studies.comparison.effort import effort
from topictree_site.workflows.binning import bin_documents
from topictree_site.workflows.editing import rename_folder
from topictree_site.workflows.rebuilding import rebuild_now
from topictree_site.workflows.restricting import restrict_folder


@pytest.fixture
def get(collection, admin, client_of):
    client = client_of(admin)
    return lambda name="compare", *args, **query: client.get(reverse(name, args=[collection.pk, *args]), query)


@pytest.fixture
def store(collection):
    """Makes a build live from (parent, name, documents); a list among the documents is a dossier."""

    def store_topics(*topics):
        def keys(entry):
            return [str(each.pk) for each in (entry if isinstance(entry, list) else [entry])]

        tree = Tree(
            [Topic(up, list(map(keys, held)), dict.fromkeys(LABELLERS, Label(name))) for up, name, held in topics]
        )
        for topic in tree.topics:
            topic.explanation = [Reason("content", topic.labels["se"].name.lower(), 1.0)]
        return store_build(collection, {collection.root.readership_id: tree})

    return store_topics


@pytest.fixture
def untidy(load, store):
    """A payroll note is misfiled, "Misc" is mixed, catering is scattered, and the builder has misplaced a note."""
    stray = load(notes("payroll", 1, 50, folder="Network"))
    payroll, firewall = load(notes("payroll", 10, folder="Office/Pay")), load(notes("firewall", 12, folder="Network"))
    bees, heron = load(notes("beekeeping", 4, folder="Misc")), load(notes("heron", 4, folder="Misc"))
    food = [each for n in range(3) for each in load(notes("catering", 3, 3 * n, folder=f"Team {n}"))]
    store(
        (-1, "", []),
        (0, "Payroll", payroll + stray + firewall[-1:]),
        (0, "Firewall rules", [firewall[:2], *firewall[2:4]]),
        (2, "Ports", firewall[4:-1]),
        (0, "Bees", bees),
        (0, "Deals", heron),
        (0, "Food", food),
    )
    return stray[0]


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 4)), min_size=1, max_size=40))
def test_agreement_matches_an_independent_implementation(documents):
    left, right = np.array(documents).T
    table = sparse.csr_array((np.ones(len(left), int), (left, right)))
    assert adjusted_rand_index(table) == pytest.approx(metrics.adjusted_rand_score(left, right))
    assert normalised_mutual_information(table) == pytest.approx(metrics.normalized_mutual_info_score(left, right))
    neighbours = [a[1] == b[1] for n, a in enumerate(documents) for b in documents[:n] if a[0] == b[0]]
    if neighbours and len(set(right)) > 1:
        assert pairs_kept(table).share == pytest.approx(np.mean(neighbours))


def test_counts_and_histograms(untidy, get):
    comparison = get().context["comparison"]
    assert [row[1:] for row in comparison.counts] == [
        ("40", "40"),
        ("7", "6"),
        ("6", "5"),
        ("6", "5"),
        ("0", "1"),
        ("2", "2"),
        ("13", "12"),
        ("0%", "10%"),
    ]
    assert {figure.name: figure.rows for figure in comparison.histograms} == {
        "branching": [("1", 1, 1), ("2", 0, 0), ("3–5", 0, 1), ("6–10", 1, 0)],
        "depth": [("1", 5, 4), ("2", 1, 1)],
        "documents": [("0", 2, 1), ("1", 0, 0), ("2–5", 3, 3), ("6–15", 3, 3)],
    }


def test_the_estimate_follows_each_document_by_hand(load, store, get):
    a, b, c, d = load(notes("payroll", 4))
    store((-1, "", [a]), (0, "Two words", [b]), (0, "Three more words", [[c, d]]))
    page = get()
    # a: 1 click, 5 words, 1 title. b: 2, 2 and 1. c and d: 3 clicks, 5 words, and 2 or 3 titles.
    estimate = effort(page.context["comparison"].shapes[1])
    assert estimate == (9 / 4, 17 / 4, 7 / 4)
    assert estimate.seconds == pytest.approx(9 / 4 * 1.5 + 17 / 4 * 0.25 + 7 / 4 * 0.75)
    assert ">Estimate<" in page.text


def test_each_kind_of_fix_is_found_with_its_reason(untidy, get):
    found = {fix["kind"]: [(f.name, f.reason) for f, _url in fix["findings"]] for fix in get().context["fixes"]}
    assert found == {
        "mixed": [("Misc", "Its 8 documents belong to 2 subjects: “Bees” (4), “Deals” (4).")],
        "scattered": [
            ("Food", "Its 9 documents are spread over 3 top-level folders: “Team 0” (3), “Team 1” (3), “Team 2” (3).")
        ],
        "misfiled": [
            (
                untidy.title,
                "It lies in “Network”, where only 1 of the other 12 is on a related subject. "
                "It shares “payroll” with a topic that has 10 of its 11 other documents in “Office › Pay”.",
            )
        ],
    }
    assert untidy.title in get("fixes", "misfiled").text
    assert untidy.title in b"".join(get("fixes_table", "misfiled").streaming_content).decode()


def test_tidy_folders_need_no_fix(drive, get):
    assert [fix["count"] for fix in get().context["fixes"]] == [0, 0, 0]


def test_the_flow_can_be_clicked_into_down_to_the_documents(untidy, get, admin, client_of):
    source, url, targets, _rest = get().context["flow_rows"][0]
    assert (source.name, [(band.name, band.size) for band, _ in targets]) == (
        "Network",
        [("Firewall rules", 11), ("Payroll", 2)],
    )
    client = client_of(admin)
    assert client.get(url).context["flow"].total == 13
    inside = client.get(targets[0][1], headers={"HX-Request": "true"})
    assert [(band.name, band.size) for band in inside.context["flow"].right] == [
        ("Ports", 7),
        ("(directly in Firewall rules)", 4),
    ]
    assert "<html" not in inside.text
    assert [row[1] for row in client.get(targets[1][1]).context["documents"]][1:] == [untidy.title]


def test_two_builds_are_compared_on_the_documents_that_both_have(drive, collection, load, admin, get):
    rebuild_now(collection, afresh=True)
    load(notes("payroll", 3, 100))
    bin_documents(admin, drive["firewall"][:2])
    _manual, live, _dscore, old, _ = tree_choices(collection)
    page = get(left=old, right=live)
    assert page.context["flow"].total == 58
    assert "3 documents are in only one of the trees" in page.text


def test_the_two_labellings_of_a_build_agree_wholly(drive, collection, get):
    _manual, se, dscore = tree_choices(collection)
    assert "exactly the same documents together" in get(left=se, right=dscore).text


def test_restricted_subtrees_are_counted_whole(drive, collection, admin, board, settled, get):
    settled(restrict_folder, admin, drive["payroll"][0].folder, [board])
    rebuild_now(collection)
    page = get()
    assert page.context["comparison"].counts[0][1:] == ("60", "60")
    assert page.context["flow"].total == 60


def test_pictures_are_labelled_and_download_with_their_tables(untidy, get, admin):
    rename_folder(admin, untidy.folder, "=A1 <script>&")
    for name in ["flow", "time", "branching", "depth", "documents"]:
        picture = ElementTree.fromstring(get("comparison_figure", name, "svg").content)
        assert picture.findtext("{*}title")
        assert picture.findtext("{*}desc")
        assert not picture.findall(".//{*}script")
        table = b"".join(get("comparison_figure", name, "csv").streaming_content).decode()
        assert "Manual folders,SE labels" in table
        assert ("'=A1 <script>&,Firewall rules,11" in table) == (name == "flow")


@pytest.mark.parametrize("count", [0, 1, 2])
def test_tiny_collections_give_a_page(collection, load, get, count):
    assert "No topic tree yet" in get().text
    if count:
        load(notes("payroll", count, folder=""))
    rebuild_now(collection)
    assert get().context["flow"].total == count


def test_what_is_not_there_is_not_found(drive, get):
    for query in [{"left": "se-999"}, {"right": ""}, {"from": "999999"}, {"to": "x"}]:
        assert get(**query).status_code == 404


def test_the_number_of_queries_does_not_grow(untidy, collection, load, get):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            get()
        return len(captured)

    before = queries()
    load([note | {"folder": f"Hive {number}"} for number, note in enumerate(notes("beekeeping", 30, 10))])
    assert queries() <= before
    assert "smaller folders)" in get().text
