import hashlib
from typing import Self

from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from topictree_site.library.models.collections import Collection
from topictree_site.library.models.folders import Folder
from topictree_site.library.models.people import Viewer
from topictree_site.library.models.readerships import GatedQuerySet, Readership, readable


class DossierQuerySet(models.QuerySet["Dossier"]):
    def visible_to(self, user: Viewer) -> Self:
        """A dossier shows through a document in it or, while it is empty, through its folder."""
        members = Document.objects.filter(dossier=models.OuterRef("pk"))
        in_sight = models.Q(folder__readership__in=readable(user), folder__binned_at=None)
        return self.filter(models.Exists(members.visible_to(user)) | (~models.Exists(members) & in_sight))


class Dossier(models.Model):
    """Documents that people put together; builds keep them in one topic.

    With a folder it is a case file, and its documents lie there. Without one they stay in
    their own folders.
    """

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="dossiers")
    folder = models.ForeignKey(Folder, models.CASCADE, null=True, related_name="dossiers")
    name = models.CharField(_("name"), max_length=255)

    objects = DossierQuerySet.as_manager()

    def __str__(self) -> str:
        return self.name


class DocumentQuerySet(GatedQuerySet["Document"]):
    def visible_to(self, user: Viewer) -> Self:
        return super().visible_to(user).live()

    def binned_for(self, user: Viewer) -> Self:
        return super().visible_to(user).filter(binned_at__isnull=False)

    def live(self) -> Self:
        """Not in the bin. For builds and commands, which act for no user."""
        return self.filter(binned_at=None)

    def by_title(self) -> Self:
        return self.order_by(Lower("title"), "pk")


class Document(models.Model):
    """What lists show. Its readership is always at least as narrow as its folder's."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="documents", db_index=False)
    folder = models.ForeignKey(Folder, models.CASCADE, related_name="documents", db_index=False)
    dossier = models.ForeignKey(Dossier, models.SET_NULL, null=True, blank=True, related_name="documents")
    readership = models.ForeignKey(Readership, models.CASCADE, related_name="documents")
    binned_at = models.DateTimeField(null=True, blank=True)

    title = models.CharField(_("title"), max_length=500)
    authors = models.JSONField(_("authors"), default=list, blank=True)
    tags = models.JSONField(_("tags"), default=list, blank=True)
    type = models.CharField(_("type"), max_length=100, blank=True)
    modified = models.DateTimeField(_("date"), null=True, blank=True)
    language = models.CharField(max_length=16, blank=True)
    problem = models.TextField(blank=True)  # why it has no text

    original = models.CharField(max_length=64, blank=True)  # SHA-256; see `library.originals`
    filename = models.TextField(blank=True)
    size = models.BigIntegerField(default=0)

    source = models.BigIntegerField(null=True, blank=True, db_index=True)  # the import source that brought it
    source_id = models.TextField(blank=True)  # the record's id, or the path inside the source
    source_path = models.TextField(blank=True)  # as people would type it
    fingerprint = models.CharField(max_length=64, blank=True)  # of what the source last said
    gone_at = models.DateTimeField(null=True, blank=True)  # no longer in its source
    # What was changed on the site, which imports leave alone: "title", "authors", "tags",
    # "type", "modified", "folder", or "attributes.NAME".
    edited = models.JSONField(default=list, blank=True)
    added_at = models.DateTimeField(default=timezone.now)

    objects = DocumentQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index("folder", Lower("title"), "id", "readership", "binned_at", "dossier", name="document_listing"),
            models.Index(fields=["collection", "source_id"], name="document_source"),
            models.Index(fields=["collection", "id"], name="document_paging"),
            models.Index(fields=["original"], condition=models.Q(original__gt=""), name="document_original"),
            models.Index(
                fields=["collection", "binned_at"],
                condition=models.Q(binned_at__isnull=False),
                name="document_bin",
            ),
        ]

    def __str__(self) -> str:
        return self.title


class DocumentText(models.Model):
    """The bulky part of a document. Content comes last, so that builds need not read past it."""

    document = models.OneToOneField(Document, models.CASCADE, primary_key=True, related_name="text")
    analysis = models.BinaryField(default=b"")  # `clustering.resources.Resource.dumps()`
    attributes = models.JSONField(default=dict, blank=True)  # further ones: text or list of names
    content = models.TextField(blank=True)


class Version(models.Model):
    """An earlier state of a document, kept when its source changed."""

    document = models.ForeignKey(Document, models.CASCADE, related_name="versions")
    title = models.CharField(max_length=500)
    modified = models.DateTimeField(null=True, blank=True)
    original = models.CharField(max_length=64, blank=True, db_index=True)
    filename = models.TextField(blank=True)
    size = models.BigIntegerField(default=0)
    replaced_at = models.DateTimeField(default=timezone.now)
    content = models.TextField(blank=True)

    class Meta:
        ordering = ["-pk"]


class Erasure(models.Model):
    """Keeps a source from bringing an erased document back, without keeping its name or its words."""

    class State(models.TextChoices):
        IN_PLACE = "in place"  # the source still has it there, so edits of it stay out too
        AWAY = "away"  # only its contents stay out
        COPY = "copy"  # a file with the contents of another erasure, noted so that reports can count it

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="erasures")
    source = models.BigIntegerField()
    digest = models.CharField(max_length=64)  # of its id in the source
    identity = models.CharField(max_length=64, default="")  # a digest of its contents
    file_digest = models.CharField(max_length=64, default="")  # of the path of the file that holds it
    state = models.CharField(max_length=10, choices=State, default=State.IN_PLACE)

    @staticmethod
    def digest_of(source_id: str) -> str:
        return hashlib.sha256(source_id.encode()).hexdigest()
