import re

from playwright.sync_api import expect

from topictree_site.workflows.importing.running import import_now

TREES = ("manual", "se", "dscore")


def row(page, tree, name):
    return page.locator(f"#pane-{tree}").get_by_role("treeitem", name=name).first


def selected(page, tree):
    return page.locator(f"#pane-{tree} [aria-selected=true]")


def heading(page):
    return page.locator("#details > h2")


def test_a_real_collection_is_rebuilt_from_the_page_and_browsed(shared, collection, admin, reader, page_of, worker):
    import_now(collection, shared("corpora/sourcegraph.jsonl.gz"))
    page = page_of(admin)
    page.goto("/")
    page.get_by_role("link", name="Build the topic tree").first.click()
    page.get_by_role("button", name=re.compile("^(Reb|B)uild")).click()
    expect(page.get_by_text("Live", exact=True)).to_be_visible(timeout=60_000)

    page = page_of(reader)
    for tree in TREES:
        page.goto("/")
        expect(page.locator(f"#pane-{tree} .total")).to_contain_text("835 documents")
        level = page.locator(f"#pane-{tree} .tree")
        while (folder := level.locator("> li > .folder").nth(TREES.index(tree) % 2 - 1)).count():
            folder.click()
            expect(folder).to_have_attribute("aria-expanded", "true")
            level = page.locator("#" + folder.get_attribute("aria-owns"))
        document = level.locator("> li > .document").first
        document.click()
        expect(heading(page)).to_have_text(document.inner_text())
        for other in TREES:
            expect(selected(page, other)).to_have_attribute("data-key", document.get_attribute("data-key"))
            expect(selected(page, other)).to_be_in_viewport()


def test_back_and_reload_restore_the_state(office, reader, page_of):
    page = page_of(reader)
    page.goto("/")
    row(page, "manual", "People").click()
    row(page, "se", "Network").click()
    expect(page.get_by_text("Why these belong together")).to_be_visible()
    row(page, "se", "Firewall rules").click()
    expect(selected(page, "manual")).to_have_text("Firewall rules")
    expect(row(page, "manual", "Payroll calendar")).to_be_visible()

    row(page, "manual", "IT").locator(".toggle").click()
    page.reload()
    expect(row(page, "manual", "IT")).to_have_attribute("aria-expanded", "false")
    expect(selected(page, "dscore")).to_have_text("Firewall rules")
    page.go_back()
    expect(heading(page)).to_contain_text("Network")
    expect(row(page, "manual", "Payroll calendar")).to_be_visible()
    page.go_forward()
    expect(heading(page)).to_have_text("Firewall rules")

    page.locator("#pane-manual summary").click()
    page.locator("#pane-manual").get_by_role("link", name="DScore labels").click()
    expect(page.locator(".pane h2").first).to_have_text("DScore labels")
    expect(selected(page, "dscore")).to_have_text("Firewall rules")


def test_the_tree_keys(office, reader, page_of):
    page = page_of(reader)
    page.goto("/")
    row(page, "se", "Staff").focus()
    for key, name, expanded in [
        ("ArrowRight", "Staff", "true"),
        ("ArrowRight", "Absence", "false"),
        ("*", "Absence", "true"),
        ("ArrowDown", "Parental leave", "false"),
        ("ArrowLeft", "Absence", "true"),
        ("ArrowLeft", "Absence", "false"),
        ("End", "Welcome", None),
        ("ArrowUp", "Network", "false"),
        ("Home", "Staff", "true"),
        ("p", "Payroll calendar", None),
    ]:
        page.keyboard.press(key)
        expect(row(page, "se", name)).to_be_focused()
        if expanded:
            expect(row(page, "se", name)).to_have_attribute("aria-expanded", expanded)
    page.keyboard.press("Enter")
    expect(selected(page, "manual")).to_have_text("Payroll calendar")
    expect(row(page, "se", "Payroll calendar")).to_be_focused()
    expect(page.locator('.tree [tabindex="0"]')).to_have_count(3)


def test_a_long_list_grows_both_ways(load, reader, collection, page_of):
    documents = load({"title": f"Note {number:03}", "folder": "Big"} for number in range(250))
    page = page_of(reader)
    page.goto(f"/c/{collection.pk}/?document={documents['Note 150'].pk}")
    row(page, "manual", "Show more (50 of 250 left)").click()
    expect(row(page, "manual", "Note 200")).to_be_focused()
    row(page, "manual", "Show earlier").click()
    expect(page.locator("#pane-manual .document")).to_have_text(sorted(documents))


def test_it_works_without_javascript(office, reader, page_of):
    page = page_of(reader, java_script_enabled=False)
    page.goto("/")
    for name in ("Staff", "Absence", "Sick leave"):
        row(page, "se", name).click()
    expect(heading(page)).to_have_text("Sick leave")
    expect(selected(page, "manual")).to_have_text("Sick leave")


def test_a_phone_shows_one_pane_at_a_time(office, reader, page_of, check_accessibility):
    page = page_of(reader, viewport={"width": 375, "height": 700})
    page.goto("/")
    expect(page.locator(".pane:visible")).to_have_id("pane-se")
    row(page, "se", "Network").click()
    row(page, "se", "Firewall rules").click()
    expect(page.locator(".pane:visible")).to_contain_text("blocks incoming")
    page.get_by_role("link", name="Folders").click()
    expect(selected(page, "manual")).to_be_visible()
    assert page.evaluate("() => document.documentElement.scrollWidth") == 375
    check_accessibility(page)


def test_search_answers_while_typing_and_narrows_the_panes(office, reader, page_of):
    page = page_of(reader)
    page.goto("/")
    page.get_by_role("link", name="Search").click()
    page.get_by_role("searchbox").press_sequentially("firew")
    expect(page.locator(".hits h2")).to_have_text(["Firewall rules", "Wi-Fi for guests"])
    expect(page.locator(".hits mark").first).to_have_text("Firewall")
    page.get_by_role("link", name="Show in the trees").click()
    row(page, "dscore", "Firewall").click()
    row(page, "dscore", "Wi-Fi").click()
    expect(page.locator("#pane-manual .row")).to_have_text(["IT 2", "Firewall rules", "Wi-Fi for guests"])
    page.get_by_role("link", name="Back to the list").click()
    expect(page.get_by_role("searchbox")).to_have_value("firew")
