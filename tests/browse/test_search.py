from datetime import date

import pytest
from django.urls import reverse
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from topictree_site.library.models import Document
from topictree_site.library.search import finding, unindex_documents
from topictree_site.library.search.finding import Hits
from topictree_site.library.search.query import Query
from topictree_site.library.search.similar import similar_documents, suggest_folder
from topictree_site.library.search.snippets import snippet
from topictree_site.workflows.restricting import restrict_folder

GERMAN = "Die Verträge mit den Lieferanten in Zürich werden jedes Jahr von der Abteilung geprüft und erneuert."


@pytest.fixture
def find(collection, reader):
    return lambda text="", **filters: [d.title for d in Hits(collection, reader, Query(text=text, **filters))[:50]]


def test_other_forms_of_a_word_are_found(office, find):
    assert find("blocking connection") == ["Firewall rules"]


def test_a_document_needs_every_word(office, find):
    assert find("firewall salaries") == []


def test_hits_in_the_title_come_first(office, find):
    assert find("firewall") == ["Firewall rules", "Wi-Fi for guests"]


@pytest.mark.parametrize("marks", ['""', "“”", "„“", "«»"])
def test_quotation_marks_make_a_phrase(office, find, marks):
    assert sorted(find("paid leave".join(marks))) == ["Parental leave", "Parental leave v1"]
    assert find("leave paid".join(marks)) == []


def test_a_phrase_is_found_late_in_a_long_text(load, find):
    load([{"title": "Long", "content": "the end of the day and " * 5000 + "the zebra of the north"}])
    assert find('"the zebra of the north"') == find("long zebra") == ["Long"]


@pytest.mark.parametrize("typed", ["conn", "connecti", "connectio"])
def test_an_unfinished_word_finds_the_whole(office, find, typed):
    assert find(typed) == ["Firewall rules"]


def test_a_word_that_exists_is_not_taken_as_unfinished(load, find):
    load([{"title": "Cat"}, {"title": "Catalogue"}])
    assert find("cat") == ["Cat"]


def test_each_document_is_stemmed_in_its_own_language_and_accents_do_not_matter(load, find):
    load([{"title": "Einkauf", "content": GERMAN}, {"title": "Other"}])
    assert find("Vertrag") == find("zurich") == find("ZÜRICH") == ["Einkauf"]


def test_chinese_and_japanese_are_found_by_any_part(load, find):
    texts = ["请提交本月的差旅报销单", "服务器今晚停机维护", "今月の経費精算書を提出してください"]
    load({"title": f"Note {number}", "content": text} for number, text in enumerate(texts))
    assert [find(word) for word in ("报销", "停机", "精算", "销报")] == [["Note 0"], ["Note 1"], ["Note 2"], []]


@pytest.mark.parametrize(
    ("typed", "titles"),
    [
        ("wi-fi", ["Wi-Fi for guests"]),
        ('guests"', ["Wi-Fi for guests"]),
        ("(guests)*", ["Wi-Fi for guests"]),
        ("-guests", ["Wi-Fi for guests"]),
        ("guests OR salaries", []),
        ("title:guests", []),
        ("?!", []),
    ],
)
def test_punctuation_and_operators_are_just_text(office, find, typed, titles):
    assert find(typed) == titles


def test_signs_that_belong_to_a_name_count(load, find):
    load({"title": title} for title in ("C++ guide", "C# guide", "C guide", "Python 3.11", "Python 3.12"))
    assert [find(typed) for typed in ("c++", "c#", "3.11")] == [["C++ guide"], ["C# guide"], ["Python 3.11"]]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text("ab1 \"'\\%*^:&|!()<>{}.+#_-/\té报ｱ\u0301\u200b😀¨", max_size=12))
def test_no_query_breaks_the_search(office, collection, reader, client_of, typed):
    response = client_of(reader).get(reverse("search", args=[collection.pk]), {"q": typed, "tag": typed[6:]})
    assert response.status_code == 200


def test_pages_hold_each_hit_once_beyond_the_ranked_ones(load, collection, reader, monkeypatch):
    monkeypatch.setattr(finding, "MOST_RANKED", 4)
    load({"title": f"{'Bee' if n % 2 else 'Note'} {n}", "content": "bee " * (n % 5 + 1)} for n in range(14))
    hits = Hits(collection, reader, Query(text="bee"))
    titles = [document.title for start in range(0, 14, 3) for document in hits[start : start + 3]]
    assert len(set(titles)) == len(titles) == 14
    assert all(title.startswith("Bee") for title in titles[:7])


def test_filters(office, find):
    assert find("network", author="ida roth") == find("network", tag="security") != []
    assert find("network", author="Paul Meier") == find("network", tag="roth") == []
    assert find(type="pdf") == ["Parental leave", "Sick leave", "Parental leave v1"]
    assert find("leave", since=date(2023, 1, 10), until=date(2023, 1, 10)) == ["Sick leave"]


def test_a_name_is_not_made_of_two_authors(load, find):
    load([{"title": "Memo", "authors": ["Anna Berg", "Carl Dorn"]}])
    assert (find(author="Carl Dorn"), find(author="Berg Carl")) == (["Memo"], [])


