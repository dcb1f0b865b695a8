"""Keeps each topic's number of documents by readership. Call these while `locked`."""

from collections import Counter
from collections.abc import Mapping
from typing import TypeAlias

from topictree_site.library.batches import batches
from topictree_site.trees.bulk import execute_many
from topictree_site.trees.models import Topic

Place: TypeAlias = tuple[int, int]  # a topic's id and a readership's

# A facet that has just got its first documents has no labels yet.
_ADD = """
    INSERT INTO trees_facet
        (topic_id, readership_id, count, stale, given_name, labels, explanation, profile)
    VALUES (%s, %s, %s, TRUE, '', '{}', '[]', '{}')
    ON CONFLICT (topic_id, readership_id) DO UPDATE
    SET count = trees_facet.count + excluded.count,
        stale = trees_facet.stale OR trees_facet.labels = '{}'"""


def adjust_counts(changes: Mapping[Place, int]) -> None:
    """Applies gains and losses of documents to their topics and to all above them."""
    execute_many(_ADD, [(*place, total) for place, total in sorted(summed_upwards(changes).items()) if total])


def summed_upwards(numbers: Mapping[Place, int]) -> Counter[Place]:
    """For these places and all above them, the sum at any depth."""
    lineages = {
        pk: [*ancestors, pk]
        for batch in batches({topic for topic, _readership in numbers})
        for pk, ancestors in Topic.objects.filter(pk__in=batch).values_list("pk", "ancestors")
    }
    totals: Counter[Place] = Counter()
    for (topic, readership), number in numbers.items():
        for holder in lineages[topic]:
            totals[holder, readership] += number
    return totals
