import pytest

from tests.sample import SECRET_FOLDER, assert_in_order, can_read, documents_in, folder_at
from topictree_site.library.errors import Refused
from topictree_site.library.models import Document, Folder
from topictree_site.workflows import binning
from topictree_site.workflows.editing import create_dossier


def test_restoring_a_folder_leaves_what_was_binned_before_it(sample_drive, editor):
    earlier = documents_in("IT/Network")[:1]
    binning.bin_documents(editor, earlier)
    binning.bin_folder(editor, folder_at("IT"))
    assert list(Folder.objects.binned_for(editor)) == [folder_at("IT")]
    assert Document.objects.visible_to(editor).count() == 17
    binning.restore_folder(editor, folder_at("IT"))
    assert list(Document.objects.binned_for(editor)) == earlier
    assert_in_order(sample_drive)


def test_restoring_a_document_brings_back_the_way_to_it(sample_drive, editor):
    binning.bin_folder(editor, folder_at("IT"))
    binning.restore_documents(editor, documents_in("IT/Network")[:1])
    assert can_read(editor, folder_at("IT/Network"))
    assert list(Folder.objects.binned_for(editor)) == [folder_at("IT/Printers")]


def test_a_dossier_returns_with_its_documents(sample_drive, editor):
    members = documents_in("IT/Network")[:2]
    dossier = create_dossier(editor, folder_at("IT"), "Outage", members)
    binning.bin_dossier(editor, dossier)
    assert not can_read(editor, dossier)
    binning.restore_documents(editor, members)
    assert can_read(editor, dossier)


def test_an_editor_cannot_delete_what_they_cannot_see(secret_folder, editor, director):
    binning.bin_folder(editor, folder_at("Board"))
    binning.empty_bin(editor, secret_folder.collection)
    assert Document.objects.visible_to(director).count() == 33
    assert folder_at(SECRET_FOLDER).parent == secret_folder.collection.root and not can_read(editor, secret_folder)


def test_only_what_is_in_the_bin_can_be_erased(sample_drive, admin):
    for refused in (
        lambda: binning.erase_documents(admin, documents_in("IT/Network")),
        lambda: binning.erase_folder(admin, folder_at("IT")),
        lambda: binning.bin_folder(admin, sample_drive.root),
    ):
        with pytest.raises(Refused):
            refused()
    assert Document.objects.visible_to(admin).count() == 33


def test_a_large_bin_is_emptied_by_a_job_that_spares_later_changes(sample_drive, editor, run_jobs, monkeypatch):
    monkeypatch.setattr(binning, "ERASED_AT_ONCE", 5)
    binning.bin_folder(editor, folder_at("IT"))
    assert binning.empty_bin(editor, sample_drive).is_active
    restored, later = documents_in("IT/Network")[:1], documents_in("People/Payroll")[:1]
    binning.restore_documents(editor, restored)
    binning.bin_documents(editor, later)
    run_jobs()
    assert Document.objects.count() == 18 and can_read(editor, restored[0])
    assert list(Document.objects.binned_for(editor)) == later
    assert_in_order(sample_drive)


def test_an_editor_restores_nothing_that_they_cannot_see(secret_folder, admin, editor, director):
    binning.bin_folder(admin, folder_at("Board"))
    binning.restore_folder(editor, folder_at("Board"))
    assert not can_read(director, documents_in(SECRET_FOLDER)[0])
    assert list(Folder.objects.binned_for(director)) == [secret_folder]
    assert_in_order(secret_folder.collection)
