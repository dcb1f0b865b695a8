from datetime import timedelta
from typing import Any, Self

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _


class State(models.TextChoices):
    QUEUED = "queued", _("Waiting")
    RUNNING = "running", _("Running")
    DONE = "done", _("Done")
    FAILED = "failed", _("Failed")
    CANCELLED = "cancelled", _("Cancelled")


ACTIVE_STATES = (State.QUEUED, State.RUNNING)


class JobQuerySet(models.QuerySet["Job"]):
    def active(self) -> Self:
        return self.filter(state__in=ACTIVE_STATES)

    def ready(self) -> Self:
        """Those that a worker could start now."""
        taken = Job.objects.filter(state=State.RUNNING).exclude(lock="").values("lock")
        waiting = self.filter(state=State.QUEUED, in_foreground=False)
        return waiting.exclude(lock__in=taken).exclude(not_before__gt=timezone.now())

    def requeue(self, **fields: Any) -> None:
        """Hands running jobs back, unless somebody has cancelled them meanwhile."""
        waiting = {"state": State.QUEUED, "stage": "", "fraction": 0, "detail": ""}
        self.filter(cancel_requested=False).update(**waiting | fields)
        self.filter(state=State.RUNNING).update(state=State.CANCELLED, finished_at=timezone.now())


class Job(models.Model):
    """One run of long work, in a worker or in the foreground of a command."""

    function = models.CharField(max_length=200)  # its dotted path
    arguments = models.JSONField(default=dict)
    title = models.TextField()
    lock = models.CharField(max_length=100, blank=True)  # jobs that share one run in turn
    collection_id = models.BigIntegerField(null=True, db_index=True)
    user_id = models.BigIntegerField(null=True)
    in_foreground = models.BooleanField(default=False)

    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    stage = models.CharField(max_length=200, blank=True)
    fraction = models.FloatField(default=0)
    detail = models.TextField(blank=True)
    result = models.JSONField(null=True)
    error = models.TextField(blank=True)
    cancel_requested = models.BooleanField(default=False)

    attempts = models.PositiveSmallIntegerField(default=0)
    crashes = models.PositiveSmallIntegerField(default=0)  # the attempts whose process died
    not_before = models.DateTimeField(null=True)  # set while a trouble is waited out
    host = models.CharField(max_length=255, blank=True)
    pid = models.IntegerField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)
    started_at = models.DateTimeField(null=True)
    heartbeat_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    objects = JobQuerySet.as_manager()

    class Meta:
        ordering = ["-pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["lock"],
                condition=models.Q(state="running") & ~models.Q(lock=""),
                name="one_running_job_a_lock",
            )
        ]

    def __str__(self) -> str:
        return self.title

    @property
    def is_active(self) -> bool:
        return self.state in ACTIVE_STATES

    @property
    def percent(self) -> int:
        return int(self.fraction * 100)

    @property
    def duration(self) -> timedelta | None:
        if not self.started_at:
            return None
        return (self.finished_at or timezone.now()) - self.started_at


class Tick(models.Model):
    """When a periodic function last ran, so that only one of several workers runs it."""

    name = models.CharField(max_length=200, primary_key=True)
    at = models.DateTimeField()
