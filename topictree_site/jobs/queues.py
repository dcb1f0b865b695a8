"""The worker's side of the queue. Messages only wake workers: the table of jobs is what counts."""

from typing import Protocol

from django.conf import settings
from django.utils.crypto import get_random_string
from django_tasks_db.management.commands.db_worker import Worker
from django_tasks_db.models import DBTaskResult


class Queue(Protocol):
    def has_messages(self) -> bool:
        """Raises if the queue cannot be reached."""

    def run_next(self) -> None: ...


class DatabaseQueue:
    def has_messages(self) -> bool:
        # The queue's own polling takes SQLite's write lock, which is too dear twenty times a second.
        return DBTaskResult.objects.ready().exists()

    def run_next(self) -> None:
        Worker(
            queue_names=["*"],
            excluded_queue_names=[],
            backend_name="default",
            worker_id=get_random_string(32),
            interval=0,
            batch=True,
            startup_delay=False,
            max_tasks=1,
        ).run()


def open_queue() -> Queue:
    if not settings.REDIS_URL:
        return DatabaseQueue()
    from topictree_site.jobs.redis_queue import RedisQueue  # an extra

    return RedisQueue()
