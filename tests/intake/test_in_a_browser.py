from django.urls import reverse
from playwright.sync_api import expect

from tests.intake import samples
from topictree_site.library.models import Document

PATIENCE = 30_000


def drop(page, *paths):
    """Drops real files and folders, as a file manager does."""
    box = page.locator(".drop-zone").bounding_box()
    data = {"items": [], "files": [str(path) for path in paths], "dragOperationsMask": 1}
    session = page.context.new_cdp_session(page)
    for kind in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": kind, "x": box["x"] + 9, "y": box["y"] + 9, "data": data})


def test_an_editor_drops_a_folder_and_follows_a_suggestion(page_of, editor, collection, worker, take_in, tmp_path):
    take_in({f"Port/{year}.txt": f"{samples.REPORT} {year}" for year in range(3)} | {"Food/a.txt": "Soup and bread"})
    notes = {f"Notes/deep/{number}.txt": f"Jotting {number}" for number in range(60)}
    samples.write(
        tmp_path, notes | {"Notes/cut.pdf": b"%PDF-1.4", "Notes/Thumbs.db": "x", "Cranes.docx": samples.docx()}
    )
    page = page_of(editor)
    page.goto(reverse("upload", args=[collection.pk]))
    drop(page, tmp_path / "Notes")
    expect(page.locator("[data-count]")).to_have_text("62")
    page.get_by_role("button", name="Upload", exact=True).click()
    expect(page.locator(".stat").first).to_have_text("61added", timeout=PATIENCE)
    expect(page.locator(".problem")).to_contain_text("It is damaged")
    expect(page.get_by_role("button", name="Move there")).to_have_count(0)  # they came in folders of their own
    assert Document.objects.filter(folder__name="deep", folder__parent__name="Notes").count() == 60

    page.get_by_role("link", name="Upload more").click()
    page.get_by_label("Choose files").set_input_files(tmp_path / "Cranes.docx")
    page.get_by_role("button", name="Upload", exact=True).click()
    expect(page.get_by_text("Similar documents lie in Port")).to_be_visible(timeout=PATIENCE)
    page.get_by_role("button", name="Move there").click()
    expect(page.get_by_role("button", name="Move there")).to_have_count(0)
    assert Document.objects.get(title="Cranes").folder.name == "Port"


def test_an_admin_adds_a_drive_and_imports_it_again(page_of, admin, reader, collection, worker, drive, tmp_path):
    samples.write(drive, {"HR/pay.txt": "Pay", "menu.txt": "Soup", "old.txt": "Old"})
    samples.write(tmp_path, {"access.xlsx": samples.xlsx([["Folder", "Groups"], ["HR", "Personnel"]])})
    page = page_of(admin)
    page.goto(reverse("sources", args=[collection.pk]))
    page.get_by_label("Path on the server").fill(str(drive))
    page.get_by_label("Table of folders and groups").set_input_files(tmp_path / "access.xlsx")
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.locator(".stat").first).to_have_text("3added", timeout=PATIENCE)
    assert {each.title for each in Document.objects.visible_to(reader)} == {"menu", "old"}

    (drive / "old.txt").unlink()
    page.get_by_role("link", name=str(drive)).click()
    page.get_by_role("button", name="Import again").click()
    expect(page.locator(".stat", has_text="gone")).to_contain_text("1", timeout=PATIENCE)
    page.get_by_role("link", name=str(drive)).click()
    expect(page.locator("section", has_text="Gone from the source")).to_contain_text("old.txt")


def test_files_that_the_browser_cannot_read_are_named_and_stop_nothing(page_of, editor, collection, worker, drive):
    samples.write(drive, {"good.txt": "One", "gone.txt": "Two", "in Latin-1 \udcfc.txt": "Three"})
    page = page_of(editor)
    page.goto(reverse("upload", args=[collection.pk]))
    drop(page, drive)
    trouble = page.locator("[data-trouble]")
    expect(page.locator("[data-count]")).to_have_text("2")
    expect(trouble).to_contain_text("Left out: drive/")
    (drive / "gone.txt").unlink()
    page.get_by_role("button", name="Upload", exact=True).click()
    expect(trouble).to_contain_text("Left out: drive/gone.txt")
    page.get_by_role("button", name="Upload", exact=True).click()
    expect(page.locator(".stat").first).to_have_text("1added", timeout=PATIENCE)
