"""Builds, their topics, and where their documents lie.

A build's rows are written and deleted in bulk, so its foreign keys have no constraints and no
cascades: `upkeep` follows the documents, and `pruning` deletes.
"""

from datetime import timedelta
from typing import Any, Self

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from clustering.settings import TreeSettings
from topictree_site.library.models import Collection, Document, Readership, User, Viewer
from topictree_site.library.models.readerships import GatedQuerySet

# A build's topics take their ids from a block of this size, in pre-order.
TOPIC_BLOCK = 10_000_000
# Dossiers that come after the build are numbered from these, by their document or correction.
FILED_DOSSIERS = 2**40
SPLIT_DOSSIERS = 2**41

METHOD_NAMES = {
    "browsing": _("Browsing"),
    "published": _("Published method"),
    "topological": _("Topological"),
}

UNCHECKED: dict[str, Any] = {
    "on_delete": models.DO_NOTHING,
    "db_constraint": False,
    "db_index": False,
}


class BuildState(models.TextChoices):
    BUILDING = "building"
    WRITTEN = "written"  # whole, and catching up with what changed meanwhile
    READY = "ready"
    DISCARDED = "discarded"


class BuildQuerySet(models.QuerySet["Build"]):
    def visible_to(self, user: Viewer) -> Self:
        return self.ready().filter(collection__in=Collection.objects.visible_to(user))

    def ready(self) -> Self:
        return self.filter(state=BuildState.READY)

    def whole(self) -> Self:
        """Those that must follow every change to their documents."""
        return self.filter(state__in=[BuildState.WRITTEN, BuildState.READY])

    def live(self, collection: Collection | int, *, topological: bool = False) -> "Build | None":
        return self.filter(collection=collection, is_live=True, topological=topological).first()


