"""What people have corrected in the trees."""

from typing import Self

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from topictree_site.library.models import Collection, Document, Readership, User, Viewer
from topictree_site.trees.models.builds import UNCHECKED


class Kind(models.TextChoices):
    RENAME = "rename", _("Topic renamed")
    PIN = "pin", _("Document pinned")
    JOIN = "join", _("Dossiers joined")
    SPLIT = "split", _("Dossier split")
    NAME = "name", _("Dossier named")
    BAN = "ban", _("Word banned")


class CorrectionQuerySet(models.QuerySet["Correction"]):
    def visible_to(self, user: Viewer) -> Self:
        """Those whose documents and topic the user may read, and the user's own banned words."""
        documents = Document.objects.visible_to(user)

        def may_read(field: str) -> models.Q:
            readable = models.Exists(documents.filter(pk=models.OuterRef(field)))
            return models.Q(**{field: None}) | models.Q(readable)

        corrections = self.filter(
            may_read("document"),
            may_read("other"),
            models.Q(readership=None) | models.Q(readership__in=Readership.objects.visible_to(user)),
            collection__in=Collection.objects.visible_to(user),
        )
        if user.is_superuser:
            return corrections
        # A word is often banned because it is secret.
        return corrections.filter(~models.Q(kind=Kind.BAN) | models.Q(made_by=user.pk))


class Correction(models.Model):
    """One decision by a person. All are applied in order to every build that is made live."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="corrections")
    kind = models.CharField(max_length=10, choices=Kind)
    text = models.CharField(max_length=100, blank=True)  # the name, or the banned word
    document = models.ForeignKey(Document, null=True, related_name="+", **UNCHECKED)
    other = models.ForeignKey(Document, null=True, related_name="+", **UNCHECKED)  # joined with
    topic_key = models.BigIntegerField(null=True)
    topological = models.BooleanField(default=False)  # which tree that topic is in
    readership = models.ForeignKey(Readership, models.CASCADE, null=True)  # who may see the name
    made_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    made_at = models.DateTimeField(default=timezone.now)

    objects = CorrectionQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]
