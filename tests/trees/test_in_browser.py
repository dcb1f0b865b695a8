import json
import re

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from tests.trees.conftest import notes
from topictree_site.jobs.models import Job, State
from topictree_site.library.models import Folder

SLOW = 30_000


@pytest.fixture
def office(transactional_db, office):
    return office


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def test_an_admin_rebuilds_sees_what_changed_and_goes_back(office, collection, load, admin, page_of, worker, view):
    load(notes("beekeeping", 15))
    page = page_of(admin)
    page.goto(reverse("builds", args=[collection.pk]))
    expect(page.get_by_text("A rebuild is advised")).to_be_visible()
    page.get_by_label("Tags").fill("0.4")
    button(page, "Rebuild").click()
    expect(page.get_by_role("listitem").filter(has_text="Build 2")).to_contain_text("Live", timeout=SLOW)
    expect(page.get_by_role("listitem").filter(has_text="Build 2")).to_contain_text("Tags 0.4")

    page.get_by_role("link", name="What changed").click()
    expect(page.locator("section", has_text="New topics")).to_contain_text("Beekeeping")
    page.get_by_role("link", name="All builds").click()
    button(page, "Make live: build 1").click()
    expect(button(page, "Make live: build 2")).to_be_visible(timeout=SLOW)
    assert (view().build.number, view().count) == (1, 75)


def test_a_rebuild_shows_its_stages_and_can_be_cancelled(office, collection, admin, page_of, view):
    page = page_of(admin)
    page.goto(reverse("builds", args=[collection.pk]))
    page.get_by_role("link", name="Published method").click()
    expect(page.get_by_label("Tags")).to_have_value("0.5")
    button(page, "Rebuild").click()
    expect(page.get_by_text("Finding dossiers")).to_be_visible()
    button(page, "Cancel").click()
    expect(page.get_by_text("Cancelled")).to_be_visible()
    assert (Job.objects.first().state, view().build.number) == (State.CANCELLED, 1)


def test_an_editor_makes_each_correction_and_undoes_them(office, collection, editor, page_of, topic_of, view):
    document, other = office["catering"][0], office["firewall"][0]
    page, browse = page_of(editor), reverse("browse", args=[collection.pk])
    page.goto(f"{browse}?topic={topic_of(office['payroll'][0]).key}")
    page.get_by_role("link", name="Rename").click()
    page.get_by_label("Name", exact=True).fill("People <Ops>")
    button(page, "Rename").click()
    expect(page.get_by_role("treeitem", name="People <Ops>")).to_have_count(2)

    page.goto(f"{browse}?document={document.pk}")
    page.locator("summary", has_text="Edit").last.click()
    page.get_by_role("link", name="Pin to a topic").click()
    button(page, "Pin here: People <Ops>").click()
    expect(page.get_by_text("is pinned to")).to_be_visible()
    assert str(topic_of(document)) == "People <Ops>"

    page.locator("summary", has_text="Edit").last.click()
    page.get_by_role("link", name="Join or split").click()
    page.get_by_label("Find the other document").fill(other.title)
    button(page, "Find").click()
    button(page, f"Join: {other.title}").click()
    expect(page.get_by_role("region", name="Its dossier")).to_contain_text(other.title)
    button(page, f"Split off: {other.title}").click()
    expect(page.get_by_role("region", name="Its dossier")).not_to_contain_text(other.title)

    page.goto(reverse("corrections", args=[collection.pk]))
    page.get_by_label("Word", exact=True).fill("catering")
    button(page, "Ban").click()
    expect(button(page, "Undo")).to_have_count(5)
    for left in reversed(range(5)):
        button(page, "Undo").first.click()
        expect(button(page, "Undo")).to_have_count(left)
    assert sorted(topic.count for topic in view().top) == [20, 20, 20]


def test_a_tree_is_downloaded_adopted_and_given_back(office, collection, admin, page_of, worker):
    page = page_of(admin)
    page.goto(reverse("export", args=[collection.pk]))
    page.get_by_role("radio", name=re.compile("^JSON")).check()
    with page.expect_download() as download:
        button(page, "Download").click()
    assert download.value.suggested_filename == "Handbook (se).json"
    assert len(json.loads(download.value.path().read_text())["children"]) == 3

    button(page, "Adopt").click()
    expect(page.get_by_text("was adopted")).to_be_visible(timeout=SLOW)
    assert Folder.objects.get(name="Former folders").children.count() == 3
    button(page, "Undo the adoption").click()
    expect(button(page, "Adopt")).to_be_visible(timeout=SLOW)
    assert Folder.objects.count() == 4
