from datetime import timedelta
from xml.etree import ElementTree

import pytest
from django.urls import reverse
from django.utils import timezone
from selectolax.lexbor import LexborHTMLParser

from tests.websearch.servers import SENSES, articles, mercury, searxng
from topictree_site.library.models import Collection
from topictree_site.websearch import searching
from topictree_site.websearch.models import Outcome, Search
from topictree_site.websearch.schedules import forget_old_searches


@pytest.fixture
def client(client_of, reader):
    return client_of(reader)


def search(client, service, query="mercury"):
    return client.post(reverse("web_search"), {"q": query, "service": service.pk, "wanted": 50}, follow=True)


def topics(response):
    return [row.text() for row in LexborHTMLParser(response.text).css(".tree > li > .folder .label")]


def senses(found):
    urls = dict(found.hits.values_list("rank", "url"))
    return sorted(sorted({urls[rank].split("/")[3] for rank in h["ranks"]}) for h in found.outline[1:])


def test_web_search_is_off_at_first(client):
    assert "Web search is off" in client.get(reverse("web_search")).text


def test_a_service_that_is_off_cannot_be_chosen(client, service_at, engine):
    search(client, service_at(engine, is_on=False))
    assert engine.requests == []


def test_the_tree_comes_from_the_snippets_before_any_page_is_fetched(client, service, site):
    labels = topics(search(client, service))
    assert senses(Search.objects.get()) == [["metal"], ["planet"], ["singer"]]
    assert len(set(labels)) == 3 and not any("mercury" in label.lower() for label in labels)
    assert site.requests == []


def test_the_same_answer_gives_the_same_tree(client, service):
    search(client, service), search(client, service)
    first, second = Search.objects.all()
    assert first.outline == second.outline


def test_pages_sort_what_the_snippets_could_not(client, serve, service_at, site, run_jobs):
    bare = [(url, f"Mercury {n}", "") for n, (url, _, _) in enumerate(mercury(site.url))]
    assert topics(search(client, service_at(serve(searxng(bare))))) == []
    run_jobs()
    found = Search.objects.get()
    assert senses(found) == [["metal"], ["planet"], ["singer"]]
    assert "Pages read: 30 of 30" in client.get(found.get_absolute_url()).text


def test_a_page_that_fails_is_sorted_by_its_snippet(client, service, site, run_jobs):
    site.respond = lambda asked: (500, "") if asked.path[-1] in "123" else articles(asked)
    search(client, service)
    run_jobs()
    found = Search.objects.get()
    assert found.hits.filter(outcome=Outcome.REFUSED).count() == 9
    assert senses(found) == [["metal"], ["planet"], ["singer"]]
    assert client.get(found.get_absolute_url()).text.count("Snippet only. The site answered with an error.") == 9


@pytest.mark.parametrize("switch", ["is_on", "fetches_pages"])
def test_no_page_is_fetched_once_that_is_turned_off(client, service, site, run_jobs, switch):
    search(client, service)
    setattr(service, switch, False)
    service.save()
    run_jobs()
    assert site.requests == []


def test_a_failure_is_not_remembered_as_an_empty_answer(client, service, engine):
    good, engine.respond = engine.respond, searxng([], [("bing", "timeout")])
    assert "are down" in search(client, service).text
    assert not Search.objects.exists()
    engine.respond = searxng(mercury("https://example.org"), [("bing", "timeout")])
    partial = search(client, service)
    assert "partial" in partial.text and len(topics(partial)) == 3
    engine.respond = good
    assert "partial" not in search(client, service).text


@pytest.mark.parametrize("count", [0, 1, 2, 3])
def test_very_few_results_are_listed(client, service, engine, site, run_jobs, count):
    engine.respond = searxng(mercury(site.url)[:count])
    page = search(client, service)
    run_jobs()
    assert len(LexborHTMLParser(page.text).css(".ranked li")) == count
    assert ("Nothing was found" in page.text) == (count == 0)


def test_remote_text_stays_text_and_only_web_addresses_are_links(client, service, engine):
    attack = '"><img src=x onerror=alert(1)>'
    hits = [(url, attack, attack) for url in ("javascript:alert(1)", None, f"https://example.org/{attack}")]
    engine.respond = searxng(hits + mercury("https://example.org"), [(attack, attack)])
    page = LexborHTMLParser(search(client, service, attack).text)
    assert page.css("main img") == []
    results = page.css(".ranked h3")[:3]
    assert [(title.text(), len(title.css("a"))) for title in results] == [(attack, 0), (attack, 0), (attack, 1)]


def test_a_topics_address_narrows_the_list_without_scripts(client, service):
    page = search(client, service)
    link = LexborHTMLParser(page.text).css_first(".tree .folder").attributes["href"]
    shown = LexborHTMLParser(client.get(page.request["PATH_INFO"] + link).text).css(".ranked li:not([hidden]) h3 a")
    assert len(shown) == 10 and len({a.attributes["href"].split("/")[3] for a in shown}) == 1


def test_the_tree_is_exported_as_xml(client, service):
    search(client, service)
    root = ElementTree.fromstring(client.get(reverse("web_export", args=[Search.objects.get().pk])).content)
    assert [len(topic) for topic in root] == [10, 10, 10]
    assert [topic.get("closeness") is None for topic in root] == [False, False, True]


@pytest.mark.parametrize("page", ["web_results", "web_status", "web_export", "web_save"])
def test_not_even_an_admin_sees_anothers_search(client, client_of, admin, service, page):
    search(client, service)
    assert client_of(admin).get(reverse(page, args=[Search.objects.get().pk])).status_code == 404


def test_searches_are_forgotten_on_request_and_after_a_week(client, client_of, editor, service):
    search(client, service), search(client_of(editor), service)
    client.post(reverse("web_forget"))
    forget_old_searches()
    assert Search.objects.get().user == editor
    Search.objects.update(created_at=timezone.now() - timedelta(days=8))
    forget_old_searches()
    assert not Search.objects.exists()


def test_one_person_cannot_use_up_a_service(client, service, monkeypatch, settings):
    settings.RATE_FACTOR = 1
    monkeypatch.setattr(searching, "WEB_SEARCHES", searching.WEB_SEARCHES._replace(requests=1))
    search(client, service)
    assert "very often" in search(client, service).text


def test_an_admin_saves_the_results_as_a_collection(client_of, admin, reader, service, collection, run_jobs):
    client = client_of(admin)
    search(client, service)
    run_jobs()
    url = reverse("web_save", args=[Search.objects.get().pk])
    assert "already a collection" in client.post(url, {"name": collection.name}).text
    client.post(url, {"name": "Mercury"})
    run_jobs()
    saved = Collection.objects.get(name="Mercury")
    documents = list(saved.documents.select_related("folder", "text"))
    assert len(documents) == 30 and all(len(document.text.content) > 300 for document in documents)
    assert len({(document.folder.name, document.source_path.split("/")[3]) for document in documents}) == len(SENSES)
    assert saved.builds.filter(is_live=True).count() == 2
    assert saved not in Collection.objects.visible_to(reader)


def test_a_reader_cannot_make_a_collection(client, service):
    search(client, service)
    assert client.post(reverse("web_save", args=[Search.objects.get().pk]), {"name": "Mine"}).status_code == 403
