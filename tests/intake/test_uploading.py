from datetime import timedelta
from uuid import uuid4

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from django.utils import timezone

from tests.intake import samples
from topictree_site.jobs.models import Job, State
from topictree_site.jobs.running import execute
from topictree_site.library.models import Document, Folder
from topictree_site.workflows.erasing import erase
from topictree_site.workflows.importing.models import Report, Source, StagedFile
from topictree_site.workflows.importing.uploads import discard_abandoned, stage, start_upload
from topictree_site.workflows.restricting import restrict_folder


@pytest.fixture
def upload(client_of, editor, collection, run_jobs):
    """Sends the form as a browser without scripts does, and gives the page that follows."""

    def send(files, user=editor, folder=None, **fields):
        client = client_of(user)
        form = {"batch": uuid4(), "folder": (folder or collection.root).pk, **fields}
        form["files"] = [SimpleUploadedFile(name, data) for name, data in files.items()]
        response = client.post(reverse("upload", args=[collection.pk]), form)
        run_jobs()
        return client.get(response.url) if response.status_code == 302 else response

    return send


def test_the_same_name_again_is_a_new_version_and_nothing_stays_staged(transactional_db, upload, settings):
    upload({"a.txt": b"one", "b.txt": b"two", "empty.txt": b""})
    page = upload({"a.txt": b"changed"})
    assert (page.context["report"].updated, page.context["report"].gone) == (1, 0)
    assert Document.objects.get(title="a").versions.get().content == "one"
    assert Document.objects.count() == 3
    assert not StagedFile.objects.exists() and not list(settings.MEDIA_ROOT.glob("uploads/*"))


def test_the_same_name_in_the_same_folder_is_a_new_version_however_it_got_there(upload):
    def counts(files, folder=None):
        report = upload(files, folder=folder).context["report"]
        return report.added, report.updated, report.unchanged

    mail = samples.mail(attachments=[("b.txt", b"attached")])
    upload({"all.zip": samples.archive({"Reports/a.txt": "one", "Reports/m.eml": mail, "moved.txt": "one"})})
    reports = Folder.objects.get(name="Reports")
    Document.objects.filter(filename="moved.txt").update(folder=reports, edited=["folder"])
    files = {"a.txt": b"two", "moved.txt": b"two", "m.eml": mail, "b.txt": b"not the attachment"}
    assert counts(files, reports) == (1, 2, 2)
    assert counts({"all.zip": samples.archive({"Reports/a.txt": "three"})}) == (0, 1, 0)
    assert [each.content for each in Document.objects.get(filename="a.txt").versions.all()] == ["two", "one"]


def test_an_erased_file_can_be_uploaded_again(upload, collection):
    upload({"a.txt": b"one"})
    erase(collection, [Document.objects.get().pk])
    assert upload({"a.txt": b"one"}).context["report"].added == 1


def test_an_upload_waits_while_its_storage_is_away(editor, collection, settings, tmp_path):
    batch = uuid4()
    stage(editor, batch, SimpleUploadedFile("rota.txt", b"Who cleans the kitchen"), "rota.txt")
    job = start_upload(editor, batch, collection.root).job
    settings.MEDIA_ROOT.rename(away := settings.MEDIA_ROOT.with_name("away"))
    execute(job.pk)
    assert Job.objects.active().filter(pk=job.pk).exists() and not Document.objects.exists()
    away.rename(settings.MEDIA_ROOT)
    execute(job.pk)
    assert Document.objects.get().text.content == "Who cleans the kitchen"


def test_names_that_differ_only_in_spaces_are_two_documents(upload):
    upload({"offer v2.txt": b"one", "offer  v2.txt": b"two"})
    assert sorted(Document.objects.values_list("text__content", flat=True)) == ["one", "two"]


def test_a_zip_is_unpacked_into_the_folder_and_a_broken_one_is_kept(upload):
    upload({"all.zip": samples.archive({"HR/leave.txt": "Leave", "Thumbs.db": "x"})})
    assert Document.objects.get().folder.name == "HR"
    assert "damaged" in upload({"bad.zip": b"PK no"}).text
    assert Document.objects.get(title="bad").original


def test_a_table_is_a_document_unless_it_is_called_a_list(upload):
    table = {"export.csv": b"Title;Folder\nOne;a\nTwo;b\n"}
    assert upload(table).context["report"].added == 1
    assert upload(table, as_list="on").context["report"].added == 2
    assert "no header with a Title" in upload({"x.csv": b"1,2"}, as_list="on").text
    assert "at least one file" in upload({}).text


def test_an_upload_never_touches_what_its_sender_cannot_see(upload, admin, editor, collection, client_of):
    secret = upload({"all.zip": samples.archive({"Board/plan.txt": "Heron", "Board/bad.pdf": "?"})}, user=admin)
    board = Folder.objects.get(name="Board")
    restrict_folder(admin, board, [])
    assert "Board" not in client_of(editor).get(reverse("upload", args=[collection.pk])).text
    assert upload({"x.txt": b"x"}, folder=board).context["form"].errors.keys() == {"folder"}
    page = upload({"mine.zip": samples.archive({"Board/plan.txt": "Mine"})})
    assert (page.context["report"].added, board.documents.get(title="plan").text.content) == (1, "Heron")
    assert client_of(editor).get(reverse("import_report", args=[secret.context["report"].pk])).status_code == 404


def test_only_editors_upload_and_only_admins_name_paths(upload, reader, editor, collection, client_of, drive):
    assert upload({"a.txt": b"one"}, user=reader).status_code == 403
    assert client_of(reader).post(reverse("upload_piece")).status_code == 403
    assert client_of(editor).post(reverse("sources", args=[collection.pk]), {"path": drive}).status_code == 403
    assert not Source.objects.exists()


def test_a_source_must_exist_and_not_be_the_sites_own_data(client_of, admin, collection, settings):
    for path, message in [("/no/such/drive", "no file or folder"), (settings.DATA_DIR, "own data folder")]:
        page = client_of(admin).post(reverse("sources", args=[collection.pk]), {"path": path, "every_hours": 0})
        assert message in page.text
    assert not Report.objects.exists()


def test_an_upload_that_is_run_again_after_its_work_keeps_its_report(upload, run_jobs):
    report = upload({"a.txt": b"one"}).context["report"]
    Job.objects.update(state=State.QUEUED)
    run_jobs()
    report.refresh_from_db()
    assert (report.added, report.job.state, Document.objects.get().text.content) == (1, State.DONE, "one")


def test_abandoned_uploads_are_cleared_after_a_day(transactional_db, editor, settings):
    for name in ("old.txt", "new.txt"):
        stage(editor, uuid4(), SimpleUploadedFile(name, b"text"))
    StagedFile.objects.filter(path="old.txt").update(created_at=timezone.now() - timedelta(days=2))
    discard_abandoned()
    assert (StagedFile.objects.get().path, len(list(settings.MEDIA_ROOT.glob("uploads/*")))) == ("new.txt", 1)
