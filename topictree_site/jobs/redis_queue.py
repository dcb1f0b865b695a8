"""The queue in Redis, worked off by RQ."""

from typing import Any

import django_rq
import django_tasks_rq
from rq import SimpleWorker


class _Worker(SimpleWorker):
    """It does not fork, so that the builder stays loaded from one job to the next."""

    def _install_signal_handlers(self) -> None:
        """Ours stay in place: they hand a job back instead of waiting for its end."""

    def subscribe(self) -> None:
        """Jobs are cancelled through the database, so no thread need listen for RQ's commands."""

    def dequeue_job_and_maintain_ttl(self, timeout: int | None, max_idle_time: int | None = None) -> Any:
        # RQ's own would wait here for Redis to come back, while there is work in the database.
        return self.queue_class.dequeue_any(
            self.queues, None, connection=self.connection, job_class=self.job_class, serializer=self.serializer
        )


class RedisQueue:
    def __init__(self) -> None:
        self._queue = django_rq.get_queue(job_class=django_tasks_rq.Job)

    def has_messages(self) -> bool:
        return not self._queue.is_empty()

    def run_next(self) -> None:
        queue = django_rq.get_queue(job_class=django_tasks_rq.Job)  # a worker lengthens its connection's timeout
        worker = _Worker([queue], connection=queue.connection, job_class=queue.job_class, serializer=queue.serializer)
        worker.work(burst=True, max_jobs=1, logging_level="WARNING")
