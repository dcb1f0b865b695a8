"""Files documents into a finished build. Nothing that is already there moves."""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import Exists, Max, OuterRef

from clustering.filing import Filer
from clustering.resources import Resource
from clustering.tree import Topic as TreeTopic
from clustering.tree import Tree
from topictree_site.library.batches import batches
from topictree_site.library.models import Document, DocumentQuerySet
from topictree_site.library.turns import bulk_turn
from topictree_site.trees.bulk import insert_rows, locked
from topictree_site.trees.facets import adjust_counts
from topictree_site.trees.labelling import labelled
from topictree_site.trees.loading import resource_of, resources_by_id
from topictree_site.trees.models import FILED_DOSSIERS, LATE_RANK, Build, Facet, Placement, Topic
from topictree_site.trees.overlay import apply_corrections
from topictree_site.trees.upkeep import follow, homes_of_made_dossiers
from topictree_site.trees.versions import Home, VersionFinder

DOCUMENTS_A_TRANSACTION = 500
# A topic that waits for its labels is recognised by this many of its documents.
STAND_INS = 30

_COLUMNS = ("build_id", "document_id", "readership_id", "made_dossier", "topic_id", "dossier", "fit", "rank")


class _Filed(NamedTuple):
    document: int
    readership: int
    made_dossier: int | None
    topic: int
    dossier: int
    fit: float


@dataclass
class _Level:
    topics: list[Topic]
    profiles: list[dict[str, float]]


def unfiled(build: Build, document_ids: Collection[int] | None = None) -> DocumentQuerySet:
    missing = Document.objects.live().filter(~Exists(build.placements.filter(document=OuterRef("pk"))))
    if document_ids is None:
        return missing.filter(collection=build.collection_id)
    return missing.filter(pk__in=document_ids, readership__collection=build.collection_id)


def unfiled_ids(build: Build, document_ids: Collection[int] | None = None) -> list[int]:
    parts = [None] if document_ids is None else batches(document_ids)
    return sorted(pk for part in parts for pk in unfiled(build, part).values_list("pk", flat=True))


def file_documents(
    build: Build,
    document_ids: Collection[int] | None = None,
    progress: Callable[[float], None] = lambda _fraction: None,
) -> int:
    """Files those of the documents (or all) that the build lacks, and returns their number."""
    ids = unfiled_ids(build, document_ids)
    placer = _Placer(build)
    for done, batch in enumerate(batches(ids, DOCUMENTS_A_TRANSACTION)):
        progress(done * DOCUMENTS_A_TRANSACTION / len(ids))
        _save(build, placer.place(batch))
    return len(ids)


def _save(build: Build, filed: list[_Filed]) -> None:
    with bulk_turn(), locked(build.collection_id):
        if not Build.objects.whole().filter(pk=build.pk).exists():
            return
        ids = [each.document for each in filed]
        placed = set(build.placements.filter(document__in=ids).values_list("document", flat=True))
        filed = [each for each in filed if each.document not in placed]
        insert_rows(Placement, _COLUMNS, ((build.pk, *each, LATE_RANK) for each in filed))
        adjust_counts(Counter((each.topic, each.readership) for each in filed))
        follow(build, ids)  # they were read before the lock was taken
        apply_corrections(build)


class _Placer:
    """Chooses places, and remembers the levels that it has read."""

    def __init__(self, build: Build) -> None:
        self.build, self.settings = build, build.tree_settings
        self._versions = VersionFinder(build)
        self._roots: dict[int, int] = {}
        self._levels: dict[tuple[int, int], _Level] = {}

    def place(self, document_ids: list[int]) -> list[_Filed]:
        documents = Document.objects.filter(pk__in=document_ids).order_by("pk")
        rows = list(documents.values_list("pk", "readership", "dossier", "text__analysis"))
        homes = homes_of_made_dossiers(self.build, {row[2] for row in rows if row[2]})
        filed = []
        self._versions.forget()
        for pk, readership, made, analysis in rows:
            resource = resource_of(pk, analysis)
            topic, fit = self._descend(resource, readership)
            home = homes.get(made) or self._versions.find(resource, readership, topic)
            if home:
                fit = 1.0
            home = Home(*(home or (topic, FILED_DOSSIERS + pk)))
            if made:
                homes[made] = home
            self._versions.remember(resource, home)
            filed.append(_Filed(pk, readership, made, *home, fit))
        return filed

    def _descend(self, resource: Resource, readership: int) -> tuple[int, float]:
        """The topic, and the best fit on the way there."""
        topic, filer, fits = self._root(readership), Filer(resource, self.settings), []
        while (level := self._level(topic, readership)).topics:
            choice = filer.choose(level.profiles)
            fits.append(float(choice.fit))
            if choice.index is None:
                break
            topic = level.topics[choice.index].pk
        return topic, max(fits, default=0.0)

    def _root(self, readership: int) -> int:
        if readership not in self._roots:
            roots = Facet.objects.filter(topic__parent=None, topic__build=self.build, readership=readership)
            largest = roots.order_by("-count", "topic").values_list("topic", flat=True).first()
            self._roots[readership] = largest or self._add_root(readership)
        return self._roots[readership]

    def _add_root(self, readership: int) -> int:
        with locked(self.build.collection_id):
            last = self.build.topics.aggregate(last=Max("pk"))["last"]
            pk = last + 1 if last else self.build.topic_ids[0]
            Topic.objects.create(pk=pk, build=self.build, key=pk, last=pk)
            Facet.objects.create(topic_id=pk, readership_id=readership, labels={"se": ["", []]})
        return pk

    def _level(self, parent: int, readership: int) -> _Level:
        if (parent, readership) not in self._levels:
            children = Facet.objects.filter(topic__parent=parent, readership=readership, count__gt=0)
            facets = list(children.select_related("topic").order_by("topic"))
            level = _Level([facet.topic for facet in facets], [facet.profile for facet in facets])
            if any(facet.stale and not facet.profile for facet in facets):
                level.profiles = self._stand_in_profiles(level.topics, readership)
            self._levels[parent, readership] = level
        return self._levels[parent, readership]

    def _stand_in_profiles(self, topics: list[Topic], readership: int) -> list[dict[str, float]]:
        tree, ids = Tree(), []
        for topic in topics:
            placed = Placement.objects.within(topic).filter(readership=readership)
            sample = list(placed.order_by("document_id").values_list("document", flat=True)[:STAND_INS])
            tree.topics.append(TreeTopic(parent=0, dossiers=[[str(pk)] for pk in sample]))
            ids += sample
        tree = labelled(self.build, tree, list(resources_by_id(ids).values()))
        return [topic.profile for topic in tree.topics[1:]]
