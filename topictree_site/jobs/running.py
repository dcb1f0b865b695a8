"""Starting, running and cancelling jobs.

A job function is any module-level `def work(progress: Progress, **arguments) -> JSON | None`.
It may be run again after its worker was killed, so it must be safe to repeat.
"""

import logging
import os
import socket
import time
from collections.abc import Callable, Mapping
from datetime import timedelta
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import F, Q
from django.utils import timezone
from django.utils.module_loading import import_string
from django.utils.translation import gettext as _
from django_tasks import task

from topictree_site.jobs.models import Job, State
from topictree_site.jobs.progress import Cancelled, JobFailed, Progress, heartbeat, this_attempt
from topictree_site.jobs.recovery import recover_jobs
from topictree_site.jobs.terminal import progress_bar

logger = logging.getLogger(__name__)

REMINDER = timedelta(seconds=30)


def enqueue(
    function: Callable[..., Any],
    arguments: Mapping[str, Any],
    *,
    title: str,
    lock: str = "",
    collection_id: int | None = None,
    user_id: int | None = None,
) -> Job:
    """Hands work to a worker. If the very same is already waiting, that job is returned."""
    job = _describe(function, arguments, title, lock, collection_id, user_id)
    with transaction.atomic():
        waiting = Job.objects.filter(state=State.QUEUED, function=job.function, in_foreground=False)
        for other in waiting:
            if other.arguments == job.arguments:
                return other
        job.save()
        wake_worker(job.pk)
    return job


def run_now(
    function: Callable[..., Any],
    arguments: Mapping[str, Any],
    *,
    title: str,
    lock: str = "",
    collection_id: int | None = None,
    user_id: int | None = None,
) -> Job:
    """Does the work here, with a progress bar on a terminal. Raises JobFailed unless it ends well.

    The site shows the job and can cancel it, like any other.
    """
    job = _describe(function, arguments, title, lock, collection_id, user_id)
    job.in_foreground, job.heartbeat_at = True, timezone.now()
    job.host, job.pid = socket.gethostname(), os.getpid()
    job.save()
    with progress_bar() as watcher:
        progress = Progress(job, watcher)
        while not _claim(job) and job.state == State.QUEUED:
            progress(_("Waiting for another job"), 0)
            Job.objects.filter(pk=job.pk).update(heartbeat_at=timezone.now())
            recover_jobs()
            time.sleep(0.5)
        if job.state == State.RUNNING:
            _run(job, progress)
    job.refresh_from_db()
    if job.state != State.DONE:
        raise JobFailed(job.error or _("The job was cancelled."))
    return job


def cancel(job: Job) -> None:
    """A waiting job ends at once; a running one, at its next report of progress."""
    row = Job.objects.filter(pk=job.pk)
    row.filter(state=State.QUEUED).update(state=State.CANCELLED, finished_at=timezone.now())
    row.filter(state=State.RUNNING).update(cancel_requested=True)


def execute(job_id: int) -> None:
    """Runs a waiting job, unless another worker has it or its lock is taken."""
    job = Job.objects.filter(pk=job_id).first()
    if job and _claim(job):
        _run(job, Progress(job))


@task()
def run_job(job_id: int) -> None:
    execute(job_id)


def wake_worker(job_id: int) -> None:
    transaction.on_commit(lambda: run_job.enqueue(job_id))


def wake_forgotten_jobs() -> None:
    """Queues again the waiting jobs that could run: their message died with a worker or a web process."""
    now = timezone.now()
    taken = Job.objects.filter(state=State.RUNNING).exclude(lock="").values("lock")
    waiting = Job.objects.filter(state=State.QUEUED, in_foreground=False).exclude(lock__in=taken)
    overdue = waiting.filter(
        Q(heartbeat_at=None) | Q(heartbeat_at__lt=now - REMINDER), created_at__lt=now - REMINDER / 10
    )
    for pk in list(overdue.order_by("pk").values_list("pk", flat=True)):
        if overdue.filter(pk=pk).update(heartbeat_at=now):
            wake_worker(pk)


def _describe(
    function: Callable[..., Any],
    arguments: Mapping[str, Any],
    title: str,
    lock: str,
    collection_id: int | None,
    user_id: int | None,
) -> Job:
    return Job(
        function=f"{function.__module__}.{function.__qualname__}",
        arguments=dict(arguments),
        title=str(title),
        lock=lock,
        collection_id=collection_id,
        user_id=user_id,
    )


def _claim(job: Job) -> bool:
    now = timezone.now()
    try:
        with transaction.atomic():
            claimed = Job.objects.filter(pk=job.pk, state=State.QUEUED).update(
                state=State.RUNNING,
                attempts=F("attempts") + 1,
                host=socket.gethostname(),
                pid=os.getpid(),
                started_at=now,
                heartbeat_at=now,
            )
    except IntegrityError:  # its lock is taken
        claimed = 0
    job.refresh_from_db()
    return bool(claimed)


def _run(job: Job, progress: Progress) -> None:
    try:
        with heartbeat(job, progress):
            result = import_string(job.function)(progress, **job.arguments)
        _finish(job, State.DONE, result=result, fraction=1, stage=progress.stage, detail="")
    except Cancelled:
        _finish(job, State.CANCELLED)
    except JobFailed as error:
        _finish(job, State.FAILED, error=str(error))
    except Exception as error:
        logger.exception("Job %s (%s) failed", job.pk, job.function)
        _finish(job, State.FAILED, error=f"{type(error).__name__}: {error}")
    except BaseException:  # the process was told to stop
        if job.in_foreground:
            _finish(job, State.CANCELLED)
        else:
            this_attempt(job).update(state=State.QUEUED, attempts=job.attempts - 1)
            wake_worker(job.pk)
        raise


def _finish(job: Job, state: State, **fields: Any) -> None:
    this_attempt(job).update(state=state, finished_at=timezone.now(), **fields)
    if job.lock:
        waiting = Job.objects.filter(lock=job.lock, state=State.QUEUED, in_foreground=False)
        if following := waiting.order_by("pk").first():
            wake_worker(following.pk)
