from django.core.files.uploadedfile import SimpleUploadedFile

from tests.sample import folder_at
from topictree_site.library.models import Change, Document
from topictree_site.workflows.binning import bin_documents


def test_pages_neither_skip_nor_repeat_when_documents_go(api_of, editor, home):
    api, everything = api_of(editor), list(Document.objects.order_by("pk"))
    page = api.read(f"{home}/documents", limit=11)
    seen = page["items"]
    bin_documents(editor, everything[:5])
    while page["next_cursor"]:
        page = api.read(f"{home}/documents", limit=11, cursor=page["next_cursor"])
        seen += page["items"]
    assert [each["id"] for each in seen] == [each.pk for each in everything]
    assert len(api.read(f"{home}/documents", folder_id=folder_at("IT/Printers").pk)["items"]) == 8
    assert api.read(home)["documents"] == len(everything) - 5


def test_an_edit_changes_only_what_is_sent(api_of, editor, document, home):
    api, address = api_of(editor), f"documents/{document.pk}"
    before, printers = api.read(address), folder_at("IT/Printers").pk
    changes = {"tags": ["zebra"], "attributes": {"client": ["Acme"]}, "folder_id": float(printers)}
    assert api.send("patch", address, changes).json() == before | changes
    assert api.send("patch", address, {"modified": "2020-02-03"}).json()["modified"] == "2020-02-03T00:00:00Z"
    assert api.send("patch", address, {"modified": None}).json()["modified"] is None
    assert api.read(f"{home}/search", tag="zebra")["total"] == 1
    assert Change.objects.filter(username="editor", subject_key=f"document:{document.pk}").count() == 4


def test_a_refused_edit_does_not_move_the_document(api_of, editor, document):
    changes = {"title": " ", "folder_id": folder_at("IT/Printers").pk}
    assert "empty" in api_of(editor).send("patch", f"documents/{document.pk}", changes).json()["detail"]
    assert Document.objects.get(pk=document.pk).folder == document.folder


def test_binning_and_restoring(api_of, editor, document, home):
    api, address = api_of(editor), f"documents/{document.pk}"
    assert api.delete(address).status_code == 204
    assert api.get(address).status_code == 404
    assert [each["id"] for each in api.read(f"{home}/bin")["items"]] == [document.pk]
    assert api.post(f"bin/{document.pk}/restore").json() == api.read(address)


def test_a_dossier_names_its_newer_version(api_of, reader, built):
    old, new = (Document.objects.get(source_id=key) for key in ("People/Payroll/0", "copy"))
    Document.objects.filter(pk=new.pk).update(modified="2025-01-01T00:00Z")
    dossier = api_of(reader).read(f"documents/{old.pk}")["dossier"]
    assert (dossier["newer_id"], dossier["document_ids"]) == (new.pk, [new.pk, old.pk])


def test_a_second_upload_is_a_new_version(api_of, editor, collection, run_jobs):
    api, reports = api_of(editor), []
    for content in (b"First draft", b"Second draft, longer"):
        files = [SimpleUploadedFile("Größe.txt", content), SimpleUploadedFile("bad.pdf", b"%PDF-1.4 torn")]
        started = api.post(f"collections/{collection.pk}/uploads", {"files": files})
        assert (started.status_code, started.json()["job"]["state"]) == (202, "queued")
        run_jobs()
        reports.append(api.read(f"uploads/{started.json()['id']}"))
    assert [(each["added"], each["updated"]) for each in reports] == [(2, 0), (0, 1)]
    assert [each["where"] for each in reports[0]["problems"]] == ["bad.pdf"]
    address = f"documents/{Document.objects.get(filename='Größe.txt').pk}"
    (version,) = api.read(address)["versions"]
    assert api.get(f"{address}/download").getvalue() == b"Second draft, longer"
    assert api.get(f"{address}/download", {"version_id": version["id"]}).getvalue() == b"First draft"
    assert api.read(f"{address}/text") == {"text": "Second draft, longer"}


def test_two_files_of_one_name_are_refused_unless_their_paths_differ(api_of, editor, collection, run_jobs):
    def upload(**fields):
        files = [SimpleUploadedFile("notes.txt", content) for content in (b"one", b"two")]
        return api_of(editor).post(f"collections/{collection.pk}/uploads", {"files": files, **fields})

    assert "Two are called “notes.txt”" in upload().json()["detail"]
    assert "one for each file" in upload(paths=["a.txt"]).json()["detail"]
    assert "no parameter “folder”" in upload(folder=3).json()["detail"]
    assert upload(paths=["A/notes.txt", "../B/notes.txt"]).status_code == 202
    run_jobs()
    assert sorted(Document.objects.values_list("folder__name", flat=True)) == ["A", "B"]


def test_a_blank_path_leaves_a_file_its_name(api_of, editor, collection, run_jobs):
    fields = {"files": SimpleUploadedFile("notes.txt", b"one"), "paths": ""}
    api_of(editor).post(f"collections/{collection.pk}/uploads", fields)
    run_jobs()
    assert Document.objects.get().filename == "notes.txt"
