import signal
from dataclasses import replace
from itertools import pairwise

from django.db import connection
from django.db.models import F

from tests.jobs import work
from tests.service.sites import (
    DOCUMENTS,
    PATIENCE,
    freeze_in_a_rebuild,
    freeze_when,
    is_building,
    only_on,
    unfinished_builds,
)
from tests.waiting import until
from topictree_site.jobs.models import Job, State
from topictree_site.jobs.recovery import SILENCE_HERE
from topictree_site.jobs.running import enqueue
from topictree_site.library.models import Collection
from topictree_site.trees.models import Build
from topictree_site.workflows.rebuilding import jobs_of, last_settings, lock_of, start_rebuild


def test_two_workers_and_a_command_take_turns(site, tmp_path):
    collection = Collection.objects.get()
    # Everybody is held at the starting line, one of the workers with the collection's lock.
    for lock in (lock_of(collection.pk), ""):
        enqueue(work.wait_for, {"path": str(tmp_path / f"go{bool(lock)}")}, title="Wait", lock=lock)
        site.start("worker")
    until(lambda: Job.objects.filter(state=State.RUNNING).count() == 2, PATIENCE)
    command = site.start("rebuild")
    until(Job.objects.active().filter(in_foreground=True).exists, PATIENCE)
    for seed in (1, 2, 3):
        start_rebuild(collection, replace(last_settings(collection), seed=seed))
    for name in ("goTrue", "goFalse"):
        (tmp_path / name).touch()

    assert command.wait(PATIENCE) == 0
    site.assert_sound(DOCUMENTS)
    jobs = jobs_of(collection).order_by("started_at")
    assert [job.state for job in jobs] == [State.DONE] * 5
    assert all(first.finished_at <= second.started_at for first, second in pairwise(jobs))
    builds = list(Build.objects.order_by("number"))
    assert [(build.number, build.is_live) for build in builds] == [(number, number == 5) for number in range(1, 6)]
    assert all(second.previous == first for first, second in pairwise(builds))


@only_on("postgresql")
def test_a_worker_that_was_taken_for_dead_leaves_its_successor_alone(site):
    sleeper = site.start("worker")
    job = freeze_in_a_rebuild(sleeper, lambda: is_building() and _nobody_is_in_a_transaction())
    row, its_build = Job.objects.filter(pk=job.pk), unfinished_builds().get()
    row.update(heartbeat_at=F("heartbeat_at") - SILENCE_HERE)

    successor = site.start("worker")
    others = unfinished_builds().exclude(pk=its_build.pk)
    freeze_when(successor, lambda: others.exists() and _nobody_is_in_a_transaction())
    sleeper.send_signal(signal.SIGCONT)
    after = enqueue(work.add, {"a": 1, "b": 2}, title="Sum")
    until(Job.objects.filter(pk=after.pk, state=State.DONE).exists, PATIENCE)
    assert row.values_list("state", "pid").get() == (State.RUNNING, successor.pid)
    wanted = others.get()

    successor.send_signal(signal.SIGCONT)
    site.assert_sound(DOCUMENTS)
    assert Build.objects.get(is_live=True) == wanted


def _nobody_is_in_a_transaction():
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1 FROM pg_stat_activity WHERE xact_start IS NOT NULL AND pid <> pg_backend_pid()")
        return not cursor.fetchall()
