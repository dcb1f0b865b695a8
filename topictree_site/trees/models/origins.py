"""Where moved documents came from. Unlike an adoption's way back, this is kept for as long as they are."""

from django.db import models

from topictree_site.library.models import Collection, Document, Folder


class SourceFolder(models.Model):
    """Where its source has a document that was moved on the site."""

    document = models.OneToOneField(Document, models.CASCADE, primary_key=True, related_name="source_folder")
    path = models.TextField()


class Transfer(models.Model):
    """A document's move by an adoption. It outlasts the document until the folders have forgotten its words."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="+")
    document = models.ForeignKey(Document, models.DO_NOTHING, related_name="transfers", db_constraint=False)
    former_folder = models.BigIntegerField(null=True, db_index=True)  # null once it has been moved back
    lineage = models.TextField()  # of the folder that it was put in: those whose names its words went into
    readership = models.BigIntegerField()  # the document's, when those names were last checked


class TopicFolder(models.Model):
    """A folder that an adoption made from a topic, until somebody renames it."""

    folder = models.OneToOneField(Folder, models.CASCADE, primary_key=True, related_name="from_topic")
    phrases = models.JSONField(default=list)  # the label's name and terms; none if people had named the topic
