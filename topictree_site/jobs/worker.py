"""A worker process: it runs one job at a time, and beside that watches for lost jobs and due schedules."""

import logging
import os
import signal
import threading
import time
from types import FrameType

from django.db import DatabaseError, connection
from django.utils.crypto import get_random_string
from django_tasks_db.management.commands.db_worker import Worker
from django_tasks_db.models import DBTaskResult

from topictree_site.jobs.periodic import run_due_hooks
from topictree_site.jobs.recovery import recover_jobs
from topictree_site.jobs.running import wake_forgotten_jobs

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.05
WATCH_SECONDS = 2.0


def work(parent_pid: int | None = None) -> None:
    """Runs until it is told to stop or, if one is given, its parent has gone."""
    stop = threading.Event()
    queue = Worker(
        queue_names=["*"],
        excluded_queue_names=[],
        backend_name="default",
        worker_id=get_random_string(32),
        interval=0,
        batch=True,
        startup_delay=False,
        max_tasks=None,
    )

    def interrupt(number: int, frame: FrameType | None) -> None:
        if queue.running:
            queue.running = False
            raise SystemExit(0)  # a job that is under way goes back to the queue

    signal.signal(signal.SIGTERM, interrupt)
    signal.signal(signal.SIGINT, interrupt)
    threading.Thread(target=_watch, args=(stop, parent_pid), daemon=True).start()
    try:
        while queue.running:
            try:
                # The queue's own polling takes SQLite's write lock, which is too dear twenty times a second.
                if DBTaskResult.objects.ready().exists():
                    queue.run()
                else:
                    time.sleep(POLL_SECONDS)
            except DatabaseError as error:
                logger.warning("The worker cannot use the database: %s", error)
                connection.close()
                time.sleep(WATCH_SECONDS)
    finally:
        stop.set()


def _watch(stop: threading.Event, parent_pid: int | None) -> None:
    while not stop.is_set():
        if parent_pid and os.getppid() != parent_pid:
            os.kill(os.getpid(), signal.SIGTERM)
        try:
            recover_jobs()
            wake_forgotten_jobs()
            run_due_hooks()
        except DatabaseError as error:
            logger.warning("The worker cannot use the database: %s", error)
            connection.close()
        stop.wait(WATCH_SECONDS)
