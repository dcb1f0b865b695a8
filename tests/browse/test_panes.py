import re
from html import unescape

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from clustering.tree import Label, Topic
from topictree_site.library.folders import add_folder


@pytest.fixture
def get(collection, reader, client_of):
    client = client_of(reader)

    def get_page(page="browse", *arguments, **parameters):
        return client.get(reverse(page, args=[collection.pk, *arguments]), parameters)

    get_page.follow = lambda response, name: client.get(link_to(response, name))
    return get_page


def link_to(response, name):
    return unescape(
        re.search(
            rf'href="([^"]*)">(?:<span class="toggle"></span>)?<span class="label">(?:<span class="name">)?{name}',
            response.text,
        )[1]
    )


def test_the_page_starts_with_the_top_level_of_three_trees(office, get, rows_of):
    response = get()
    assert rows_of(response, "manual") == ["Archive 1", "IT 2", "People 3", "Welcome"]
    assert rows_of(response, "se") == ["Staff policy 4", "Network policy 2", "Welcome"]
    assert rows_of(response, "dscore") == ["Paid 4", "Firewall 2", "Welcome"]


def test_a_document_is_revealed_in_every_pane_with_its_text_and_dossier(office, get, rows_of):
    response = get(document=office["Parental leave v1"].pk)
    assert rows_of(response, "manual")[:2] == ["Archive 1", "Parental leave v1*"]
    assert rows_of(response, "dscore")[:5] == [
        "Paid 4",
        "Weeks 3",
        "Parental leave 2",
        "Parental leave",
        "Parental leave v1*",
    ]
    for said in ("twelve weeks", "Paul Meier", "Dossier of 2 documents", "A newer version exists"):
        assert said in response.text


def test_a_topic_says_why_its_contents_belong_together(office, get):
    response = get.follow(get(), "Staff")
    assert re.findall(r'scope="row">(\w+).*?(\d+%)', response.text) == [("benefits", "100%"), ("paid", "75%")]


def test_links_open_and_close_folders_and_keep_the_others_open(office, get, rows_of):
    opened = get.follow(get.follow(get.follow(get(), "Network"), "IT"), "People")
    assert {"Firewall rules", "Payroll calendar"} <= set(rows_of(opened, "manual"))
    assert "Firewall rules" in rows_of(opened, "se")
    assert rows_of(get.follow(opened, "IT"), "manual")[1:4] == ["IT 2*", "People 3", "Leave 2"]


def test_a_long_list_is_paged_with_its_true_total(load, folder, get, rows_of):
    documents = load({"title": f"Note {number:03}", "folder": "Big"} for number in range(250))
    for number in range(120):
        add_folder(folder("Big"), f"Sub {number:03}")
    key = f"f{folder('Big').pk}"
    pages = [rows_of(get("level", "manual", key=key, start=start, side="later")) for start in range(0, 400, 100)]
    assert pages[0][-1] == "Show more (270 of 370 left)"
    listed = [row for page in pages for row in page if not row.startswith("Show")]
    assert listed == [f"Sub {number:03} 0" for number in range(120)] + sorted(documents)
    revealed = rows_of(get(document=documents["Note 180"].pk), "manual")
    assert revealed[1:3] == ["Show earlier (300)", "Note 180*"]


def test_among_equal_titles_the_right_page_is_revealed(load, collection, get, rows_of):
    load({"id": str(number), "title": "Scan"} for number in range(101))
    hundredth, last = collection.documents.order_by("pk")[99:]
    assert rows_of(get(document=last.pk), "manual") == ["Show earlier (100)", "Scan*"]
    assert rows_of(get(document=hundredth.pk), "manual")[99] == "Scan*"


def test_a_document_on_a_late_page_of_a_topic_is_revealed(load, plant, get, rows_of):
    documents = load({"title": f"Note {number:03}"} for number in range(230))
    plant([Topic(), Topic(0, [[str(documents[title].pk)] for title in sorted(documents)])])
    assert "Note 205*" in rows_of(get(document=documents["Note 205"].pk), "se")


def test_the_number_of_queries_does_not_grow_with_depth_or_size(load, plant, get):
    titles = ["Shallow", "Deep", *(f"Other {depth}" for depth in range(12))]
    documents = load(
        {"title": title, "folder": "a/" * depth + "b"}
        for depth, title in enumerate(titles[:1] + titles[2:] + titles[1:2])
    )
    order = [titles[0], *titles[2:], titles[1]]
    plant([Topic(), *(Topic(depth, [[str(documents[title].pk)]]) for depth, title in enumerate(order))])
    counts = []
    for title in ("Shallow", "Deep"):
        with CaptureQueriesContext(connection) as queries:
            assert get("selection", document=documents[title].pk).text.count("aria-selected") == 3
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_a_pane_can_show_the_topological_tree_once_it_is_built(office, plant, get, rows_of):
    assert 'data-choice="topological"' not in get().text
    keys = [[str(document.pk)] for document in office.values()]
    near = Topic(0, keys[:3], {"se": Label("Near")}, closeness=0.5)
    plant([Topic(), near, Topic(0, keys[3:], {"se": Label("Far")})], "topological")
    assert 'data-choice="topological"' in get().text
    response = get(trees="manual,topological,se")
    assert rows_of(response, "topological") == ["Near 3", "Far 4"]
    assert response.text.count('class="closeness') == 1


def test_names_stay_text(load, get):
    documents = load([{"title": '<img src=x> "a"', "folder": "<b>", "tags": ["<i>"], "content": "<script>x"}])
    page = get(document=next(iter(documents.values())).pk).text
    assert not any(markup in page for markup in ("<img src=x", "<b>", "<i>", "<script>x"))


def test_an_empty_collection_has_a_page(get):
    assert "No documents yet" in get().text


@pytest.mark.parametrize("parameters", [{"document": "x"}, {"document": "9" * 30}, {"topic": 77}, {"folder": 10**6}])
def test_what_does_not_exist_is_not_found(office, get, parameters):
    assert get(**parameters).status_code == 404


@pytest.mark.parametrize(
    "parameters", [{"trees": "a,b"}, {"open-se": "t9.x.s-1.f2~999.top~500"}, {"open-manual": "t1.c4"}]
)
def test_a_garbled_state_still_gives_the_page(office, get, parameters):
    assert get(**parameters).status_code == 200


def test_the_root_is_no_folder_in_the_tree(office, collection, get):
    assert get("level", "manual", key=f"f{collection.root.pk}").status_code == 404
    assert get(folder=collection.root.pk, **{"open-manual": f"f{collection.root.pk}"}).status_code == 200


def test_a_very_deep_tree_is_revealed(load, plant, get, rows_of):
    pk = load([{"title": "Deep"}])["Deep"].pk
    plant([Topic(), *(Topic(depth) for depth in range(500)), Topic(500, [[str(pk)]])])
    assert rows_of(get(document=pk), "se")[-1] == "Deep*"


def test_the_start_page_leads_to_the_collection_or_says_that_there_is_none(collection, reader, outsider, client_of):
    assert client_of(reader).get("/").url == reverse("browse", args=[collection.pk])
    assert "Nothing is shared with you yet" in client_of(outsider).get("/").text