class Build(models.Model):
    """One run of the builder."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="builds")
    number = models.PositiveIntegerField()  # counted within its collection
    topological = models.BooleanField(default=False)
    state = models.CharField(max_length=10, choices=BuildState, default=BuildState.BUILDING)
    is_live = models.BooleanField(default=False)
    settings = models.JSONField()
    banned_words = models.JSONField(default=list)  # as its labels were last told
    bans_changed = models.BooleanField(default=False)  # so any label may have to change
    afresh = models.BooleanField(default=False)
    previous = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")
    started_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    started_at = models.DateTimeField(default=timezone.now)
    retired_at = models.DateTimeField(null=True)  # later corrections wait until it is live again
    attributes = models.JSONField(default=list)  # the names of all that its documents had
    duration = models.DurationField(default=timedelta)
    last_dossier = models.BigIntegerField(default=0)  # the highest number given to a dossier
    # Rises whenever words must leave the labels, so that labels made before that are not saved.
    revision = models.PositiveIntegerField(default=0)
    # Documents that were removed, edited or given other readers since it was built.
    departures = models.IntegerField(default=0)

    objects = BuildQuerySet.as_manager()

    class Meta:
        ordering = ["-pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["collection", "topological"],
                condition=models.Q(is_live=True),
                name="one_live_build",
            )
        ]

    def __str__(self) -> str:
        return _("Build %(number)d") % {"number": self.number}

    @property
    def tree_settings(self) -> TreeSettings:
        return TreeSettings.from_dict(self.settings)

    @property
    def method_name(self) -> str:
        return str(METHOD_NAMES[self.settings["method"]])

    @property
    def topic_ids(self) -> tuple[int, int]:
        """The first and the last id that its topics can have."""
        return self.pk * TOPIC_BLOCK, (self.pk + 1) * TOPIC_BLOCK - 1


class Topic(models.Model):
    """A node of a build. It has no words of its own: those are in its facets."""

    id = models.BigIntegerField(primary_key=True)
    build = models.ForeignKey(Build, related_name="topics", **UNCHECKED)
    parent = models.ForeignKey("self", null=True, related_name="children", **UNCHECKED)
    key = models.BigIntegerField()  # its identity, which lasts from build to build
    last = models.BigIntegerField()  # its subtree is the ids from its own to this one
    ancestors = models.JSONField(default=list)  # ids, the root first
    breadth = models.PositiveIntegerField(default=0)  # sub-topics and dossiers, when built
    closeness = models.FloatField(null=True)
    # Against the previous build: the ids there of the topics that it split from or gathers.
    split_from = models.BigIntegerField(null=True)
    merged_from = models.JSONField(default=list)

    class Meta:
        indexes = [models.Index(fields=["parent", "build"], name="topic_children")]
        constraints = [models.UniqueConstraint(fields=["build", "key"], name="topic_key")]

    @property
    def lineage(self) -> list[int]:
        return [*self.ancestors, self.pk]


class FacetQuerySet(GatedQuerySet["Facet"]):
    def of(self, build: Build) -> Self:
        return self.filter(topic__gte=build.topic_ids[0], topic__lte=build.topic_ids[1])


class Facet(models.Model):
    """A topic as one readership's documents make it: their number, and labels from their words.

    Each subtree is built from one readership, so a topic starts with one facet. A document that
    is given other readers keeps its place and moves to another facet.
    """

    topic = models.ForeignKey(Topic, related_name="facets", **UNCHECKED)
    readership = models.ForeignKey(Readership, related_name="+", **UNCHECKED)
    count = models.IntegerField(default=0)  # at any depth; a facet with none is not shown
    stale = models.BooleanField(default=False)  # waits to be labelled again
    turnover = models.IntegerField(db_default=0)  # documents that came, went or changed since it was labelled
    given_name = models.CharField(max_length=100, blank=True)
    labels = models.JSONField(default=dict)  # labeller: [name, terms]
    # Never shown. Until there are new labels, it tells the labeller which words to keep if it can.
    withheld_labels = models.JSONField(null=True)
    explanation = models.JSONField(default=list)
    profile = models.JSONField(default=dict)

    objects = FacetQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["topic", "readership"], name="facet_key")]
        indexes = [
            models.Index(fields=["topic"], condition=models.Q(stale=True), name="facet_stale"),
            models.Index(fields=["topic"], condition=models.Q(given_name__gt=""), name="facet_named"),
        ]


class PlacementQuerySet(GatedQuerySet["Placement"]):
    def within(self, topic: Topic) -> Self:
        return self.filter(topic__gte=topic.pk, topic__lte=topic.last)

    def in_company(self, build: Build) -> Self:
        """Leaves out most of the documents that are alone in their dossier, without reading them."""
        followers = build.placements.filter(_FOLLOWS_ANOTHER).values("dossier")
        corrected = build.placements.filter(home_topic__isnull=False).values("dossier")
        return self.filter(build=build, dossier__in=followers.union(corrected, all=True))

    def newest_first(self) -> Self:
        return self.order_by(*NEWEST_FIRST)


NEWEST_FIRST = (models.F("document__modified").desc(nulls_last=True), "rank", "document_id")
# Of the documents that the builder or people put in a dossier, at most one has the rank 0.
LATE_RANK = -1
_FOLLOWS_ANOTHER = ~models.Q(rank=0)


class Placement(models.Model):
    """Where a document lies in a build."""

    build = models.ForeignKey(Build, related_name="placements", **UNCHECKED)
    document = models.ForeignKey(Document, related_name="placements", **UNCHECKED)
    topic = models.ForeignKey(Topic, related_name="placements", **UNCHECKED)
    # The document's; null while it is in the bin, where it keeps its place.
    readership = models.ForeignKey(Readership, null=True, related_name="+", **UNCHECKED)
    dossier = models.BigIntegerField()  # shared by a proposed dossier, and its order in the topic
    rank = models.IntegerField(default=0)  # among versions of one date
    made_dossier = models.BigIntegerField(null=True)  # the people's dossier that it was placed with
    moved_from = models.BigIntegerField(null=True)  # a topic of the previous build
    fit = models.FloatField(null=True)  # only if it was filed after the build
    # Only while a correction applies: where it would lie without, and its dossier's name.
    home_topic = models.BigIntegerField(null=True)
    home_dossier = models.BigIntegerField(null=True)
    dossier_name = models.CharField(max_length=100, null=True)  # noqa: DJ001

    objects = PlacementQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["build", "document"], name="placement_key")]
        indexes = [
            models.Index(fields=["topic", "dossier", "readership"], name="placement_listing"),
            models.Index(fields=["build", "dossier"], name="placement_dossier"),
            models.Index(fields=["build", "dossier"], condition=_FOLLOWS_ANOTHER, name="placement_follower"),
            models.Index(
                fields=["build", "fit"],
                condition=models.Q(fit__isnull=False),
                name="placement_filed",
            ),
            models.Index(
                fields=["build", "home_topic"],
                condition=models.Q(home_topic__isnull=False),
                name="placement_corrected",
            ),
        ]


class LateEdit(models.Model):
    """A document whose words changed while a build was reading the old ones."""

    build = models.ForeignKey(Build, models.CASCADE, related_name="late_edits")
    document_id = models.BigIntegerField()


class Embedding(models.Model):
    """A document's sentence embedding, kept from build to build."""

    document = models.OneToOneField(Document, models.CASCADE, primary_key=True, related_name="+")
    digest = models.CharField(max_length=64)  # of the model's name and the text that was embedded
    vector = models.BinaryField()
