"""Stale topics together with their siblings: all that must be read to label them again."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import F, Q

from clustering.text import words
from topictree_site.trees.loading import StoredTree, assemble_trees
from topictree_site.trees.models import Build, Facet, Placement, Topic

# A sibling that keeps its label is only there for contrast, and so many of its documents stand for it.
SIBLING_SAMPLE = 30
_CONTRAST_DOCUMENTS = 12 * SIBLING_SAMPLE

Profile = dict[str, float]


@dataclass
class Family:
    """The stale children of a topic that is not stale itself."""

    readership: int
    parent: int
    stale: list[Facet]

    @property
    def size(self) -> int:
        """About how many documents it reads."""
        return sum(facet.count for facet in self.stale) + _CONTRAST_DOCUMENTS

    @property
    def topics(self) -> Q:
        """The facets of the stale topics and of all below them."""
        ranges = (Q(topic__gte=facet.topic_id, topic__lte=facet.topic.last) for facet in self.stale)
        return Q(*ranges, _connector=Q.OR)

    def load(self) -> StoredTree:
        """The parent as the root, the stale topics with all that lies in them, and samples of their siblings."""
        placed = Placement.objects.filter(readership=self.readership)
        around = Q(topic__in=[self.parent, *(sibling.topic_id for sibling in self._siblings)])
        facets = Facet.objects.filter(self.topics | around, readership=self.readership, count__gt=0)
        trees = assemble_trees(facets, [placed.within(facet.topic) for facet in self.stale], self.parent)
        stored = trees.get(self.readership, StoredTree())
        topics = dict(zip(stored.ids, stored.tree.topics, strict=True))
        for sibling in self._siblings:
            if topic := topics.get(sibling.topic_id):
                every = max(sibling.count // SIBLING_SAMPLE, 1)
                members = placed.within(sibling.topic).values_list("document", flat=True)
                evenly = members.alias(turn=F("dossier") % every).filter(turn=0)[: 2 * SIBLING_SAMPLE]
                topic.dossiers = [[str(pk)] for pk in evenly or members[:SIBLING_SAMPLE]]
        return stored

    def words_above(self) -> list[str]:
        """No label repeats the name of a topic that it lies in."""
        above = Topic.objects.get(pk=self.parent).lineage
        labels = Facet.objects.filter(topic__in=above, readership=self.readership).values_list("labels", flat=True)
        return name_words(labels)

    def rescaled(self, profile: Profile) -> Profile:
        """Words seem less rare in a family than in the collection, and filing compares a profile with its siblings'."""
        lengths = [_length(sibling.profile) for sibling in self._siblings if sibling.profile]
        if not lengths or not _length(profile):
            return profile
        factor = statistics.median(lengths) / _length(profile)
        return {key: round(weight * factor, 2) for key, weight in profile.items()}

    @cached_property
    def _siblings(self) -> list[Facet]:
        children = Facet.objects.filter(topic__parent=self.parent, readership=self.readership, count__gt=0)
        return list(children.exclude(pk__in=[facet.pk for facet in self.stale]).select_related("topic"))


def stale_families(build: Build, readership: int) -> list[Family] | None:
    """None if it is no more work to read all the readership's documents."""
    stale = Facet.objects.of(build).filter(stale=True, readership=readership).select_related("topic")
    by_topic = {facet.topic_id: facet for facet in stale.only("count", "topic__last", "topic__ancestors")}
    tops = defaultdict(list)
    for facet in by_topic.values():
        if not (ancestors := facet.topic.ancestors):
            return None
        if not by_topic.keys() & ancestors:
            tops[ancestors[-1]].append(facet)
    families = [Family(readership, parent, facets) for parent, facets in tops.items()]
    return families if sum(family.size for family in families) < readership_size(build, readership) else None


def readership_size(build: Build, readership: int) -> int:
    roots = Facet.objects.filter(topic__parent=None, topic__build=build, readership=readership)
    return sum(roots.values_list("count", flat=True))


def name_words(labels: Iterable[Mapping[str, Sequence[Any]]]) -> list[str]:
    return [word.lower() for by_labeller in labels for name, _terms in by_labeller.values() for word in words(name)]


def _length(profile: Profile) -> float:
    return math.hypot(*(weight for key, weight in profile.items() if not key.endswith("!")))
