import subprocess

import pytest
from django.apps import apps
from django.db import connection
from django.urls import reverse

from tests.sample import PLANTED, SECRET_FOLDER, can_read, documents_in, folder_at, load, records
from topictree_site.library.collections import create_collection
from topictree_site.library.models import Document
from topictree_site.workflows import binning
from topictree_site.workflows.editing import create_dossier, create_folder, edit_document, rename_folder
from topictree_site.workflows.erasing import delete_collection
from topictree_site.workflows.importing.running import import_now
from topictree_site.workflows.moving import move_documents
from topictree_site.workflows.rebuilding import rebuild_now
from topictree_site.workflows.restricting import restrict_folder


def words_on_disk(settings, words):
    # Read by another process: closing the file in this one would release SQLite's locks on it.
    stored = subprocess.check_output(["cat", *settings.DATA_DIR.glob("topictree.sqlite3*")]).lower()
    return [word for word in words if word.encode() in stored]


def test_no_word_of_an_erased_document_stays_in_the_database_file(
    transactional_db, collection, admin, board, tmp_path, run_jobs, settings
):
    if connection.vendor != "sqlite":
        pytest.skip("only SQLite's files can be read from here")
    # Words of this test alone: the file is shared with the tests before it.
    words = [word[::-1] for word in PLANTED[:4]]
    notes = records()
    for note in notes:
        for planted, word in zip(PLANTED[:4], words, strict=True):
            for field in ("title", "content"):
                note[field] = note[field].lower().replace(planted, word)
        if note["folder"] == SECRET_FOLDER and note["id"] != "copy":
            note |= {"authors": [words[1]], "tags": [words[0]]}
    load(collection, tmp_path, notes)
    load(collection, tmp_path, [note | {"content": note["content"] + " revised"} for note in notes])
    rebuild_now(collection)
    restrict_folder(admin, folder_at(SECRET_FOLDER), [board])
    secrets = documents_in(SECRET_FOLDER)
    create_dossier(admin, folder_at(SECRET_FOLDER), "Case", secrets[:2])
    edit_document(admin, secrets[0], type="memo")
    rebuild_now(collection)
    assert words_on_disk(settings, words) == words

    binning.bin_folder(admin, folder_at(SECRET_FOLDER))
    binning.erase_folder(admin, folder_at(SECRET_FOLDER))
    run_jobs()
    assert words_on_disk(settings, words) == []


def test_an_original_goes_with_the_last_document_that_has_it(
    collection, admin, tmp_path, settings, django_capture_on_commit_callbacks
):
    drive = tmp_path / "drive"
    drive.mkdir()
    for text in ("first draft", "the final text"):
        for name in ("a.txt", "b.txt"):
            (drive / name).write_text(text)
        import_now(collection, drive)
    for document, left in zip(Document.objects.all(), (2, 0), strict=True):
        binning.bin_documents(admin, [document])
        with django_capture_on_commit_callbacks(execute=True):
            binning.erase_documents(admin, [document])
        assert len(list(settings.MEDIA_ROOT.glob("originals/*/*"))) == left
    assert len(list(drive.iterdir())) == 2


def test_importing_again_brings_nothing_back_and_keeps_the_folder_restricted(secret_folder, admin, reader, tmp_path):
    binning.bin_folder(admin, secret_folder)
    binning.erase_folder(admin, secret_folder)
    load(secret_folder.collection, tmp_path, [*records(), {"id": "new", "title": "Minutes", "folder": SECRET_FOLDER}])
    (arrived,) = documents_in(SECRET_FOLDER)
    assert arrived.title == "Minutes" and not can_read(reader, arrived)


def test_a_deleted_collection_vanishes_at_once_and_then_leaves_no_rows(secret_folder, admin, run_jobs):
    collection = secret_folder.collection
    rebuild_now(collection)
    job = delete_collection(admin, collection)
    assert not Document.objects.visible_to(admin).exists() and not can_read(admin, collection)
    run_jobs()
    job.refresh_from_db()
    assert job.state == "done"
    ours = [model for model in apps.get_models() if model.__module__.startswith("topictree_site")]
    assert {model.__name__ for model in ours if model._base_manager.exists()} == {"User", "Change", "Job"}
    assert create_collection(collection.name)


@pytest.mark.parametrize("erased", ["folder", "bin", "collection"])
def test_the_log_loses_the_names_of_erased_folders_and_dossiers(sample_drive, admin, client_of, run_jobs, erased):
    folder = create_folder(admin, folder_at("IT"), "Quince draft")
    rename_folder(admin, folder, "Quince")
    inner = create_folder(admin, folder, "Quince inner")
    inside, visitor, *_ = documents_in("IT/Network")
    create_dossier(admin, inner, "Quince case", [inside])
    create_dossier(admin, inner, "Quince empty")
    move_documents(admin, [visitor], inner)
    move_documents(admin, [visitor], create_folder(admin, folder_at("IT"), "Medlar"))
    client = client_of(admin)
    assert "Quince" in client.get(reverse("log")).text

    binning.bin_folder(admin, folder)
    if erased == "folder":
        binning.erase_folder(admin, folder)
    else:
        (binning.empty_bin if erased == "bin" else delete_collection)(admin, folder.collection)
    run_jobs()
    page = client.get(reverse("log")).text
    assert "Quince" not in page and "name erased" in page
    assert ("Medlar" in page) == (erased != "collection")
