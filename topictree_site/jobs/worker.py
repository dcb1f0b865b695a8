"""A worker process: it runs one job at a time, and beside that watches for lost jobs and due schedules."""

import logging
import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

from django.db import connection

from topictree_site.jobs.periodic import run_due_hooks
from topictree_site.jobs.progress import HEARTBEAT_SECONDS
from topictree_site.jobs.queues import open_queue
from topictree_site.jobs.recovery import hand_back_own_jobs, recover_jobs
from topictree_site.jobs.running import execute_forgotten_job

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.05
WATCH_SECONDS = 1.0
NICENESS = 10  # pages come first


def work() -> None:
    """Runs until it is told to stop."""
    stop = threading.Event()

    def interrupt(number: int, frame: FrameType | None) -> None:
        if not stop.is_set():
            stop.set()
            raise SystemExit(0)  # a job that is under way goes back to the queue

    os.nice(NICENESS)
    signal.signal(signal.SIGTERM, interrupt)
    signal.signal(signal.SIGINT, interrupt)
    threading.Thread(target=_watch, args=(stop,), daemon=True).start()
    queue, messages, table = open_queue(), _Service("take messages from the queue"), _Service("look for waiting jobs")
    look_at = 0.0
    while not stop.is_set():
        was_busy = False
        with messages.used():
            if queue.has_messages():
                queue.run_next()
                was_busy = True
        if time.monotonic() >= look_at and not stop.is_set():
            look_at = time.monotonic() + WATCH_SECONDS
            with table.used():
                hand_back_own_jobs()
                if execute_forgotten_job():
                    was_busy, look_at = True, 0
        if not (was_busy or stop.is_set()):
            time.sleep(WATCH_SECONDS if messages.is_away else POLL_SECONDS)


def _watch(stop: threading.Event) -> None:
    watching = _Service("watch jobs and schedules")
    while not stop.is_set():
        with watching.used():
            if watching.is_away:  # the silence of other workers was the database's: let them be heard first
                connection.ensure_connection()
                stop.wait(2 * HEARTBEAT_SECONDS)
            recover_jobs()
            run_due_hooks()
        stop.wait(WATCH_SECONDS)


class _Service:
    """Something that may be away for a while. A worker outlives that, and says so once."""

    def __init__(self, purpose: str) -> None:
        self.purpose = purpose
        self.is_away = False

    @contextmanager
    def used(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if not self.is_away:
                logger.warning("The worker cannot %s: %r", self.purpose, error)
            self.is_away = True
            connection.close_if_unusable_or_obsolete()
        else:
            if self.is_away:
                logger.warning("The worker can %s again.", self.purpose)
            self.is_away = False
