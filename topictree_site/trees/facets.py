"""Keeps each topic's number of documents by readership. Call these while `locked`."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import TypeAlias

from django.db.models import F

from topictree_site.library.batches import batches
from topictree_site.trees.bulk import execute_many
from topictree_site.trees.models import Build, Topic

Place: TypeAlias = tuple[int, int]  # a topic's id and a readership's

# A facet that has just got its first documents has no labels yet.
_ADD = """
    INSERT INTO trees_facet
        (topic_id, readership_id, count, stale, given_name, labels, explanation, profile)
    VALUES (%s, %s, %s, TRUE, '', '{}', '[]', '{}')
    ON CONFLICT (topic_id, readership_id) DO UPDATE
    SET count = trees_facet.count + excluded.count,
        stale = trees_facet.stale OR trees_facet.labels = '{}'"""
_MARK_STALE = "UPDATE trees_facet SET stale = TRUE WHERE topic_id = %s AND readership_id = %s"


def adjust_counts(changes: Mapping[Place, int]) -> None:
    """Applies gains and losses of documents to their topics and to all above them."""
    lineages = _lineages(changes)
    totals: Counter[Place] = Counter()
    for (topic, readership), change in changes.items():
        for holder in lineages[topic]:
            totals[holder, readership] += change
    execute_many(_ADD, [(*place, total) for place, total in sorted(totals.items()) if total])


def mark_stale(build: Build, places: Iterable[Place]) -> None:
    """Asks for new labels in these places and above them, and voids any that are being made."""
    if places := set(places):
        lineages = _lineages(places)
        above = {(holder, readership) for topic, readership in places for holder in lineages[topic]}
        execute_many(_MARK_STALE, sorted(above))
        Build.objects.filter(pk=build.pk).update(revision=F("revision") + 1)


def _lineages(places: Iterable[Place]) -> dict[int, list[int]]:
    return {
        pk: [*ancestors, pk]
        for batch in batches({topic for topic, _readership in places})
        for pk, ancestors in Topic.objects.filter(pk__in=batch).values_list("pk", "ancestors")
    }