def test_an_unindexed_document_is_not_found(office, find):
    unindex_documents([office["Firewall rules"].pk])
    assert find("firewall") == ["Wi-Fi for guests"]


@pytest.mark.parametrize(
    ("typed", "text", "expected"),
    [
        ("invoice", "<b>Invoices</b> & more", "&lt;b&gt;<mark>Invoices</mark>&lt;/b&gt; &amp; more"),
        ('"of use"', "Out of terms of use", "Out of terms <mark>of use</mark>"),
        ("cafe", "At the Café", "At the <mark>Café</mark>"),
        ("报销", "差旅报销单", "差旅<mark>报销</mark>单"),
        ("art", "Start the art", "Start the <mark>art</mark>"),
    ],
)
def test_snippets_mark_the_hits_and_keep_text_as_text(typed, text, expected):
    assert snippet(text, Query(text=typed).text_clauses(), "en") == expected


def test_a_snippet_shows_the_passage_with_most_of_the_words():
    text = "A zebra. " + "Filler words. " * 100 + "The zebra met a lion. " + "Filler words. " * 100
    assert "<mark>zebra</mark> met a <mark>lion</mark>" in snippet(text, Query(text="zebra lion").text_clauses(), "")


def test_a_hit_shows_its_place_in_every_tree(office, collection, reader, client_of):
    response = client_of(reader).get(reverse("search", args=[collection.pk]), {"q": "sick"})
    places = {place.tree: [crumb.name for crumb in place.crumbs] for place in response.context["results"][0]["places"]}
    assert places == {"manual": ["People", "Leave"], "se": ["Staff", "Absence"], "dscore": ["Paid", "Weeks"]}


def test_the_panes_narrow_to_the_hits_with_counts(office, collection, reader, client_of, rows_of):
    response = client_of(reader).get(reverse("browse", args=[collection.pk]), {"q": "weeks"})
    assert rows_of(response, "manual") == ["Archive 1", "People 1"]
    assert rows_of(response, "se") == ["Staff policy 2"]


@pytest.mark.parametrize("wrong", [{"q": "x" * 201}, {"since": "soon"}])
def test_a_wrong_field_is_named(collection, reader, client_of, wrong):
    assert 'role="alert"' in client_of(reader).get(reverse("search", args=[collection.pk]), wrong).text


def test_counting_stops_at_a_limit_but_older_titles_are_still_found(load, collection, reader, client_of, monkeypatch):
    monkeypatch.setattr(finding, "MOST_COUNTED", 5)
    load([{"title": "Verträge", "content": GERMAN}])
    load({"title": f"Note {number}", "content": "We call them Verträge in our office."} for number in range(5))
    hits = Hits(collection, reader, Query(text="Verträge"))
    assert (hits.count(), hits.is_capped, hits[:1][0].title, hits.documents().count()) == (5, True, "Verträge", 6)
    assert (
        "More than 5 documents"
        in client_of(reader).get(reverse("search", args=[collection.pk]), {"q": "Verträge"}).text
    )
    assert not Hits(collection, reader, Query(text="office")).is_capped


@pytest.mark.parametrize("hidden_word", ["zebra", "lion"])
def test_words_in_hidden_documents_change_no_order(load, find, admin, reader, board, hidden_word):
    texts = {"Left": "zebra zebra zebra lion", "Right": "zebra lion lion lion", "Both": "zebra lion"}
    load([{"title": title, "content": text, "folder": title} for title, text in texts.items()])
    load({"title": f"Filler {number}", "content": "quite another matter here"} for number in range(30))
    both = Document.objects.get(title="Both")

    def seen():
        return find("zebra lion"), similar_documents(both, reader), suggest_folder(both, reader)

    before = seen()
    load({"title": f"Secret {n}", "content": f"{hidden_word} under the sun", "folder": "Hidden"} for n in range(9))
    restrict_folder(admin, Document.objects.get(title="Secret 0").folder, [board])
    assert seen() == before
    assert len(before[1]) == 2


@pytest.mark.parametrize("zone", ["Europe/Zurich", "America/New_York"])
def test_the_ends_of_the_calendar_can_be_searched(office, collection, reader, settings, zone):
    settings.TIME_ZONE = zone
    dated = Document.objects.exclude(modified=None).count()
    assert Hits(collection, reader, Query(since=date.min, until=date.max)).count() == dated > 0
    assert Hits(collection, reader, Query(since=date.max, until=date.min)).count() == 0


def test_every_page_that_searches_is_limited_and_opening_rows_has_its_own_limit(
    office, collection, editor, client_of, settings
):
    settings.RATE_FACTOR = 1 / 300  # one search, and four steps
    client = client_of(editor)

    def statuses(times, route, *arguments, **parameters):
        return [client.get(reverse(route, args=arguments), parameters).status_code for _ in range(times)]

    assert statuses(2, "browse", collection.pk, q="leave") == [200, 429]
    assert statuses(1, "correct_dossier", office["Welcome"].pk, q="leave") == [429]
    assert statuses(5, "level", collection.pk, "manual", q="leave") == [200] * 4 + [429]
    assert statuses(1, "selection", collection.pk, tag="benefits") == [429]
    assert statuses(1, "browse", collection.pk) == statuses(1, "level", collection.pk, "manual") == [200]
