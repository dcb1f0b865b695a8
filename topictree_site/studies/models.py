"""Timed tree tests: a study's own copy of its trees, its targets, and what participants did."""

import secrets
from copy import copy
from typing import Any, Self

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from topictree_site.library.models import Collection, Document, User, Viewer
from topictree_site.library.models.readerships import GatedQuerySet, readable

IN_THE_BIN = 0  # in place of a readership

# Documents are erased in bulk, and `testing.upkeep` follows them.
_FOLLOWED: dict[str, Any] = {"on_delete": models.DO_NOTHING, "db_constraint": False, "related_name": "+"}


class Design(models.TextChoices):
    SAME = "same", _("The same targets in each tree")
    ROTATED = "rotated", _("Rotated targets")


class Stage(models.TextChoices):
    FREEZING = "freezing", _("Being prepared")
    DRAFT = "draft", _("Draft")
    OPEN = "open", pgettext_lazy("state of a study", "Open")
    CLOSED = "closed", pgettext_lazy("state of a study", "Closed")
    DELETED = "deleted", _("Deleted")  # gone for everybody, while its rows are removed


class Outcome(models.TextChoices):
    FOUND = "found", _("Found")
    GAVE_UP = "gave_up", _("Gave up")
    TIMED_OUT = "timed_out", _("Ran out of time")
    SKIPPED = "skipped", _("Skipped")  # the participant could not read the target, or the study closed


class Action(models.TextChoices):
    OPEN = "open", _("Opened")
    CLOSE = "close", _("Closed")
    MORE = "more", _("Showed more")
    PICK = "pick", _("Picked")


def new_token() -> str:
    return secrets.token_urlsafe(18)


class StudyQuerySet(models.QuerySet["Study"]):
    def visible_to(self, user: Viewer) -> Self:
        return self.filter(collection__in=Collection.objects.visible_to(user)).exclude(stage=Stage.DELETED)


class Study(models.Model):
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="studies")
    name = models.CharField(_("name"), max_length=200)
    instructions = models.TextField(_("a word to the participants"), max_length=2000, blank=True)
    design = models.CharField(_("design"), max_length=10, choices=Design, default=Design.ROTATED)
    minutes = models.PositiveSmallIntegerField(
        _("time limit in minutes"), default=10, validators=[MinValueValidator(1), MaxValueValidator(60)]
    )
    stage = models.CharField(max_length=10, choices=Stage, default=Stage.DRAFT)
    token = models.CharField(max_length=32, unique=True, default=new_token)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = StudyQuerySet.as_manager()

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("study", args=[self.pk])

    @property
    def invitation_url(self) -> str:
        return reverse("take_part", args=[self.token])


class FrozenTree(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="trees")
    kind = models.CharField(max_length=20)
    build_number = models.PositiveIntegerField(null=True)
    # What it takes to label the tree again without a document.
    settings = models.JSONField(default=dict)
    banned_words = models.JSONField(default=list)
    parents = models.JSONField(default=list)  # of its folders, which are numbered in pre-order from the root, 0
    revision = models.PositiveIntegerField(default=0)  # rises when documents leave, voiding labels in the making
    is_whole = models.BooleanField(default=False)  # from then on it follows its documents

    class Meta:
        ordering = ["pk"]

    def trail(self, folder: int) -> list[int]:
        """From the root down to the folder."""
        trail = [folder]
        while trail[-1]:
            trail.append(self.parents[trail[-1]])
        return trail[::-1]

    def span(self, folder: int) -> tuple[int, int]:
        """The first and the last number of its subtree."""
        last = folder
        while last + 1 < len(self.parents) and self.parents[last + 1] >= folder:
            last += 1
        return folder, last


class FrozenFolderQuerySet(GatedQuerySet["FrozenFolder"]):
    def visible_to(self, user: Viewer) -> Self:
        return super().visible_to(user).filter(count__gt=0)


