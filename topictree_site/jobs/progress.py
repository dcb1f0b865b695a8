"""What a job function reports to, and the thread that tells the database."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.db import Error, connection
from django.utils import timezone

from topictree_site.jobs.models import Job, JobQuerySet, State

logger = logging.getLogger(__name__)

REPORT_SECONDS = 0.25
HEARTBEAT_SECONDS = 2.0


class Cancelled(Exception):
    """Raised by `progress(…)` once somebody has cancelled the job."""


class JobFailed(Exception):
    """Ends a job with a message for the user."""


class Progress:
    """Call it as often as you like: it touches no database. `Progress()` reports to nobody."""

    def __init__(self, job: Job | None = None, watcher: Callable[["Progress"], None] | None = None) -> None:
        self.job = job
        self.stage = ""
        self.fraction = 0.0
        self.detail = ""
        self.cancelled = False
        self._watcher = watcher

    def __call__(self, stage: str, fraction: float, detail: str = "") -> None:
        """`fraction` is that of the whole job; `stage` and `detail` are shown to people."""
        if self.cancelled:
            raise Cancelled
        self.stage, self.detail = str(stage), str(detail)
        self.fraction = min(max(float(fraction), 0.0), 1.0)
        if self._watcher:
            self._watcher(self)

    def part(self, start: float, end: float) -> Callable[..., None]:
        """For a step that counts from 0 to 1 but is only this span of the job."""
        return lambda stage, fraction, detail="": self(stage, start + (end - start) * fraction, detail)


def this_attempt(job: Job) -> JobQuerySet:
    """The job's row, unless it has ended or was handed to another worker."""
    return Job.objects.filter(pk=job.pk, state=State.RUNNING, attempts=job.attempts)


@contextmanager
def heartbeat(job: Job, progress: Progress) -> Iterator[None]:
    if connection.in_atomic_block:  # no other connection can see the job
        yield
        return
    stop = threading.Event()
    thread = threading.Thread(target=_beat, args=(job, progress, stop), daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def _beat(job: Job, progress: Progress, stop: threading.Event) -> None:
    written: dict[str, object] = {}
    written_at = time.monotonic()
    while not stop.wait(REPORT_SECONDS):
        report = {"stage": progress.stage, "fraction": progress.fraction, "detail": progress.detail}
        try:
            if not this_attempt(job).filter(cancel_requested=False).exists():
                progress.cancelled = True
            if report != written or time.monotonic() - written_at > HEARTBEAT_SECONDS:
                this_attempt(job).update(heartbeat_at=timezone.now(), **report)
                written, written_at = report, time.monotonic()
        except Error as error:
            logger.warning("Job %s missed a heartbeat: %s", job.pk, error)
            connection.close()
            stop.wait(HEARTBEAT_SECONDS)
    connection.close()
