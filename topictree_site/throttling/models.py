from django.conf import settings
from django.db import models


class Allowance(models.Model):
    """What one person has left under one limit. It is in the database, which all web processes share."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+", db_index=False)
    limit = models.CharField(max_length=20)
    full_at = models.FloatField()  # Unix time; each request puts it off

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "limit"], name="allowance_key")]
