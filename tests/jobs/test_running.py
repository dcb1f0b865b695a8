import os
from datetime import timedelta

import pytest
from django.utils import timezone

from tests.jobs import work
from tests.waiting import until
from topictree_site.jobs import periodic
from topictree_site.jobs.models import Job, State, Tick
from topictree_site.jobs.progress import JobFailed
from topictree_site.jobs.recovery import MAX_CRASHES, recover_jobs, this_host
from topictree_site.jobs.running import cancel, enqueue, execute, run_now


def test_a_job_in_the_foreground_returns_its_result(db):
    job = run_now(work.add, {"a": 1, "b": 2}, title="Sum")
    assert (job.state, job.result, job.percent) == (State.DONE, 3, 100)


@pytest.mark.parametrize(("function", "cause"), [(work.refuse, "file is missing"), (work.crash, "ZeroDivision")])
def test_a_failure_names_its_cause(db, function, cause):
    with pytest.raises(JobFailed, match=cause):
        run_now(function, {}, title="Doomed")
    assert Job.objects.get().state == State.FAILED


def test_the_same_work_waits_only_once(db):
    first, second, other = (enqueue(work.add, {"a": a, "b": 2}, title="Sum") for a in (1, 1, 5))
    assert first == second != other


def test_a_cancelled_job_does_not_start(run_jobs):
    cancel(enqueue(work.add, {"a": 1, "b": 2}, title="Sum"))
    run_jobs()
    assert Job.objects.values_list("state", "attempts").get() == (State.CANCELLED, 0)


def test_a_running_job_shows_progress_holds_its_lock_and_can_be_cancelled(worker, tmp_path):
    job = enqueue(work.wait_for, {"path": str(tmp_path / "never")}, title="Wait", lock="a")
    try:
        until(Job.objects.filter(stage="Waiting", fraction=0.25, detail="for a file").exists)
        following = enqueue(work.add, {"a": 1, "b": 2}, title="Sum", lock="a")
        execute(following.pk)
        assert Job.objects.get(pk=following.pk).state == State.QUEUED
    finally:
        cancel(job)
    until(Job.objects.filter(pk=following.pk, state=State.DONE).exists)
    assert Job.objects.get(pk=job.pk).state == State.CANCELLED


@pytest.mark.parametrize(
    ("host", "minutes", "crashes", "state"),
    [
        ("elsewhere", 1, 0, State.RUNNING),
        ("elsewhere", 3, 0, State.QUEUED),
        ("elsewhere", 3, MAX_CRASHES - 1, State.FAILED),
        (this_host(), 3, 0, State.RUNNING),
    ],
    ids=["briefly silent", "lost", "lost too often", "silent but alive"],
)
def test_a_silent_job_is_tried_again_a_bounded_number_of_times(db, host, minutes, crashes, state):
    silent_since = timezone.now() - timedelta(minutes=minutes)
    Job.objects.create(state=State.RUNNING, host=host, pid=os.getpid(), heartbeat_at=silent_since, crashes=crashes)
    recover_jobs()
    assert Job.objects.get().state == state


def test_a_periodic_function_runs_once_an_interval_even_if_another_fails(db, monkeypatch):
    monkeypatch.setattr(periodic, "_intervals", {})
    calls = []

    @periodic.periodic(seconds=60)
    def broken():
        raise RuntimeError

    @periodic.periodic(seconds=60)
    def count():
        calls.append(1)

    periodic.run_due_hooks()
    periodic.run_due_hooks()
    assert len(calls) == 1
    Tick.objects.update(at=timezone.now() - timedelta(seconds=61))
    periodic.run_due_hooks()
    assert len(calls) == 2


def test_the_same_work_waits_again_behind_other_work_of_its_lock(db):
    first, other, again, repeated = (enqueue(work.add, {"a": a, "b": 2}, title="Sum", lock="a") for a in (1, 5, 1, 1))
    assert first.pk < other.pk < again.pk == repeated.pk


def test_jobs_of_one_lock_run_in_order_whichever_message_comes_first(db):
    first, second = (enqueue(work.add, {"a": a, "b": 2}, title="Sum", lock="a") for a in (1, 5))
    execute(second.pk)
    assert list(Job.objects.filter(state=State.DONE)) == [first]
