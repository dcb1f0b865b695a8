from playwright.sync_api import expect

from tests.studies.conftest import way_to_target
from topictree_site.studies.models import Attempt, Step


def start(page, user):
    page.get_by_role("button", name="Start").click()
    expect(page.get_by_role("tree")).to_be_visible()
    page.wait_for_load_state()
    return Attempt.objects.get(participant__user=user, outcome="", started_at__isnull=False)


def click(page, key):
    page.locator(f'[data-key="{key}"]').click()
    expect(page.locator("[aria-busy]")).to_have_count(0)


def test_two_people_take_a_whole_study(drive, collection, page_of, admin, reader, editor):
    page = page_of(admin)
    page.goto(f"/c/{collection.pk}/studies/")
    page.get_by_role("link", name="New study").click()
    page.get_by_label("Name").fill("Folders or topics")
    page.get_by_label("The same targets in each tree").check()
    page.get_by_label("Tasks in each tree").fill("1")
    page.get_by_role("button", name="Draw targets").click()
    page.get_by_role("checkbox").last.check()
    expect(page.locator("#picked")).to_have_text("2")
    page.get_by_role("button", name="Open the study").click()
    link = page.locator("#invitation").inner_text()

    # The first goes straight to every target, and reloads on the way.
    first = page_of(reader)
    first.goto(link)
    first.get_by_role("button", name="Take part").click()
    for _ in range(4):
        *way, target = way_to_target(start(first, reader))
        for key in way:
            click(first, key)
        first.reload()
        click(first, target)
        expect(first.get_by_text("You found it.")).to_be_visible()
    first.get_by_role("textbox").fill("Tree 2 was easier.")
    first.get_by_role("button", name="Finish").click()
    expect(first.get_by_role("heading", name="Thank you")).to_be_visible()

    # The second takes a wrong turn by keyboard each time, and gives up the last task.
    second = page_of(editor)
    second.on("dialog", lambda dialog: dialog.accept())
    second.goto(link)
    second.get_by_role("button", name="Take part").click()
    for task in range(4):
        way = way_to_target(start(second, editor))
        wrong = second.locator(f'.tree > li > .folder:not([data-key="{way[0]}"])').first
        wrong.press("ArrowRight")
        expect(second.locator("[aria-busy]")).to_have_count(0)
        expect(wrong).to_be_focused()
        if task == 3:
            second.get_by_role("button", name="Give up").click()
        else:
            for key in way:
                click(second, key)
            expect(second.get_by_text("You found it.")).to_be_visible()
    second.get_by_role("button", name="Finish").click()
    expect(second.get_by_role("heading", name="Thank you")).to_be_visible()

    page.reload()
    expect(page.locator("#verdict")).to_contain_text("Too few people to tell: 2 have tried both trees")
    manual, automatic = (page.locator("#scores section").nth(n).locator("dd") for n in (0, 1))
    expect(manual).to_have_text(["75%", "50%", "50%"])
    expect(automatic).to_have_text(["100%", "50%", "50%"])
    expect(page.locator("#searches .given-up")).to_have_count(1)
    expect(page.locator("#people")).to_contain_text("Tree 2 was easier.")
    assert Step.objects.filter(is_backtrack=True).count() == 3
    with page.expect_download() as download:
        page.get_by_text("Export and more").click()
        page.get_by_role("link", name="Searches as CSV").click()
    assert len(download.value.path().read_text().splitlines()) == 9
    page.locator("#searches a").first.click()
    expect(page.locator(".path")).to_have_count(4)


def test_the_flow_opens_in_place_and_back_returns(drive, collection, page_of, admin):
    page = page_of(admin)
    page.goto(f"/c/{collection.pk}/compare/")
    picture = page.locator("#flow .picture")
    picture.get_by_role("link", name="Office: 40 documents").click()
    expect(picture.get_by_role("link", name="Food: 20 documents")).to_be_visible()
    expect(page.locator("#flow .documents tbody tr")).to_have_count(10)
    assert "from=" in page.url
    page.go_back()
    expect(picture.get_by_role("link", name="Network: 20 documents")).to_be_visible()
