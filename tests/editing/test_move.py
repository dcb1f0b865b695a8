import random
from contextlib import suppress

import pytest
from django.core.exceptions import PermissionDenied
from django.urls import reverse

from tests.sample import SECRET_FOLDER, assert_in_order, can_read, documents_in, folder_at, load, records
from topictree_site.library.collections import create_collection
from topictree_site.library.errors import Refused
from topictree_site.library.models import Document, Dossier, Folder
from topictree_site.workflows import binning
from topictree_site.workflows.editing import create_dossier, create_folder, dissolve_dossier
from topictree_site.workflows.moving import move_documents, move_dossier, move_folder, would_widen
from topictree_site.workflows.restricting import restrict_folder


def test_a_document_moved_out_of_a_restricted_folder_stays_restricted(secret_folder, director, admin, reader):
    secret, target = documents_in(SECRET_FOLDER)[:1], folder_at("IT")
    assert would_widen(director, secret, target)
    move_documents(director, secret, target)
    assert documents_in("IT") == secret and not can_read(reader, secret[0])
    with pytest.raises(PermissionDenied):
        move_documents(director, secret, target, widen=True)
    move_documents(admin, secret, target, widen=True)
    assert can_read(reader, secret[0])


def test_a_folder_takes_on_restrictions_and_keeps_them(secret_folder, director, admin, reader):
    network = folder_at("IT/Network")
    move_folder(director, network, secret_folder)
    assert not can_read(reader, documents_in("IT/Network")[0])
    move_folder(director, network, folder_at("IT"))
    assert not can_read(reader, network) and would_widen(admin, folder_at("IT/Network"), folder_at("IT"))
    move_folder(admin, network, folder_at("IT"), widen=True)
    assert can_read(reader, documents_in("IT/Network")[0])


def test_a_folder_keeps_its_own_groups_even_when_widening_is_confirmed(secret_folder, admin, reader):
    move_folder(admin, secret_folder, folder_at("IT"), widen=True)
    assert not can_read(reader, documents_in(SECRET_FOLDER)[0])


def test_impossible_moves_are_refused(secret_folder, editor, admin):
    for user, folder, parent, cause in [
        (editor, folder_at("IT"), folder_at("IT/Network"), "into itself"),
        (editor, secret_folder.collection.root, folder_at("IT"), "into itself"),
        (editor, folder_at("IT"), secret_folder, "no longer there"),
        (admin, folder_at("IT"), create_collection("Other").root, "one collection"),
    ]:
        with pytest.raises(Refused, match=cause):
            move_folder(user, folder, parent)


def test_a_reader_moves_nothing(sample_drive, reader):
    with pytest.raises(PermissionDenied):
        move_documents(reader, documents_in("IT/Network"), folder_at("People"))


def test_moves_outlast_importing_again(sample_drive, editor, tmp_path):
    moved = documents_in("IT/Network")[0]
    move_documents(editor, [moved], folder_at("People"))
    move_folder(editor, folder_at("IT/Printers"), folder_at("People"))
    load(sample_drive, tmp_path, [note | {"content": note["content"] + " more"} for note in records()])
    assert documents_in("People") == [moved] and folder_at("IT/Printers").parent == folder_at("People")


def test_a_dossier_moves_with_its_documents(sample_drive, editor):
    members = documents_in("IT/Network")[:2]
    dossier = create_dossier(editor, folder_at("IT"), "Outage", members)
    move_dossier(editor, dossier, folder_at("People"))
    assert documents_in("People") == members
    move_documents(editor, members[:1], folder_at("People"))
    assert list(dossier.documents.all()) == members[1:]


def test_a_hidden_dossier_does_not_appear_when_it_is_emptied(secret_folder, director, reader):
    secret = documents_in(SECRET_FOLDER)[:1]
    create_dossier(director, folder_at("IT"), "Heronwatch", secret)
    assert not Dossier.objects.visible_to(reader).exists()
    move_documents(director, secret, secret_folder)
    assert not Dossier.objects.visible_to(reader).exists()


