"""One attempt at a job: claiming it, calling its function, and storing how that ended."""

import logging
import os
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from itertools import count
from typing import Any

from django.db import Error, IntegrityError, connection, transaction
from django.db.models import F
from django.utils import timezone
from django.utils.module_loading import import_string

from topictree_site.jobs.models import Job, State
from topictree_site.jobs.progress import Cancelled, JobFailed, Progress, heartbeat, this_attempt
from topictree_site.jobs.recovery import this_host
from topictree_site.jobs.troubles import causes_of, passing_trouble

logger = logging.getLogger(__name__)

LONGEST_PAUSE_SECONDS = 300
PATIENCE = timedelta(days=3)  # a long weekend


def claim(job: Job) -> bool:
    """False if the job is not waiting, or its lock is taken."""
    now = timezone.now()
    try:
        with transaction.atomic():
            claimed = Job.objects.filter(pk=job.pk, state=State.QUEUED).update(
                state=State.RUNNING,
                attempts=F("attempts") + 1,
                detail="",
                host=this_host(),
                pid=os.getpid(),
                started_at=now,
                heartbeat_at=now,
            )
            job.refresh_from_db()
    except IntegrityError:
        return False
    return bool(claimed)


def attempt(job: Job, progress: Progress) -> None:
    """Runs a claimed job."""
    try:
        with heartbeat(job, progress):
            result = import_string(job.function)(progress, **job.arguments)
        _finish(job, State.DONE, result=result, fraction=1, stage=progress.stage, detail="")
    except Cancelled:
        _finish(job, State.CANCELLED)
    except BaseException as error:
        for cause in causes_of(error):
            if isinstance(cause, SystemExit | KeyboardInterrupt):
                _hand_back(job)
                raise cause from None
        _fail_or_postpone(job, error)


def _hand_back(job: Job) -> None:
    """The process was told to stop. If the database is away, the job is found abandoned later."""
    with suppress(Error):
        if job.in_foreground:
            this_attempt(job).update(state=State.CANCELLED, finished_at=timezone.now())
        else:
            this_attempt(job).requeue()


def _fail_or_postpone(job: Job, error: BaseException) -> None:
    trouble = passing_trouble(error)
    if trouble and not job.in_foreground and timezone.now() - job.created_at < PATIENCE:
        pause = min(2**job.attempts, LONGEST_PAUSE_SECONDS)
        logger.warning("Job %s (%s) is tried again in %d s: %r", job.pk, job.function, pause, error)
        not_before = timezone.now() + timedelta(seconds=pause)
        _insist(job, lambda: this_attempt(job).requeue(detail=trouble, not_before=not_before))
    elif trouble or isinstance(error, JobFailed):
        _finish(job, State.FAILED, error=trouble or str(error))
    else:
        logger.error("Job %s (%s) failed", job.pk, job.function, exc_info=error)
        # No database stores a lone surrogate, and PostgreSQL no NUL.
        cause = f"{type(error).__name__}: {error}".replace("\0", "").encode(errors="replace").decode()
        _finish(job, State.FAILED, error=cause)


def _finish(job: Job, state: State, **fields: Any) -> None:
    _insist(job, lambda: this_attempt(job).update(state=state, finished_at=timezone.now(), **fields))


def _insist(job: Job, write: Callable[[], object]) -> None:
    """A worker that went on without storing the end of a job would leave it running. A command gives up."""
    for retries in count():
        try:
            write()
            return
        except Error as error:
            trouble = passing_trouble(error)
            if not trouble or connection.in_atomic_block:
                raise
            if job.in_foreground and retries:
                raise JobFailed(trouble) from error
            connection.close()
            time.sleep(1)
