from django.db import models
from django.utils.translation import gettext_lazy as _

from topictree_site.library.models import Collection


class Rhythm(models.TextChoices):
    NEVER = "never", _("Only when an admin asks")
    DRIFT = "drift", _("When a tenth of the documents have changed")
    DAILY = "daily", _("Daily, if anything has changed")
    WEEKLY = "weekly", _("Weekly, if anything has changed")


class Schedule(models.Model):
    collection = models.OneToOneField(Collection, models.CASCADE, related_name="rebuild_schedule")
    rhythm = models.CharField(_("rebuild"), max_length=10, choices=Rhythm, default=Rhythm.NEVER)
    tried_at = models.DateTimeField(null=True)
