"""What a build changed. Names are read from the builds as they are now, so none is kept here."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q

from topictree_site.library.models import Collection, Viewer
from topictree_site.trees.models import (
    Build,
    Correction,
    CorrectionQuerySet,
    Facet,
    Kind,
    PlacementQuerySet,
    Topic,
)
from topictree_site.trees.reading import ShownTopic, TreeView


class Regrouping(NamedTuple):
    whole: ShownTopic
    parts: list[ShownTopic]


@dataclass
class Report:
    """Each list has the largest topics first."""

    moved: PlacementQuerySet
    old_topics: dict[int, ShownTopic]
    new_topics: dict[int, ShownTopic]
    kept: int = 0
    new: list[ShownTopic] = field(default_factory=list)
    gone: list[ShownTopic] = field(default_factory=list)
    split: list[Regrouping] = field(default_factory=list)
    merged: list[Regrouping] = field(default_factory=list)

    def new_with_parents(self) -> list[tuple[ShownTopic, ShownTopic | None]]:
        return [(topic, self.new_topics.get(topic.ancestors[-1])) for topic in self.new]

    def gone_with_parents(self) -> list[tuple[ShownTopic, ShownTopic | None]]:
        return [(topic, self.old_topics.get(topic.ancestors[-1])) for topic in self.gone]


def what_changed(build: Build, user: Viewer) -> Report | None:
    """None for a first build, and once the one before is no longer kept."""
    if not (previous := Build.objects.ready().filter(pk=build.previous_id or 0).first()):
        return None
    view = TreeView(build, user)
    old, new = _largest_first(TreeView(previous, user)), _largest_first(view)
    moved = view.placements.filter(build=build, moved_from__isnull=False, home_topic=None)
    report = Report(moved.order_by("document_id"), old, new)

    parts = defaultdict(list)
    gathered: dict[int, list[ShownTopic]] = {}
    regrouped = build.topics.filter(Q(split_from__isnull=False) | ~Q(merged_from=[]))
    for pk, source, sources in regrouped.values_list("pk", "split_from", "merged_from"):
        if pk in new and source in old:
            parts[source].append(new[pk])
        if pk in new and len(found := [old[each] for each in sources if each in old]) > 1:
            gathered[pk] = found
    report.split = [Regrouping(old[pk], parts[pk]) for pk in old if len(parts.get(pk, ())) > 1]
    report.merged = [Regrouping(new[pk], gathered[pk]) for pk in new if pk in gathered]

    regroupings = report.split + report.merged
    explained = {topic for whole, pieces in regroupings for topic in (whole, *pieces)}
    lasting = {topic.key for topic in old.values()} & {topic.key for topic in new.values()}
    report.kept = len(lasting)
    report.new = [t for t in new.values() if t.key not in lasting and t not in explained]
    report.gone = [t for t in old.values() if t.key not in lasting and t not in explained]
    return report


def orphans(collection: Collection, user: Viewer) -> CorrectionQuerySet:
    """The renames and pins whose topic is in no live build. They are kept until undone."""
    live = list(collection.builds.filter(is_live=True).values_list("pk", flat=True))
    topics = Topic.objects.filter(build__in=live, key=OuterRef("topic_key"))
    filled = Facet.objects.filter(topic__build__in=live, topic__key=OuterRef("topic_key"), count__gt=0)
    corrections = Correction.objects.visible_to(user).filter(collection=collection)
    return corrections.filter((Q(kind=Kind.PIN) & ~Exists(topics)) | (Q(kind=Kind.RENAME) & ~Exists(filled)))


def _largest_first(view: TreeView) -> dict[int, ShownTopic]:
    topics = sorted(view.everything(), key=lambda topic: -topic.count)
    return {topic.pk: topic for topic in topics if topic.parent_id}
