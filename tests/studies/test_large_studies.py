"""In a large collection, jobs freeze and delete a study while people go on editing."""

import pytest
from django.urls import reverse

from topictree_site.jobs.running import cancel
from topictree_site.studies.choices import tree_choices
from topictree_site.studies.models import FrozenDocument, FrozenFolder, FrozenTree, Stage, Study
from topictree_site.studies.testing import designing, freezing
from topictree_site.studies.testing.reading import FrozenView
from topictree_site.workflows import binning, editing
from topictree_site.workflows.restricting import restrict_folder


@pytest.fixture
def study(drive, collection, admin, monkeypatch):
    monkeypatch.setattr(designing, "FROZEN_AT_ONCE", 10)
    monkeypatch.setattr(freezing, "ROWS_A_TRANSACTION", 15)
    return designing.create_study(
        admin, Study(collection=collection, name="Large"), [*tree_choices(collection).values()][:2], 1
    )


def test_the_page_shows_the_job_and_then_the_draft(study, admin, reader, client_of, run_jobs):
    assert "Preparing the study" in client_of(admin).get(study.get_absolute_url()).text
    assert client_of(reader).get(study.invitation_url).status_code == 404
    run_jobs()
    assert "Pick the targets" in client_of(admin).get(study.get_absolute_url()).text
    assert [tree.documents.count() for tree in study.trees.all()] == [60, 60]


def test_a_cancelled_study_says_so(study, admin, client_of):
    cancel(designing.jobs_of(study).get())
    assert "could not be prepared" in client_of(admin).get(study.get_absolute_url()).text


@pytest.mark.parametrize("during", [0, 1])
def test_what_changes_while_a_tree_is_copied_is_followed(
    study, drive, admin, reader, board, run_jobs, monkeypatch, during
):
    insert_rows, calls = freezing.insert_rows, []

    def interrupted(*arguments):
        insert_rows(*arguments)
        if len(calls) == during:
            restrict_folder(admin, drive["firewall"][0].folder, [board])
            binning.bin_documents(admin, drive["payroll"][:5])
        calls.append(arguments)

    monkeypatch.setattr(freezing, "insert_rows", interrupted)
    run_jobs()
    for tree in study.trees.all():
        top = FrozenView(tree, reader).folders(parent__in=[0]).values()
        assert sum(folder.size for folder in top) == 35
        assert not {"Network", "Firewall", "Unnamed"} & {folder.name for folder in top}


def test_words_that_are_edited_away_meanwhile_are_not_frozen(study, drive, admin, run_jobs, monkeypatch):
    insert_rows = freezing.insert_rows

    def interrupted(*arguments):
        insert_rows(*arguments)
        if FrozenFolder.objects.filter(is_given=False).update(name="Heron"):
            editing.edit_document(admin, drive["payroll"][0], title="Harmless")

    monkeypatch.setattr(freezing, "insert_rows", interrupted)
    run_jobs()
    assert not FrozenFolder.objects.filter(name="Heron").exists()


def test_a_killed_attempt_is_started_over(study, admin, run_jobs):
    FrozenTree.objects.create(study=study, kind="manual")
    run_jobs()
    assert [tree.kind for tree in study.trees.all()] == ["manual", "se"]


def test_a_deleted_study_is_gone_before_its_rows_are(study, admin, client_of, run_jobs):
    run_jobs()
    client_of(admin).post(reverse("delete_study", args=[study.pk]))
    assert Study.objects.get().stage == Stage.DELETED
    assert client_of(admin).get(study.get_absolute_url()).status_code == 404
    assert "Large" not in client_of(admin).get(reverse("studies", args=[study.collection_id])).text
    run_jobs()
    assert not Study.objects.exists()
    assert not FrozenDocument.objects.exists()
