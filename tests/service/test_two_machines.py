"""Two machines, each with a web process, a worker and a data folder, that share PostgreSQL, Redis and a bucket."""

import os
from itertools import cycle

import pytest
from redis import Redis

from tests.conftest import PASSWORD
from tests.jobs import work
from tests.servers import require
from tests.service.sites import PATIENCE, Site, add_person, admin_token, import_later, write_drive
from tests.waiting import until
from topictree_site.jobs.models import Job, State
from topictree_site.jobs.running import cancel, enqueue
from topictree_site.library.collections import create_collection
from topictree_site.library.models import Document
from topictree_site.trees.models import Build

FILES = 150


@pytest.fixture
def machines(tmp_path_factory, postgresql, redis, s3):
    shared = {"DATABASE_URL": postgresql.url, "REDIS_URL": redis.url, "TOPICTREE_WORKERS": "1", **s3.environment}
    machines = [Site(tmp_path_factory.mktemp("machine"), **shared) for _ in range(2)]
    taskset = require("taskset")
    for machine, core in zip(machines, cycle(os.sched_getaffinity(0))):
        machine.prefix = [taskset, "--cpu-list", str(core)]  # or one would read the drive in no time
    with machines[0].as_default():
        yield machines
    for machine in machines:
        machine.stop()


def test_what_is_done_on_one_machine_is_there_on_the_other(machines, redis, tmp_path):
    one, other = [web.ready() for web in [machine.serve() for machine in machines]]  # together, on no tables
    collection, token = create_collection("Handbook"), admin_token()
    add_person("ada")
    assert one.sign_in("ada", PASSWORD).status_code == 302
    page = other.client.get(f"{other.url}/c/{collection.pk}/", cookies=one.client.cookies, allow_redirects=False)
    assert page.status_code == 200

    for number, web in enumerate((one, other)):
        web.ready(token)
        enqueue(work.wait_for, {"path": str(tmp_path / f"go {number}")}, title="Wait")
    until(lambda: Job.objects.filter(state=State.RUNNING).count() == 2, PATIENCE)  # both workers are up
    for job in Job.objects.active():
        cancel(job)

    importing = import_later(_drive_that_is_slow_to_read(tmp_path / "drive"))
    until(lambda: not Job.objects.active().exists(), PATIENCE)
    importing.refresh_from_db()
    helping = Job.objects.filter(function__endswith=".help_import", result__files__gt=0)
    assert importing.state == State.DONE and helping.exclude(pid=importing.pid).exists()

    for web in (one, other):
        assert web.api("POST", f"collections/{collection.pk}/rebuild", json={}).status_code == 202
    assert one.upload({"payslip.txt": "Salaries are paid monthly."}, collection.pk).status_code == 202
    machines[0].assert_sound(FILES + 1)
    uploaded = Document.objects.get(filename="payslip.txt")
    assert other.api("GET", f"documents/{uploaded.pk}/download").text == "Salaries are paid monthly."
    hits = other.api("GET", f"collections/{collection.pk}/search", params={"q": "monthly"})
    assert hits.status_code == 200 and "payslip" in hits.text
    trees = [web.api("GET", f"collections/{collection.pk}/trees/se") for web in (one, other)]
    assert trees[0].status_code == 200 and trees[0].json() == trees[1].json()
    assert Build.objects.filter(is_live=True).count() == 1

    assert Redis.from_url(redis.url).zcard("rq:finished:default")
    until(lambda: all(one.health()["checks"][name] for name in ("database", "files", "queue", "workers")))
    assert [path for machine in machines for path in machine.data.rglob("*")] == []
    assert all("Traceback" not in machine.log for machine in machines)


def _drive_that_is_slow_to_read(folder):
    for path in list(write_drive(folder, FILES).rglob("*.txt")):
        path.with_suffix(".md").write_text(path.read_text() + "\n- *to* **do**" * 600)
        path.unlink()
    return folder
