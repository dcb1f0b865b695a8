"""Starting, running and cancelling jobs.

A job function is any module-level `def work(progress: Progress, **arguments) -> JSON | None`.
It may be run again after its worker was killed, so it must be safe to repeat. It should let the
errors of a lost database or a full disk through: the job then waits, and is run again too.
"""

import logging
import os
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import timedelta
from functools import partial
from typing import Any, NotRequired, TypedDict, Unpack

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _
from django_tasks import task

from topictree_site.jobs.attempts import attempt, claim
from topictree_site.jobs.models import Job, State
from topictree_site.jobs.progress import JobFailed, Progress
from topictree_site.jobs.recovery import recover_jobs, this_host
from topictree_site.jobs.terminal import progress_bar

logger = logging.getLogger(__name__)

FORGOTTEN_AFTER = timedelta(seconds=2)


class About(TypedDict):
    """These are fields of `Job`."""

    title: str
    lock: NotRequired[str]
    collection_id: NotRequired[int | None]
    user_id: NotRequired[int | None]


def enqueue(function: Callable[..., Any], arguments: Mapping[str, Any], **about: Unpack[About]) -> Job:
    """Hands work to a worker. If the very same is already waiting, last of its lock, that job is returned."""
    job = _describe(function, arguments, about)
    with transaction.atomic():
        waiting = Job.objects.filter(state=State.QUEUED, function=job.function, in_foreground=False)
        candidates = waiting
        if job.lock:  # what waits behind it could undo its work
            candidates = Job.objects.filter(state=State.QUEUED, lock=job.lock).order_by("-pk")[:1]
        for other in candidates:
            # Held, so that it cannot start before the caller has committed the changes that it is meant to see.
            held = waiting.filter(pk=other.pk).select_for_update(no_key=True, skip_locked=True)
            if other.arguments == job.arguments and held:
                return other
        job.save()
        _wake_worker(job.pk)
    return job


def run_now(function: Callable[..., Any], arguments: Mapping[str, Any], **about: Unpack[About]) -> Job:
    """Does the work here, with a progress bar on a terminal. Raises JobFailed unless it ends well.

    The site shows the job and can cancel it, like any other.
    """
    job = _describe(function, arguments, about)
    job.in_foreground, job.heartbeat_at = True, timezone.now()
    job.host, job.pid = this_host(), os.getpid()
    job.save()
    with progress_bar() as watcher:
        progress = Progress(job, watcher)
        while not claim(job) and job.state == State.QUEUED:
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
    """Runs a waiting job, unless another worker has it or its lock is taken. Jobs of one lock keep their order."""
    job = Job.objects.filter(pk=job_id).first()
    if job and job.lock:  # messages can overtake one another; the job that runs instead wakes the next
        job = Job.objects.ready().filter(lock=job.lock, pk__lt=job.pk).order_by("pk").first() or job
    if job and claim(job):
        _run(job, Progress(job))


def execute_forgotten_job() -> bool:
    """Runs the oldest job that was handed back, or whose message was lost. Says whether there was one."""
    job = Job.objects.ready().filter(created_at__lt=timezone.now() - FORGOTTEN_AFTER).order_by("pk").first()
    if job:
        execute(job.pk)
    return bool(job)


@task()
def run_job(job_id: int) -> None:
    with suppress(SystemExit):  # the worker knows that it is to stop; the queue would log a failure
        execute(job_id)


def _describe(function: Callable[..., Any], arguments: Mapping[str, Any], about: About) -> Job:
    job = Job(function=f"{function.__module__}.{function.__qualname__}", arguments=dict(arguments), **about)
    job.title = str(job.title)
    return job


def _run(job: Job, progress: Progress) -> None:
    attempt(job, progress)
    if job.lock and (following := Job.objects.ready().filter(lock=job.lock).order_by("pk").first()):
        _wake_worker(following.pk)


def _wake_worker(job_id: int) -> None:
    transaction.on_commit(partial(_send_message, job_id))


def _send_message(job_id: int) -> None:
    try:
        run_job.enqueue(job_id)
    except Exception as error:
        logger.warning("Job %s is stored, and starts a little later; the queue cannot be reached: %r", job_id, error)
