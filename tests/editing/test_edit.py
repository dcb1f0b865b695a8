from datetime import UTC, datetime

import pytest

from clustering.resources import Resource
from tests.sample import documents_in, folder_at, load, records
from topictree_site.library.errors import Refused
from topictree_site.library.models import Change, Document
from topictree_site.workflows.editing import (
    create_dossier,
    create_folder,
    dissolve_dossier,
    edit_document,
    rename_folder,
)


@pytest.mark.parametrize(("name", "cause"), [(" \t", "empty"), ("x" * 256, "at most 255"), (" network", "already")])
def test_a_bad_folder_name_is_refused(sample_drive, editor, name, cause):
    with pytest.raises(Refused, match=cause):
        create_folder(editor, folder_at("IT"), name)


def test_a_hidden_folders_name_is_not_given_away_by_a_refusal(secret_folder, editor):
    assert create_folder(editor, folder_at("Board"), "Egretfolder") != secret_folder


def test_a_renamed_folder_goes_on_receiving_its_files(sample_drive, editor, tmp_path):
    rename_folder(editor, folder_at("IT/Network"), "NETWORK")
    load(sample_drive, tmp_path, [*records(), {"id": "new", "title": "Cabling", "folder": "IT/Network"}])
    assert Document.objects.get(title="Cabling").folder.name == "NETWORK"
    change = Change.objects.get(action="Renamed a folder")
    assert (change.username, change.subject, change.detail) == ("editor", "Network", "NETWORK")


def test_edited_attributes_are_searchable_and_outlast_importing_again(sample_drive, editor, tmp_path, client_of):
    document = documents_in("IT/Network")[0]
    before = bytes(document.text.analysis)
    edit_document(editor, document, title=" Zeppelin  plan", tags=["a", " a", ""], attributes={"customer": ["Acme"]})
    assert "Zeppelin" in client_of(editor).get(f"/c/{sample_drive.pk}/search/?q=zepp").text
    analysis = bytes(Document.objects.get(pk=document.pk).text.analysis)
    assert analysis != before and Resource.loads("", analysis)

    load(sample_drive, tmp_path, [note | {"authors": ["Source"]} for note in records()])
    stored = Document.objects.get(pk=document.pk)
    assert (stored.title, stored.tags, stored.authors) == ("Zeppelin plan", ["a"], ["Source"])
    assert stored.text.attributes == {"customer": ["Acme"]}


@pytest.mark.parametrize("year", [1, 9999])
def test_a_date_at_the_end_of_the_calendar_is_refused(sample_drive, editor, year):
    with pytest.raises(Refused, match="year"):
        edit_document(editor, documents_in("IT/Network")[0], modified=datetime(year, 1, 1, tzinfo=UTC))


def test_saving_unchanged_values_is_no_edit(sample_drive, editor):
    document = documents_in("IT/Network")[0]
    assert edit_document(editor, document, title=document.title, modified=document.modified, attributes={}).edited == []


def test_dissolving_a_dossier_leaves_its_documents(sample_drive, editor):
    members = documents_in("IT/Network")[:2]
    dissolve_dossier(editor, create_dossier(editor, folder_at("IT"), "Outage", members))
    assert [(each, each.dossier) for each in documents_in("IT")] == [(each, None) for each in members]
