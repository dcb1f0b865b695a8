"""Whoever may not read a document finds none of its words anywhere on the site."""

import pytest

from tests.access.walking import Walk
from tests.sample import PLANTED, SECRET_FOLDER, documents_in, folder_at
from topictree_site.workflows.binning import bin_documents
from topictree_site.workflows.editing import create_dossier
from topictree_site.workflows.rebuilding import rebuild_now, start_restoring
from topictree_site.workflows.restricting import restrict_folder


@pytest.fixture
def walk(sample_drive, admin):
    """The secret documents are still open here, and the live build is made of their words."""
    secrets = documents_in(SECRET_FOLDER)
    create_dossier(admin, folder_at(SECRET_FOLDER), "Reedbed case", secrets[:2])
    rebuild_now(sample_drive)
    bin_documents(admin, [secrets[3]])
    return Walk()


def test_restricting_leaves_no_trace_before_any_job_has_run(walk, admin, editor, board, client_of):
    client = client_of(editor)
    telling = {"browse", "level", "search", "document", "similar", "bin", "download_tree"}
    assert set(walk.leaks(client, only=telling)) == telling

    restrict_folder(admin, folder_at(SECRET_FOLDER), [board])
    assert walk.leaks(client) == {}


def test_no_trace_in_a_new_build_nor_in_an_old_one_made_live(
    walk, sample_drive, admin, director, board, client_of, run_jobs, django_capture_on_commit_callbacks
):
    old = sample_drive.builds.get()
    with django_capture_on_commit_callbacks(execute=True):
        restrict_folder(admin, folder_at(SECRET_FOLDER), [board])
    run_jobs()
    rebuild_now(sample_drive)
    client = client_of(director)
    assert PLANTED[0] in client.get(f"/c/{sample_drive.pk}/search/?q=her").text.lower()

    director.groups.remove(board)
    assert walk.leaks(client) == {}
    start_restoring(old)
    run_jobs()
    assert sample_drive.builds.get(is_live=True) == old
    assert walk.leaks(client) == {}


def test_an_outsider_and_a_stranger_find_nothing(walk, outsider, client, client_of):
    assert walk.leaks(client_of(outsider)) == {}
    assert walk.leaks(client) == {}