@pytest.mark.parametrize("seed", range(4))
def test_no_series_of_edits_gives_anyone_a_document_or_harms_a_hidden_one(
    secret_folder, admin, editor, director, reader, seed
):
    chance, collection = random.Random(seed), secret_folder.collection
    restrict_folder(admin, folder_at("IT/Printers"), [])
    printers = documents_in("IT/Printers")

    def readable(user):
        return {*Document.objects.visible_to(user), *Document.objects.binned_for(user)}

    def some(rows, count=1):
        rows = list(rows.order_by("pk"))
        return chance.sample(rows, min(count, len(rows)))

    before = {user: readable(user) for user in (reader, director)}
    for step in range(35):
        user = chance.choice([editor, director])
        folders, documents = Folder.objects.visible_to(user), some(Document.objects.visible_to(user), 2)
        one, other = some(folders) + some(folders)
        binned = some(Folder.objects.binned_for(user))
        edit, *arguments = chance.choice(
            [
                (create_folder, one, f"New {step}"),
                (create_dossier, one, f"Case {step}", documents),
                (move_folder, one, other),
                (move_documents, documents, one),
                (binning.bin_documents, documents),
                (binning.bin_folder, one),
                (binning.restore_documents, some(Document.objects.binned_for(user), 2)),
                *((each, folder) for folder in binned for each in (binning.restore_folder, binning.erase_folder)),
                *((move_dossier, dossier, one) for dossier in some(Dossier.objects.visible_to(user))),
            ]
        )
        with suppress(Refused):
            edit(user, *arguments)
        assert_in_order(collection)
    assert all(readable(user) <= before[user] for user in before)
    assert all(can_read(admin, document) for document in printers)


@pytest.fixture
def shared_case(secret_folder, director):
    """A dossier in IT, its open document, and its document for the board."""
    seen, hidden = documents_in("IT/Network")[0], documents_in(SECRET_FOLDER)[0]
    return create_dossier(director, folder_at("IT"), "Case", [seen, hidden]), seen, hidden


@pytest.fixture
def finance(sample_drive, admin, editor):
    """A folder that the editor may read, and the director may not."""
    folder = create_folder(admin, sample_drive.root, "Finance")
    restrict_folder(admin, folder, [editor.groups.create(name="Finance")])
    return folder


def test_a_dossiers_hidden_documents_stay_behind_unmentioned(shared_case, finance, editor, director, client_of):
    dossier, seen, hidden = shared_case
    address = reverse("move", args=[finance.collection_id])
    page = client_of(editor).post(address, {"dossier": dossier.pk, "to": finance.pk}, follow=True)
    assert list(map(str, page.context["messages"])) == ["Moved “Case” to “Finance”."]
    assert list(finance.documents.all()) == list(dossier.documents.all()) == [seen]
    kept = Dossier.objects.visible_to(director).get()
    assert (kept.name, kept.folder, list(kept.documents.visible_to(director))) == ("Case", folder_at("IT"), [hidden])
    assert_in_order(finance.collection)


def test_dissolving_leaves_the_dossier_to_its_hidden_documents(shared_case, editor):
    dossier, _seen, hidden = shared_case
    dissolve_dossier(editor, dossier)
    assert not can_read(editor, dossier) and list(Dossier.objects.get().documents.all()) == [hidden]


def test_a_folders_hidden_contents_go_along_unless_they_would_lose_readers(secret_folder, finance, editor, director):
    move_folder(editor, folder_at("Board"), folder_at("IT"))
    assert folder_at(SECRET_FOLDER).parent == folder_at("Board")
    move_folder(editor, folder_at("Board"), finance)
    assert folder_at(SECRET_FOLDER).parent == folder_at("IT")
    assert can_read(director, documents_in(SECRET_FOLDER)[0])
    assert_in_order(finance.collection)
