from playwright.sync_api import expect

from tests.sample import SECRET_FOLDER, folder_at, load
from topictree_site.library.collections import create_collection
from topictree_site.library.models import Collection


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).click()


def test_an_admin_invites_shares_restricts_and_opens_again(page_of, admin, board, tmp_path):
    collection = create_collection("Drive")
    load(collection, tmp_path)
    page, colleague = page_of(admin), page_of()
    search = f"/c/{collection.pk}/search/?q=marshlight"

    page.goto("/groups/")
    page.get_by_label("Name").fill("Everyone")
    press(page, "Make group")
    page.goto("/people/new/")
    page.get_by_label("User name").fill("kim")
    page.get_by_label("Everyone").check()
    press(page, "Save")

    colleague.goto(page.locator("#invitation").inner_text())
    for field in colleague.locator("[type=password]").all():
        field.fill("a long new phrase")
    press(colleague, "Save and sign in")
    assert colleague.goto(search).status == 404

    page.goto(f"/c/{collection.pk}/access/")
    page.get_by_label("Everyone").check()
    press(page, "Save")
    colleague.goto(search)
    expect(colleague.locator("main")).to_contain_text("Heronwatch")

    page.locator("table").get_by_role("link", name="Board").click()
    page.locator("table").get_by_role("link", name="Egretfolder").click()
    page.get_by_label("Only those of them").check()
    page.get_by_label("Board").check()
    press(page, "Save")
    colleague.reload()
    expect(colleague.locator("main")).not_to_contain_text("Heronwatch")

    page.get_by_label("Everyone who can read").check()
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("9 documents")
    assert folder_at(SECRET_FOLDER).group_ids
    press(page, "Yes, open it")
    colleague.reload()
    expect(colleague.locator("main")).to_contain_text("Heronwatch")

    page.goto("/log/")
    expect(page.locator("tbody tr").first).to_contain_text("Changed who reads a folder: Egretfolder")


def test_deleting_a_collection_asks_for_its_name(page_of, admin, sample_drive, run_jobs):
    page = page_of(admin)
    page.goto(f"/c/{sample_drive.pk}/access/")
    page.get_by_role("link", name="Delete collection").click()
    for typed, answer in (("handbok", "That is not its name"), ("Handbook", "No collections yet")):
        page.get_by_label("Type the collection's name").fill(typed)
        press(page, "Delete for good")
        expect(page.locator("main")).to_contain_text(answer)
    run_jobs()
    assert not Collection.objects.exists()
