from django.db import models

from topictree_site.library.models.people import User


class Identity(models.Model):
    """Who a person is at the OpenID Connect provider. Names and addresses change hands; these two never do."""

    user = models.OneToOneField(User, models.CASCADE, primary_key=True, related_name="identity")
    issuer = models.CharField(max_length=500)
    subject = models.CharField(max_length=255)
    group_ids = models.JSONField(default=list)  # those that the provider gave, and so can take away

    class Meta:
        constraints = [models.UniqueConstraint(fields=["issuer", "subject"], name="identity_key")]
