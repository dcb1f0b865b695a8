import re

import pytest
from django.apps import apps
from django.contrib.auth.models import Group
from django.urls import reverse

from tests.trees.conftest import notes
from topictree_site.library.models import Folder
from topictree_site.studies.models import FrozenDocument, FrozenFolder, Study
from topictree_site.studies.testing.results import Results
from topictree_site.trees.pruning import delete_builds
from topictree_site.workflows.binning import bin_documents, erase_documents, restore_documents
from topictree_site.workflows.editing import edit_document, rename_folder
from topictree_site.workflows.erasing import delete_collection
from topictree_site.workflows.moving import move_documents
from topictree_site.workflows.rebuilding import rebuild_now
from topictree_site.workflows.restricting import restrict_folder

SECRET = re.compile("heron|merger|acquisition|valuation|takeover|bidder|diligence|escrow|synergy|divestiture", re.I)


@pytest.fixture
def study(drive, heron, make_study):
    return make_study([drive["payroll"][0], heron[0]], trees=3)


@pytest.fixture
def seen_by(study, tab_of):
    """All that someone is shown who opens every folder in every task."""

    def walk(user):
        tab, seen = tab_of(study, user), ""
        while "/start/" in tab.html:
            seen += tab.html + tab.start() + tab.everything()
            assert "/step/" in tab.reload()
            tab.give_up()
        return seen

    return walk


def stored_words():
    return str([list(model.objects.values()) for model in apps.get_app_config("studies").get_models()])


def labels(study):
    return [
        list(tree.folders.filter(count__gt=0).values_list("number", "name", "terms", "count"))
        for tree in study.trees.all()
    ]


def rows_in(html):
    return re.findall(r'data-key="[^"]+"|class="label">.*?</a>', html)


def test_rebuilds_imports_moves_and_renames_change_nothing(
    study, seen_by, collection, drive, load, admin, reader, editor
):
    before = rows_in(seen_by(reader))
    study.participants.all().delete()
    load(notes("beekeeping", 20))
    move_documents(admin, drive["payroll"][:5], drive["firewall"][0].folder)
    rename_folder(admin, drive["catering"][0].folder, "Meals")
    rebuild_now(collection, afresh=True)
    delete_builds(collection)
    assert len(before) > 500
    assert rows_in(seen_by(editor)) == before


def test_erased_documents_leave_no_word_and_the_times_stay(
    study, seen_by, heron, settled, admin, reader, editor, client_of
):
    assert SECRET.search(seen_by(reader))
    assert all(SECRET.search(str(each)) for each in labels(study))
    settled(bin_documents, admin, heron)
    settled(erase_documents, admin, heron)
    assert not SECRET.search(stored_words())
    assert not FrozenDocument.objects.filter(document__in=[each.pk for each in heron]).exists()
    assert len(Results(study, admin).trials) == 6
    for url in (study.get_absolute_url(), *(reverse("study_task", args=[study.pk, n]) for n in (1, 2))):
        assert not SECRET.search(client_of(admin).get(url).text)
    assert not SECRET.search(seen_by(editor))


def test_a_restriction_hides_documents_labels_counts_and_tasks(
    study, seen_by, heron, settled, admin, reader, board, make_user, staff
):
    settled(restrict_folder, admin, heron[0].folder, [board])
    seen = seen_by(reader)
    assert not SECRET.search(seen)
    assert "Task 3 of 3" in seen
    assert re.search(r'Office</span> <span class="count">40<', seen)
    director = seen_by(make_user("director", groups=[staff, board]))
    assert all(text in director for text in ("Task 6 of 6", ">Heron</span>", heron[5].title))
    assert "Unnamed" not in seen + director


