import threading

from playwright.sync_api import expect

from tests import sample
from tests.websearch.servers import articles, mercury, searxng


def search(page, query="mercury"):
    page.goto("/web/")
    page.get_by_role("searchbox", name="Search the web").fill(query)
    page.get_by_role("button", name="Search", exact=True).click()


def test_an_admin_turns_a_service_on_searches_and_saves(page_of, admin, engine, worker):
    page = page_of(admin)
    page.goto("/web/")
    page.get_by_role("link", name="Set up a service").click()
    page.get_by_role("link", name="Add SearXNG").click()
    page.get_by_label("Address", exact=True).fill(engine.url)
    page.get_by_role("button", name="Save").click()
    assert engine.requests == []
    page.get_by_role("button", name="Turn on").click()

    search(page)
    expect(page.get_by_text("Pages read: 30 of 30")).to_be_visible(timeout=30_000)
    expect(page.locator("#organised")).to_have_attribute(
        "data-revision", page.locator("#fetch-status").get_attribute("data-revision")
    )
    expect(page.locator(".tree .closeness")).to_have_count(2)
    shown = page.locator(".ranked li:visible")
    page.locator(".tree .folder").first.click()
    expect(shown).to_have_count(10)
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(shown.first).to_be_focused()
    page.go_back()
    expect(shown).to_have_count(30)
    page.go_forward()
    page.reload()
    expect(shown).to_have_count(10)

    page.get_by_role("link", name="Save as a collection").click()
    page.get_by_role("button", name="Save").click()
    page.locator(".notice").get_by_role("link", name="Web: mercury").click(timeout=30_000)
    expect(page.get_by_role("tree").first.get_by_role("treeitem")).to_have_count(3)


def test_a_better_tree_replaces_the_first_unless_that_is_in_use(page_of, reader, serve, service_at, worker):
    go_on = threading.Event()
    site = serve(lambda asked: go_on.wait(30) and articles(asked), public=True)
    service_at(serve(searxng([(url, f"Mercury {n}", "") for n, (url, _, _) in enumerate(mercury(site.url))])))
    page = page_of(reader)
    for is_in_use in (False, True):
        go_on.clear()
        search(page)
        expect(page.get_by_text("do not fall into separate topics")).to_be_visible()
        if is_in_use:
            page.locator("#chosen-topic").click()
        go_on.set()
        expect(page.get_by_text("Pages read")).to_be_visible(timeout=30_000)
        if is_in_use:
            expect(page.locator(".tree")).to_have_count(0)
            page.get_by_role("link", name="Show the newer tree").click()
        expect(page.locator(".tree .folder")).to_have_count(3)


def test_the_sites_own_results_are_organised(page_of, reader, collection, tmp_path):
    sample.load(collection, tmp_path, [note | {"title": f"Memo {note['title']}"} for note in sample.records()[:24]])
    page = page_of(reader)
    page.goto(f"/c/{collection.pk}/search/?q=memo")
    page.get_by_role("link", name="Organise these results").click()
    expect(page.locator(".tree .folder")).to_have_count(3)
    page.locator(".ranked .own").first.click()
    expect(page.locator(".ranked li:visible")).to_have_count(8)
    page.locator(".ranked li:visible h3 a").first.click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Memo")
