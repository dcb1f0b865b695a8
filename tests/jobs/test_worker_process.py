from tests.jobs import work
from tests.waiting import until
from topictree_site.jobs.models import Job, State
from topictree_site.jobs.running import enqueue


def test_a_job_outlives_a_stopped_worker_and_a_killed_one(start_command, tmp_path):
    job = enqueue(work.wait_for, {"path": str(tmp_path / "go")}, title="Wait", lock="a")
    row = Job.objects.filter(pk=job.pk)

    stopped = start_command("worker")
    until(row.filter(pid=stopped.pid, stage="Waiting").exists)
    stopped.terminate()
    assert stopped.wait(10) == 0
    assert row.values_list("state", "crashes").get() == (State.QUEUED, 0)

    killed = start_command("worker")
    until(row.filter(pid=killed.pid, state=State.RUNNING).exists)
    killed.kill()
    killed.wait()

    (tmp_path / "go").touch()
    last = start_command("worker")
    until(row.filter(state=State.DONE, crashes=1).exists)

    # As if the database had gone between storing a claim and saying so.
    row.update(state=State.RUNNING)
    until(row.filter(state=State.DONE, pid=last.pid, attempts=4).exists)
