"""A long import is shared by the free workers. Here they are threads, on either database."""

import threading
import time
from contextlib import closing
from uuid import uuid4

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection

from tests.intake import samples
from tests.intake.test_importing import assert_counts_are_true, counts, found, original, stored
from topictree_site.jobs.models import Job, State
from topictree_site.jobs.running import cancel, execute
from topictree_site.library.models import Document
from topictree_site.workflows.importing import files, helping, sharing
from topictree_site.workflows.importing.models import Delivery, Share, ShareState
from topictree_site.workflows.importing.running import find_source, start_import
from topictree_site.workflows.importing.uploads import stage, start_upload

NOTES = {f"notes/{number:02}.txt": f"Jotting {number}" for number in range(24)}
MAIL = {"notes/19.eml": samples.mail(attachments=[("a.txt", b"Attached")]), "notes/19.pdf": b"%PDF-1.4"}
DOCUMENTS = len(NOTES) + 3


@pytest.fixture
def run_shared(transactional_db, monkeypatch):
    """Runs a report's job. It offers nearly all its files at once, and goes on when `helper` has returned."""
    monkeypatch.setattr(sharing, "is_worth_sharing", lambda: True)
    monkeypatch.setattr(sharing, "ALONE_SECONDS", 0)
    monkeypatch.setattr(sharing, "ROUND_SECONDS", 0)
    monkeypatch.setattr(helping, "IDLE_SECONDS", 0.3)
    take_in = files.take_in

    def run(report, helper=execute):
        def in_thread():
            with closing(connection):
                helper(Job.objects.ready().get(function__endswith="help_import").pk)

        def after_the_helper(entries, copies):
            monkeypatch.setattr(files, "take_in", take_in)
            for _ in NOTES:  # rounds of offering, each as if the last offers had been taken
                yield []
                Share.objects.update(state=ShareState.RETURNED)
            Share.objects.update(state=ShareState.OPEN)
            (thread := threading.Thread(target=in_thread)).start()
            thread.join()
            yield from take_in(entries, copies)

        monkeypatch.setattr(files, "take_in", after_the_helper)
        execute(report.job_id)
        report.refresh_from_db()
        assert not (Share.objects.exists() or Delivery.objects.exists() or Job.objects.active().exists())
        return report

    return run


@pytest.fixture
def report(collection, drive):
    return start_import(find_source(collection, samples.write(drive, NOTES | MAIL)))


def files_read_by_helpers():
    return sum(job.result["files"] for job in Job.objects.filter(function__endswith="help_import", state=State.DONE))


def assert_all_arrived_once(report):
    assert (counts(report), report.job.state) == ({"added": DOCUMENTS}, State.DONE)
    assert Document.objects.count() == DOCUMENTS and len(found("jottings")) == len(NOTES)
    assert original(stored("notes/19.eml/a.txt")) == b"Attached"
    assert report.problems.get().where == "notes/19.pdf"
    assert_counts_are_true(report.source.collection)


def test_what_helpers_read_arrives_in_the_one_report(run_shared, report, take_in):
    assert_all_arrived_once(run_shared(report))
    assert files_read_by_helpers() == len(NOTES | MAIL)
    assert counts(take_in(wishes={"retry": True})) == {"unchanged": DOCUMENTS}


def test_shares_that_nobody_takes_are_read_by_the_import(run_shared, report):
    assert_all_arrived_once(run_shared(report, helper=id))


def test_half_a_share_of_a_dead_helper_is_read_again(run_shared, report):
    def die_halfway(job_id):
        execute(job_id)
        Share.objects.update(state=ShareState.TAKEN)

    assert_all_arrived_once(run_shared(report, die_halfway))


def test_a_worker_that_does_not_see_the_drive_leaves_it_alone(run_shared, report, drive):
    def elsewhere(job_id):
        drive.rename(drive.with_name("unmounted"))
        execute(job_id)
        drive.with_name("unmounted").rename(drive)

    assert_all_arrived_once(run_shared(report, elsewhere))
    assert files_read_by_helpers() == 0


def test_a_helper_leaves_when_other_work_waits(run_shared, report):
    def with_other_work(job_id):
        other = Job.objects.create(function="other")
        time.sleep(0.6)
        execute(job_id)
        cancel(other)

    assert_all_arrived_once(run_shared(report, with_other_work))
    assert files_read_by_helpers() == 0


def test_a_cancelled_import_resumes_without_duplicates(run_shared, report, take_in):
    def help_and_cancel(job_id):
        execute(job_id)
        cancel(report.job)
        time.sleep(1)  # until its heartbeat has seen it

    assert run_shared(report, help_and_cancel).job.state == State.CANCELLED
    take_in()
    assert Document.objects.count() == DOCUMENTS


@pytest.mark.parametrize("zipped", [False, True])
def test_an_upload_in_a_remote_storage_is_shared(run_shared, collection, editor, settings, s3, zipped):
    settings.STORAGES = settings.STORAGES | {"default": s3.storage}
    batch = uuid4()
    for path, data in ({"all.zip": samples.archive(NOTES | MAIL)} if zipped else NOTES | MAIL).items():
        stage(editor, batch, SimpleUploadedFile("file", data.encode() if isinstance(data, str) else data), path)
    assert_all_arrived_once(run_shared(start_upload(editor, batch, collection.root)))
    assert files_read_by_helpers() == len(NOTES | MAIL)