class FrozenFolder(models.Model):
    """A folder as the documents of one readership make it. The root has none."""

    tree = models.ForeignKey(FrozenTree, models.CASCADE, related_name="folders", db_index=False)
    number = models.PositiveIntegerField()
    parent = models.PositiveIntegerField()
    readership = models.BigIntegerField()
    count = models.IntegerField(default=0)  # at any depth
    name = models.TextField(blank=True)
    terms = models.JSONField(default=list)
    is_given = models.BooleanField(default=False)  # a person's or a manual folder's name, which no labeller replaces
    stale = models.BooleanField(default=False)  # not shown until it is labelled again
    source = models.BigIntegerField(null=True)  # the manual folder that it copies
    phrases = models.JSONField(null=True)  # if an adoption named that folder: those of its label that may be shown
    topic_key = models.BigIntegerField(null=True)  # of the topic whose given name it copies

    objects = FrozenFolderQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tree", "number", "readership"], name="frozen_folder_key")]
        indexes = [
            models.Index(fields=["tree", "parent"], name="frozen_folder_children"),
            models.Index(fields=["tree"], condition=models.Q(stale=True), name="frozen_folder_stale"),
        ]

    def for_readership(self, readership: int) -> "FrozenFolder":
        """An empty part of the same folder, with this one's name."""
        part = copy(self)
        part.pk, part.readership, part.count = None, readership, 0
        return part


class FrozenDocumentQuerySet(models.QuerySet["FrozenDocument"]):
    def visible_to(self, user: Viewer) -> Self:
        """Its readers then and now: with wider ones, it would give away the names of the folders that it lay in."""
        readers = readable(user)
        return self.filter(first_readership__in=readers, document__readership__in=readers, document__binned_at=None)


class FrozenDocument(models.Model):
    tree = models.ForeignKey(FrozenTree, models.CASCADE, related_name="documents", db_index=False)
    document = models.ForeignKey(Document, db_index=False, **_FOLLOWED)
    folder = models.PositiveIntegerField()
    entry = models.BigIntegerField()  # its row in the folder, which the documents of a dossier share
    first_readership = models.BigIntegerField()
    readership = models.BigIntegerField()  # as the folders' counts last heard of it

    objects = FrozenDocumentQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tree", "document"], name="frozen_document_key")]
        indexes = [models.Index(fields=["tree", "folder", "entry"], name="frozen_document_listing")]


class Target(models.Model):
    """A document to look for. A draft also has those that were drawn but not picked."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="targets")
    document = models.ForeignKey(Document, null=True, **_FOLLOWED)  # null once it is erased
    keywords = models.JSONField(default=list)
    is_picked = models.BooleanField(default=False)

    class Meta:
        ordering = ["pk"]


class Participant(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="participants")
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")  # only to let them go on
    seat = models.PositiveIntegerField()  # decides their order of trees
    pseudonym = models.CharField(max_length=10)
    comment = models.TextField(_("comment"), max_length=5000, blank=True)
    has_finished = models.BooleanField(default=False)

    class Meta:
        ordering = ["pseudonym"]
        constraints = [
            models.UniqueConstraint(fields=["study", name], name=f"participant_{name}")
            for name in ("user", "seat", "pseudonym")
        ]


class Attempt(models.Model):
    """One participant's search for one target in one tree. All are planned when they join."""

    participant = models.ForeignKey(Participant, models.CASCADE, related_name="attempts", db_index=False)
    position = models.PositiveIntegerField()
    tree = models.ForeignKey(FrozenTree, models.CASCADE, related_name="+")
    target = models.ForeignKey(Target, models.CASCADE, related_name="+")
    started_at = models.DateTimeField(null=True)
    outcome = models.CharField(max_length=10, choices=Outcome, blank=True)
    seconds = models.FloatField(default=0)
    # Where they are: the deepest open folder, the dossier that is open in it, and rows unfolded by folder.
    folder = models.PositiveIntegerField(default=0)
    entry = models.BigIntegerField(null=True)
    rows_shown = models.JSONField(default=dict)

    class Meta:
        ordering = ["position"]
        constraints = [models.UniqueConstraint(fields=["participant", "position"], name="attempt_key")]


class Step(models.Model):
    attempt = models.ForeignKey(Attempt, models.CASCADE, related_name="steps")
    seconds = models.FloatField()  # since the start
    action = models.CharField(max_length=10, choices=Action)
    folder = models.PositiveIntegerField()
    entry = models.BigIntegerField(null=True)  # if it concerns a dossier or a document in that folder
    document = models.ForeignKey(Document, null=True, **_FOLLOWED)  # the one picked, or a dossier's newest
    is_backtrack = models.BooleanField(default=False)
    is_on_course = models.BooleanField(default=False)  # it opened or picked something on the way to the target

    class Meta:
        ordering = ["pk"]