def test_words_are_withheld_at_once_and_labels_follow(study, heron, drive, tab_of, admin, reader, editor, run_jobs):
    tab_of(study, editor)
    tab = tab_of(study, reader)  # the second person begins with an automatic tree
    tab.start()
    bin_documents(admin, [*heron[1:], drive["firewall"][0]])
    edit_document(admin, heron[0], title="Lunch", tags=[])
    bin_documents(admin, heron[:1])
    tab.reload()
    assert "Unnamed" in tab.html
    assert not SECRET.search(tab.everything())
    tab.give_up()
    assert "being updated" in tab.start()
    run_jobs()
    tab.reload()
    tab.start()
    assert tab.rows
    assert "Unnamed" not in tab.everything()


def test_labels_that_the_document_was_not_under_stay(study, drive, settled, admin):
    def others(tree):
        trail = tree.trail(tree.documents.filter(document=drive["firewall"][0]).get().folder)
        return list(tree.folders.exclude(number__in=trail).values_list("name", "terms"))

    before = list(map(others, study.trees.all()))
    settled(bin_documents, admin, drive["firewall"][:1])
    assert list(map(others, study.trees.all())) == before


def test_restored_documents_come_back_to_their_places(study, heron, settled, admin):
    def counts():
        return sorted(FrozenFolder.objects.filter(count__gt=0).exclude(name="").values_list("tree", "number", "count"))

    before = counts()
    settled(bin_documents, admin, heron)
    assert counts() != before
    settled(restore_documents, admin, heron)
    assert counts() == before


def test_leaving_a_group_needs_no_upkeep(
    drive, heron, settled, admin, board, make_study, make_user, staff, tab_of, collection
):
    settled(restrict_folder, admin, heron[0].folder, [board])
    rebuild_now(collection)
    director = make_user("director", groups=[staff, board])
    tab = tab_of(make_study([heron[0], drive["payroll"][0]]), director)
    assert SECRET.search(tab.start())
    director.groups.remove(board)
    for _ in range(2):
        assert not SECRET.search(tab.reload() + tab.start() + tab.everything() + tab.click(f"s{heron[1].pk}"))
        tab.give_up()
    assert "last task" in tab.html


def test_a_document_that_is_made_public_does_not_show_its_old_folder(
    drive, heron, settled, admin, reader, board, make_study, tab_of
):
    settled(restrict_folder, admin, heron[0].folder, [board])
    tab = tab_of(make_study(drive["payroll"][:1]), reader)
    settled(move_documents, admin, heron[:1], drive["payroll"][0].folder, widen=True)
    assert not SECRET.search(tab.start() + tab.everything())


def test_a_folder_that_is_restricted_after_it_was_emptied_hides_its_name(
    study, heron, drive, settled, admin, reader, board, tab_of
):
    folder = Folder.objects.get(name="Heron")
    settled(move_documents, admin, heron, drive["payroll"][0].folder)
    settled(restrict_folder, admin, folder, [board])
    tab = tab_of(study, reader)
    tab.start()
    tab.click("Office")
    assert list(tab.rows) == ["Network", "Office", "Food", "Unnamed", "Pay"]


def test_deleting_the_collection_deletes_its_studies(study, seen_by, collection, settled, admin, reader):
    seen_by(reader)
    settled(delete_collection, admin, collection)
    assert not Study.objects.exists()
    assert not FrozenDocument.objects.exists()


def test_a_wholly_restricted_collection_can_be_studied(
    drive, heron, settled, admin, board, collection, make_study, make_user, staff, tab_of, monkeypatch
):
    monkeypatch.setattr("topictree_site.trees.reading.TOP_LEVEL_ROWS", 0)  # so that a subtree is one folder
    engineers = Group.objects.create(name="Engineers")
    settled(restrict_folder, admin, heron[0].folder.parent, [board])
    settled(restrict_folder, admin, drive["firewall"][0].folder, [engineers])
    rebuild_now(collection)
    study = make_study([heron[0], drive["firewall"][0]])
    tab = tab_of(study, make_user("engineer", groups=[staff, engineers]))
    for top_level in (["Network"], ["Engineers"]):
        tab.start()
        assert list(tab.rows) == top_level
        tab.find()
    assert [trial.is_direct for trial in Results(study, admin).trials] == [True, True]
