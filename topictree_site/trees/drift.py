"""How far a build has come from the tree that a rebuild would give."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Count, Q, Sum

from clustering.filing import POOR_FIT
from topictree_site.trees.models import Build, Facet, PlacementQuerySet

# From this share of changed documents on, a rebuild is advised.
REBUILD_ADVISED = 0.1


@dataclass(frozen=True)
class Drift:
    documents: int
    filed: int
    poor_fits: int
    departures: int

    @property
    def share(self) -> float:
        changed = self.filed + self.departures
        return min(changed / max(self.documents, 1), 1.0)

    @property
    def percent(self) -> int:
        return round(self.share * 100)

    @property
    def is_large(self) -> bool:
        return self.share >= REBUILD_ADVISED


def drift_of(build: Build) -> Drift:
    """Over all readerships, so for admins only."""
    filed = build.placements.filter(fit__isnull=False, readership__isnull=False)
    counts = filed.aggregate(filed=Count("*"), poor_fits=Count("pk", filter=Q(fit__lt=POOR_FIT)))
    return Drift(document_count(build), departures=max(build.departures, 0), **counts)


def document_count(build: Build) -> int:
    return document_counts([build])[build.pk]


def document_counts(builds: Iterable[Build]) -> Counter[int]:
    roots = Facet.objects.filter(topic__parent=None, topic__build__in=builds)
    return Counter(dict(roots.values_list("topic__build").annotate(Sum("count"))))


def poor_fits(placements: PlacementQuerySet) -> PlacementQuerySet:
    return placements.filter(fit__isnull=False, fit__lt=POOR_FIT)
