import pytest
from playwright.sync_api import expect

from topictree_site.library.models import Document
from topictree_site.workflows.importing.running import import_now

SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="40"><script>localStorage.ran = 1</script></svg>'


@pytest.fixture
def page(office, editor, page_of):
    page = page_of(editor)
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto("/")
    return page


def row(page, name):
    return page.locator("#pane-manual").get_by_role("treeitem", name=name).first


def test_a_folder_is_made_renamed_and_filled_by_dragging(page, folder):
    page.get_by_role("link", name="New folder").click()
    page.get_by_label("Name").fill("Onboarding")
    page.keyboard.press("Enter")
    expect(row(page, "Onboarding")).to_be_focused()
    page.keyboard.press("F2")
    page.get_by_label("Name").fill("First days")
    page.keyboard.press("Enter")
    row(page, "Welcome").drag_to(row(page, "First days"))
    expect(page.get_by_role("status")).to_contain_text("Moved “Welcome” to “First days”")
    row(page, "First days").drag_to(row(page, "People"))
    expect(row(page, "People")).to_have_text("People 4")
    assert folder("First days").parent == folder("People")


def test_things_are_moved_by_keyboard_and_by_buttons(page, folder):
    row(page, "Welcome").press("Control+x")
    expect(page.get_by_text("Moving “Welcome”")).to_be_visible()
    expect(row(page, "Welcome")).to_be_focused()
    page.keyboard.press("i")
    page.keyboard.press("Control+v")
    expect(row(page, "IT")).to_have_text("IT 3")
    expect(row(page, "Welcome")).to_be_focused()

    page.locator("#details summary").click()
    page.get_by_role("link", name="Move to another folder").click()
    row(page, "Archive").click()
    expect(page.locator("#details > h2")).to_have_text("Archive")
    page.get_by_role("button", name="Move it here").click()
    expect(row(page, "Archive")).to_have_text("Archive 2")


def test_a_phone_moves_a_document_without_leaving_the_folders(office, collection, editor, page_of):
    page = page_of(editor, viewport={"width": 375, "height": 700})
    page.goto(f"/c/{collection.pk}/move/?document={office['Welcome'].pk}")
    row(page, "Archive").click()
    page.get_by_role("button", name="Move to “Archive”").click()
    expect(row(page, "Archive")).to_have_text("Archive 2")


def test_marked_rows_are_moved_by_button_by_keyboard_and_by_dragging(page, check_accessibility):
    page.locator("#pane-manual").get_by_role("button", name="Mark several").click()
    row(page, "Welcome").click()
    row(page, "IT").click()
    expect(page.locator("#marks")).to_contain_text("Marked: 2")
    check_accessibility(page)
    page.get_by_role("button", name="Move", exact=True).click()
    row(page, "Archive").click()
    page.get_by_role("button", name="Move to “Archive”").click()
    expect(row(page, "Archive")).to_have_text("Archive 4")

    row(page, "Parental leave v1").press("Shift+ArrowDown")
    page.keyboard.press("Control+x")
    row(page, "People").press("Control+v")
    expect(row(page, "People")).to_have_text("People 5")

    topics = page.locator("#pane-se")
    topics.get_by_role("treeitem", name="Network").locator(".toggle").click()
    topics.get_by_role("treeitem", name="Firewall rules").click(modifiers=["Control"])
    topics.get_by_role("treeitem", name="Wi-Fi").click(modifiers=["Shift"])
    topics.get_by_role("treeitem", name="Wi-Fi").drag_to(row(page, "People"))
    expect(row(page, "People")).to_have_text("People 7")


def test_marked_rows_go_in_the_bin_and_come_back_together(page, collection):
    row(page, "Welcome").press("Control+a")
    page.keyboard.press("Escape")
    expect(page.locator(".marked")).to_have_count(0)
    for name in ("Welcome", "IT"):
        row(page, name).press("Control+ ")
    page.keyboard.press("Delete")
    expect(page.get_by_text("2 items are in the bin")).to_be_visible()
    assert Document.objects.live().count() == 4
    page.goto(f"/c/{collection.pk}/bin/")
    page.get_by_label("All on this page").check()
    page.get_by_role("button", name="Restore the ticked").click()
    expect(page.get_by_text("The bin is empty")).to_be_visible()
    assert Document.objects.live().count() == 7


def test_the_bin_restores_and_erases(page, collection):
    for name in ("Welcome", "IT"):
        row(page, name).press("Delete")
        expect(page.get_by_role("status")).to_contain_text(f"“{name}” is in the bin")
    page.goto(f"/c/{collection.pk}/bin/")
    page.get_by_role("row", name="IT Top level").get_by_role("button", name="Restore").click()
    expect(page.get_by_role("status")).to_contain_text("Restored")
    page.get_by_role("button", name="Erase", exact=True).click()
    expect(page.get_by_text("The bin is empty")).to_be_visible()
    assert Document.objects.count() == Document.objects.live().count() == 6


def test_edited_attributes_are_shown_and_found(page, office):
    page.goto(f"/documents/{office['Firewall rules'].pk}/")
    expect(page.get_by_role("link", name="Wi-Fi for guests")).to_be_visible()  # a similar document
    page.get_by_text("Edit", exact=True).click()
    page.get_by_role("link", name="Edit attributes").click()
    page.get_by_label("Tags").fill("security\nzero trust")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("link", name="zero trust").click()
    expect(page.locator(".hits h2")).to_have_text(["Firewall rules"])


def test_uploaded_markup_is_shown_but_never_runs(collection, reader, page_of, tmp_path):
    (tmp_path / "logo.svg").write_text(SVG)
    (tmp_path / "page.html").write_text("<h1>Hello</h1><p>Plain words</p><script>localStorage.ran = 1</script>")
    import_now(collection, tmp_path)
    page = page_of(reader)
    svg, html = (Document.objects.get(filename=name).pk for name in ("logo.svg", "page.html"))
    page.goto(f"/documents/{svg}/")
    expect(page.locator(".preview img")).to_have_js_property("naturalWidth", 40)
    page.goto(f"/documents/{html}/")
    expect(page.get_by_text("Plain words")).to_be_visible()
    for url in (f"/documents/{svg}/preview/", f"/documents/{html}/download/"):
        with page.expect_download():
            page.evaluate("url => { location = url }", url)
    assert page.evaluate("() => localStorage.ran") is None
