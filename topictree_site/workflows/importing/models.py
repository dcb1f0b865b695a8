import hashlib
from datetime import timedelta
from typing import Self

from django.conf import settings
from django.db import models
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from topictree_site.jobs.models import ACTIVE_STATES, Job
from topictree_site.library.models import Collection, Document, Folder, User
from topictree_site.readers.dates import DAY_FIRST, MONTH_FIRST
from topictree_site.readers.fields import clean_path


class Schedule(models.IntegerChoices):
    NEVER = 0, _("Only when asked")
    HOURLY = 1, _("Every hour")
    DAILY = 24, _("Every day")
    WEEKLY = 168, _("Every week")


class DateOrder(models.TextChoices):
    UNSET = "", _("As the other dates show")
    DAY = DAY_FIRST, _("Day first: 1 February")
    MONTH = MONTH_FIRST, _("Month first: January 2")


class Source(models.Model):
    """A path on the server or, with a folder, what people upload into that folder."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="sources")
    path = models.TextField(_("path"), blank=True)  # for an uploaded list, its file name
    upload_folder = models.ForeignKey(Folder, models.CASCADE, null=True, related_name="+")
    shown_as = models.CharField(_("path as people type it"), max_length=500, blank=True)
    date_order = models.CharField(_("dates such as 01/02/2024"), max_length=20, choices=DateOrder, blank=True)
    every_hours = models.PositiveIntegerField(_("import again"), choices=Schedule, default=Schedule.NEVER)

    class Meta:
        ordering = ["path"]

    def __str__(self) -> str:
        return self.path or gettext("Uploaded files")

    @property
    def is_upload(self) -> bool:
        return self.upload_folder_id is not None

    @property
    def interval(self) -> timedelta:
        return timedelta(hours=self.every_hours)


class SourceFile(models.Model):
    """A file that was read to its end, so that it need not be read again while it is unchanged."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="files", db_index=False)
    # Not the path itself, which would outlive an erased document.
    path_digest = models.CharField(max_length=64)
    stamp = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["source", "path_digest"], name="source_file_key")]

    @staticmethod
    def digest_of(path: str) -> str:
        return hashlib.sha256(path.encode()).hexdigest()[:32]


class ReportQuerySet(models.QuerySet["Report"]):
    def visible_to(self, user: User) -> Self:
        """Admins see every report; others, those of their own uploads."""
        reports = self.filter(source__collection__in=Collection.objects.visible_to(user))
        if user.is_admin:
            return reports
        return reports.filter(user=user, source__upload_folder__in=Folder.objects.visible_to(user))

    def unfinished(self) -> Self:
        return self.filter(job__state__in=ACTIVE_STATES)

    def for_listing(self) -> Self:
        counted = self.annotate(problem_count=models.Count("problems"))
        return counted.select_related("job", "source").order_by("-pk")


class Report(models.Model):
    """What one import did, counted in documents."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="reports")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True)

    added = models.PositiveIntegerField(_("added"), default=0)
    updated = models.PositiveIntegerField(_("updated"), default=0)
    moved = models.PositiveIntegerField(_("moved"), default=0)
    unchanged = models.PositiveIntegerField(_("unchanged"), default=0)
    gone = models.PositiveIntegerField(_("gone from the source"), default=0)
    kept_out = models.PositiveIntegerField(_("kept out as erased"), default=0)
    skipped = models.PositiveIntegerField(_("system files skipped"), default=0)
    # The first few documents of an upload, for which the page suggests folders.
    arrivals = models.JSONField(default=list)

    objects = ReportQuerySet.as_manager()

    COUNTS = ("added", "updated", "moved", "unchanged", "gone", "kept_out", "skipped")

    class Meta:
        ordering = ["-pk"]

    @property
    def counts(self) -> list[tuple[str, int]]:
        shown = [name for name in self.COUNTS if name != "kept_out" or self.kept_out]  # few sites ever erase
        fields = [field for field in self._meta.fields if field.name in shown]
        return [(str(field.verbose_name), getattr(self, field.name)) for field in fields]

    def problems_for(self, user: User) -> "models.QuerySet[ReportedProblem]":
        readable = Document.objects.visible_to(user).filter(pk=models.OuterRef("document"))
        return self.problems.filter(models.Q(document=None) | models.Exists(readable))


class ReportedProblem(models.Model):
    report = models.ForeignKey(Report, models.CASCADE, related_name="problems")
    document = models.ForeignKey(Document, models.CASCADE, null=True, related_name="+")
    where = models.TextField()
    message = models.TextField()  # in English; translated when it is shown
    detail = models.TextField(blank=True)

    class Meta:
        ordering = ["where", "pk"]

    def __str__(self) -> str:
        detail = f" ({self.detail})" if self.detail else ""
        return f"{self.where or '.'}: {self.cause}{detail}"

    @property
    def cause(self) -> str:
        return gettext(self.message)


class ShareState(models.TextChoices):
    OPEN = "open"
    TAKEN = "taken"
    DELIVERED = "delivered"
    RETURNED = "returned"  # unfinished, for the import to read itself


class Share(models.Model):
    """Some files of a running import, on offer to other workers."""

    report = models.ForeignKey(Report, models.CASCADE, related_name="+")
    state = models.CharField(max_length=10, choices=ShareState, default=ShareState.OPEN)
    helper = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    entries = models.BinaryField()


class Delivery(models.Model):
    """Some of what a helper has read of its share."""

    share = models.ForeignKey(Share, models.CASCADE, related_name="+")
    steps = models.BinaryField()


class StagedFile(models.Model):
    """An uploaded file that waits in storage to be read."""

    batch = models.UUIDField(db_index=True)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    path = models.TextField()  # as it lay in the dropped folder
    modified = models.FloatField()  # Unix time
    size = models.BigIntegerField()
    storage_name = models.CharField(max_length=100)
    created_at = models.DateTimeField(auto_now_add=True)

    @property
    def tidy_path(self) -> str:
        """Two files can have the same one, if their names differ only in spaces or in how accents are coded."""
        return clean_path(self.path) or "_"
