import signal

from django.db import connection
from redis import Redis

from tests.service.sites import (
    DOCUMENTS,
    MORE,
    PATIENCE,
    admin_token,
    freeze_in_a_rebuild,
    freeze_when,
    import_later,
    is_half_imported,
    is_saving,
    only_on,
)
from tests.waiting import until
from topictree_site.jobs.models import Job, State
from topictree_site.library.models import Document
from topictree_site.trees.models import Build


@only_on("postgresql")
def test_the_database_crashes_during_an_import_and_while_a_build_is_saved(site, large_drive, postgresql_server):
    worker, web = site.start("worker"), site.serve().ready(admin_token())

    def crash():
        postgresql_server.stop()
        try:
            worker.send_signal(signal.SIGCONT)
            until(lambda: web.health()["status"] == "down")
            page = web.client.get(f"{web.url}/", cookies={"sessionid": "somebody-who-was-signed-in"})
            assert page.status_code == 503 and "cannot be reached" in page.text
            assert web.api("GET", "collections").status_code == 503
        finally:
            postgresql_server.start()
            connection.close()

    rebuilding = freeze_in_a_rebuild(worker, is_saving)
    live = Build.objects.get(is_live=True)
    crash()
    site.assert_sound(DOCUMENTS)
    assert Build.objects.get(is_live=True).number == live.number + 1

    document = Document.objects.first()
    assert web.api("PATCH", f"documents/{document.pk}", json={"title": "Acknowledged"}).status_code == 200
    importing = import_later(large_drive)
    freeze_when(worker, is_half_imported)
    crash()
    site.assert_sound(DOCUMENTS + MORE)
    assert web.api("GET", f"documents/{document.pk}").json()["title"] == "Acknowledged"
    jobs = Job.objects.filter(pk__in=[rebuilding.pk, importing.pk])
    assert [(job.state, job.pid, job.attempts > 1) for job in jobs] == [(State.DONE, worker.pid, True)] * 2


@only_on("postgresql")
def test_redis_loses_its_messages_stays_away_and_comes_back(site, redis):
    site.environment["REDIS_URL"] = redis.url
    web = site.serve().ready(admin_token())
    assert web.upload({"lost.txt": "This payslip's message is lost."}).status_code == 202
    redis.stop()
    redis.start()
    worker = site.start("worker")
    site.assert_sound(DOCUMENTS + 1)

    freeze_in_a_rebuild(worker, is_saving)
    redis.stop()
    worker.send_signal(signal.SIGCONT)
    assert web.upload({"unsent.txt": "This payslip's message is never sent."}).status_code == 202
    until(lambda: not web.health()["checks"]["queue"])
    assert web.health()["status"] == "degraded"
    site.assert_sound(DOCUMENTS + 2)

    redis.start()
    assert web.upload({"sent.txt": "This payslip's message arrives."}).status_code == 202
    until(lambda: Redis.from_url(redis.url).zcard("rq:finished:default"), PATIENCE)
    site.assert_sound(DOCUMENTS + 3)
    assert worker.poll() is None
