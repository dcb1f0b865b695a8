"""Restrictions still reach adopted documents, and adopted folders give none away."""

import pytest
from django.urls import reverse

from tests import sample
from tests.sample import assert_in_order, can_read, folder_at
from tests.trees.conftest import notes
from topictree_site.library.models import Change, Document, Folder
from topictree_site.trees.models import TopicFolder, Transfer
from topictree_site.workflows import adoption, binning, editing, moving
from topictree_site.workflows.rebuilding import rebuild_now
from topictree_site.workflows.restricting import WouldWiden, apply_folder_groups, finish_folder_groups, restrict_folder


@pytest.fixture
def heron(load):
    return load(notes("heron", 12, folder="HR/Deals") + notes("firewall", 12) + notes("catering", 12))[:12]


@pytest.fixture
def adopt(collection, admin, settled):
    def rebuild_and_adopt():
        rebuild_now(collection)
        settled(adoption.start_adopting, collection, "se", admin)

    return rebuild_and_adopt


def apply(collection, table):
    apply_folder_groups(collection, table)
    finish_folder_groups(collection, table)
    assert_in_order(collection)


def readable(user, documents):
    return sum(can_read(user, document) for document in documents)


def names(user):
    return " ".join(Folder.objects.visible_to(user).filter(is_former=False).values_list("name", flat=True)).lower()


def test_a_table_reaches_adopted_documents_even_without_the_former_folders(
    heron, adopt, collection, admin, reader, director
):
    adopt()
    adoption.keep(collection, admin)
    binning.bin_folder(admin, folder_at("HR").parent)
    binning.empty_bin(admin, collection)
    apply(collection, {"hr": ["Board"]})
    assert (readable(reader, heron), readable(director, heron)) == (0, 12)
    assert Document.objects.visible_to(reader).count() == 24


def test_a_table_reaches_what_was_moved_by_hand_until_an_admin_opens_it(heron, collection, load, admin, reader):
    moving.move_documents(admin, heron[:1], folder_at("Firewall"))
    moving.move_folder(admin, folder_at("HR/Deals"), collection.root)
    apply(collection, {"HR": ["Board"]})
    later = load(notes("heron", 1, start=20, folder="HR/Deals"))
    assert readable(reader, heron + later) == 0
    moving.move_documents(admin, heron[:1], collection.root, widen=True)
    apply(collection, {"HR": ["Board"]})
    assert readable(reader, heron) == 1


def test_adopted_documents_and_their_folders_follow_the_former_folders_readers(
    heron, adopt, collection, admin, reader, director, board, client_of, view
):
    adopt()
    page = client_of(admin).get(reverse("folder_access", args=[folder_at("HR").pk]))
    assert "the 12 documents that an adoption moved" in page.text
    restrict_folder(admin, folder_at("HR"), [board])
    assert (readable(reader, heron), readable(director, heron), view(reader).count) == (0, 12, 24)
    assert "heron" in names(director) and "heron" not in names(reader)
    assert_in_order(collection)
    with pytest.raises(WouldWiden, match="12 documents"):
        restrict_folder(admin, folder_at("HR"), None)
    restrict_folder(admin, folder_at("HR"), None, widen=True)
    assert readable(reader, heron) == 12 and "heron" in names(reader)
    assert_in_order(collection)


def test_a_folder_loses_the_words_of_documents_that_are_restricted_elsewhere(
    heron, adopt, collection, admin, reader, board, settled
):
    adopt()
    vault = editing.create_folder(admin, collection.root, "Vault")
    restrict_folder(admin, vault, [board])
    moving.move_documents(admin, heron[1:], vault)
    assert "heron" in names(reader)
    editing.create_folder(admin, Document.objects.get(pk=heron[0].pk).folder, "Mine")
    moving.move_documents(admin, heron[:1], collection.root)
    settled(adoption.start_undoing, collection, admin)  # which leaves the folder, since it holds another
    moving.move_documents(admin, heron[:1], vault)
    assert "heron" not in names(reader) and "mine" in names(reader)


def test_erasure_takes_its_words_from_folders_but_not_a_name_that_somebody_gave(heron, adopt, admin):
    adopt()
    firewall = list(Document.objects.filter(source_id__startswith="firewall"))
    editing.rename_folder(admin, firewall[0].folder, "Perimeter")
    moving.move_documents(admin, heron[:1], Document.objects.get(pk=heron[1].pk).folder)
    binning.bin_documents(admin, heron + firewall)
    assert "heron" in names(admin)
    binning.erase_documents(admin, heron + firewall)
    kept = [names(admin), *TopicFolder.objects.values_list("phrases"), *Change.objects.values_list("detail")]
    assert "heron" not in str(kept).lower() and "perimeter" in names(admin) and "catering" in names(admin)
    assert Transfer.objects.count() == 12


def test_a_dossier_shows_no_way_through_hidden_folders(heron, adopt, collection, admin, reader, board, client_of):
    restrict_folder(admin, folder_at("HR"), [board])
    public = Document.objects.filter(source_id="firewall-0")
    dossier = editing.create_dossier(admin, folder_at("Firewall"), "Case", [*public, heron[0]])
    binning.bin_documents(admin, public)
    adopt()
    binning.restore_documents(admin, public)
    dossier.refresh_from_db()
    assert dossier.folder is None
    dossier.folder = folder_at("HR/Deals")
    dossier.save()
    page = client_of(reader).get(reverse("browse", args=[collection.pk]), {"dossier": dossier.pk})
    assert "Case" in page.text and "Deals" not in page.text


def test_an_adopted_document_takes_on_the_restrictions_of_its_new_place_in_the_source(
    adopt, collection, tmp_path, reader
):
    records = notes("heron", 2, folder="HR") + notes("firewall", 3)
    sample.load(collection, tmp_path, records)
    adopt()
    apply(collection, {"HR": ["Board"]})
    records[2]["folder"], records[3]["folder"] = "HR/New", "Legal"
    sample.load(collection, tmp_path, records)
    assert Document.objects.visible_to(reader).count() == 2
    apply(collection, {"Legal": ["Board"]})
    assert Document.objects.visible_to(reader).count() == 1
