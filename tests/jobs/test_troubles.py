import errno
import socket

import psycopg
import pytest
from botocore.exceptions import EndpointConnectionError
from django.db import DatabaseError, connection, transaction
from django.utils import timezone
from storages.backends.s3 import S3Storage

from tests.jobs import work
from topictree_site.jobs.attempts import PATIENCE
from topictree_site.jobs.models import Job, State
from topictree_site.jobs.progress import JobFailed
from topictree_site.jobs.running import enqueue, execute, run_now
from topictree_site.jobs.troubles import passing_trouble


def test_a_job_waits_for_room_and_says_why_but_not_for_ever(db):
    job = enqueue(work.fill_the_disk, {}, title="Write")
    execute(job.pk)
    job.refresh_from_db()
    assert job.state == State.QUEUED and "disk is full" in job.detail
    assert not Job.objects.ready().exists()

    Job.objects.update(not_before=timezone.now(), created_at=timezone.now() - PATIENCE)
    execute(Job.objects.ready().get().pk)
    job.refresh_from_db()
    assert job.state == State.FAILED and "disk is full" in job.error


def test_a_command_does_not_wait(db):
    with pytest.raises(JobFailed, match="disk is full"):
        run_now(work.fill_the_disk, {}, title="Write")


def test_a_stop_is_a_stop_even_if_tidying_up_fails(db):
    with pytest.raises(SystemExit):
        execute(enqueue(work.stop_untidily, {}, title="Stop").pk)
    assert Job.objects.get().state == State.QUEUED


def test_a_cancelled_job_is_not_handed_back(db):
    Job.objects.create(state=State.RUNNING, cancel_requested=True)
    Job.objects.all().requeue()
    assert Job.objects.get().state == State.CANCELLED


def test_a_wrong_query_will_not_pass(db):
    with pytest.raises(DatabaseError) as failure, transaction.atomic():
        connection.cursor().execute("SELECT * FROM no_such_table")
    assert passing_trouble(failure.value) == ""


def test_a_bucket_that_is_away_will_come_back_and_a_missing_file_will_not(s3):
    with pytest.raises(FileNotFoundError) as failure:
        S3Storage(**s3.storage["OPTIONS"]).open("missing")
    assert passing_trouble(failure.value) == ""

    with socket.socket() as deaf, pytest.raises(EndpointConnectionError) as failure:
        deaf.bind(("127.0.0.1", 0))
        S3Storage(**s3.storage["OPTIONS"], endpoint_url=f"http://127.0.0.1:{deaf.getsockname()[1]}").open("any")
    assert "storage of files" in passing_trouble(failure.value)


@pytest.mark.parametrize(
    ("error", "words"),
    [
        (psycopg.errors.DiskFull(), "disk is full"),
        (psycopg.errors.DeadlockDetected(), "database is busy"),
        (psycopg.errors.ProgramLimitExceeded(), ""),
        (OSError(errno.EDQUOT, "Disk quota exceeded"), "disk is full"),
        (OSError(errno.ESTALE, "Stale file handle"), "storage of files"),
        (FileNotFoundError(errno.ENOENT, "No such file"), ""),
    ],
)
def test_a_trouble_is_found_behind_the_error_that_it_caused(error, words):
    later = RuntimeError()
    later.__context__ = error
    assert words in passing_trouble(later) and bool(passing_trouble(later)) == bool(words)
