from django.db import models
from django.utils import timezone

from topictree_site.library.models import Collection


class Adoption(models.Model):
    """An automatic tree that was made the manual one, with what is needed to undo that."""

    collection = models.OneToOneField(Collection, models.CASCADE, related_name="adoption")
    adopted_at = models.DateTimeField(default=timezone.now)
    is_complete = models.BooleanField(default=False)
    former_folder = models.BigIntegerField(null=True)  # holds the folders that it replaced
    made_folders = models.JSONField(default=list)
    case_files = models.JSONField(default=list)  # the dossiers that lay in a folder


class AdoptedDocument(models.Model):
    adoption = models.ForeignKey(Adoption, models.CASCADE, related_name="documents")
    document_id = models.BigIntegerField()
    old_folder = models.BigIntegerField()
    new_folder = models.BigIntegerField()
    was_moved_by_hand = models.BooleanField()
