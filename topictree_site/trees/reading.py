"""A build as one person sees it, a level at a time, in a fixed number of queries."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple, Self

from django.contrib.auth.models import Group
from django.db.models import Count, F, Q, QuerySet, Window
from django.db.models.functions import Coalesce, RowNumber
from django.utils.translation import gettext as _

from clustering.tree import Label, Reason
from topictree_site.library.models import Document, DocumentQuerySet, Readership, Viewer
from topictree_site.library.readerships import describe
from topictree_site.trees.models import (
    NEWEST_FIRST,
    Build,
    Facet,
    FacetQuerySet,
    Placement,
    PlacementQuerySet,
)

# Further readerships' topics join the top level while it stays this short.
TOP_LEVEL_ROWS = 24
# Reading this many rows in vain is quicker than having the database pick the newest of each dossier.
_OLDER_VERSIONS_READ = 300

_TOPIC_FIELDS = ("key", "parent", "last", "ancestors", "breadth", "closeness")


@dataclass(frozen=True, eq=False)
class ShownTopic:
    """A topic with the count of all the facets that a viewer may read, and the largest's words."""

    pk: int
    key: int
    parent_id: int | None
    last: int
    ancestors: list[int]
    breadth: int
    closeness: float | None
    count: int
    readership_id: int
    given_name: str
    labels: dict[str, list]
    stale: bool
    audience: str = ""  # who may read it, on top-level topics that only some may

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ShownTopic) and other.pk == self.pk

    def __hash__(self) -> int:
        return self.pk

    def __str__(self) -> str:
        return self.label("se").name

    def label(self, labeller: str) -> Label:
        if self.given_name:
            return Label(self.given_name)
        name, terms = self.labels.get(labeller, ("", ()))
        if self.parent_id is None:
            return Label(self.audience or _("More topics"), tuple(terms))
        return Label(name or (_("Being labelled…") if self.stale else _("Unnamed")), tuple(terms))

    @property
    def reasons(self) -> list[Reason]:
        """Why its contents belong together. One query."""
        facet = Facet.objects.filter(topic=self.pk, readership=self.readership_id)
        return [Reason(*reason) for reason in facet.values_list("explanation", flat=True).first() or ()]


class DocumentRow(NamedTuple):
    pk: int
    title: str
    type: str


class DossierRow(NamedTuple):
    number: int
    name: str  # empty unless somebody has named it
    size: int
    document: DocumentRow  # the newest


class DossierPage(NamedTuple):
    rows: list[DossierRow]
    total: int


class ShownDossier(NamedTuple):
    number: int
    name: str
    topic_id: int
    documents: DocumentQuerySet  # newest first


class TreeView:
    """Make one for each request. `None` in place of a topic stands for the top level."""

    def __init__(self, build: Build, user: Viewer) -> None:
        self.build, self.user = build, user
        self._hits: QuerySet[Document] | list[int] | None = None
        self._preloaded: dict[int, list[ShownTopic]] = {}

    def narrowed(self, hits: QuerySet[Document] | Iterable[int]) -> Self:
        """The same tree with only these documents in it."""
        view = copy(self)
        view._hits = hits if isinstance(hits, QuerySet) else list(hits)
        view._preloaded = {}
        for cached in ("top", "count", "_running_hits"):
            view.__dict__.pop(cached, None)
        return view

    @cached_property
    def count(self) -> int:
        return sum(root.count for root in self._counted(self.roots.values()))

    @cached_property
    def roots(self) -> dict[int, ShownTopic]:
        """One for each subtree: the unrestricted first, then by size."""
        roots = self._merged(self._facets.filter(topic__parent=None, topic__build=self.build))
        audiences = _audiences({root.readership_id for root in roots}) if len(roots) > 1 else {}
        roots = [replace(root, audience=audiences.get(root.readership_id, "")) for root in roots]
        roots.sort(key=lambda root: (bool(root.audience), -root.count))
        return {root.pk: root for root in roots}

    @cached_property
    def spread(self) -> list[int]:
        """The roots whose contents make up the top level. Each other root is one folder in it."""
        total, rows = sum(root.count for root in self.roots.values()), len(self.roots)
        spread = []
        for place, root in enumerate(self.roots.values()):
            added = min(root.breadth or root.count, root.count) - 1
            is_main = place == 0 and (not root.audience or root.count * 2 > total)
            if is_main or rows + added <= TOP_LEVEL_ROWS:
                spread.append(root.pk)
                rows += added
        return spread

    @cached_property
    def top(self) -> list[ShownTopic]:
        children = self.children(self.roots[pk] for pk in self.spread)
        folded = [root for pk, root in self.roots.items() if pk not in self.spread]
        return [child for pk in self.spread for child in children[pk]] + self._counted(folded)

    def preload(self, topic_ids: Iterable[int]) -> None:
        """Reads the top level and these topics' children in one query, which then answers for all of them."""
        self._preloaded = self._children_of([*self.spread, *topic_ids])

    def children(self, topics: Iterable[ShownTopic]) -> dict[int, list[ShownTopic]]:
        return self._children_of(topic.pk for topic in topics)

    def topics(self, keys: Iterable[int]) -> list[ShownTopic]:
        """The topics with these lasting keys, in pre-order."""
        return self._with_keys(Q(topic__key__in=list(keys)))

    def topic(self, key: int) -> ShownTopic | None:
        # Of too large a number, an exact lookup finds nothing, where a list would be an error.
        return next(iter(self._with_keys(Q(topic__key=key))), None)

    def by_id(self, ids: Iterable[int]) -> dict[int, ShownTopic]:
        """Leaves out the roots that are spread over the top level, which no page shows."""
        wanted = set(ids).difference(self.spread)
        found = [topic for level in self._preloaded.values() for topic in level if topic.pk in wanted]
        if missing := wanted.difference(topic.pk for topic in found):
            found += self._shown(self._facets.filter(topic__in=missing))
        return {topic.pk: topic for topic in sorted(found, key=lambda topic: topic.pk)}

    def everything(self) -> list[ShownTopic]:
        """Every topic in pre-order, roots too."""
        return self._shown(self._facets.of(self.build))

    def path(self, topic: ShownTopic) -> list[ShownTopic]:
        """From the top level down to the topic itself."""
        return [*self.by_id(topic.ancestors).values(), topic]

    def paths(self, document_ids: Iterable[int]) -> dict[int, list[ShownTopic]]:
        """Empty for a document at the top level; missing for one that is not in the tree."""
        placed = self.placements.filter(build=self.build, document__in=list(document_ids))
        lineages = {
            document: [*ancestors, topic]
            for document, topic, ancestors in placed.values_list("document", "topic", "topic__ancestors")
        }
        topics = self.by_id(pk for lineage in lineages.values() for pk in lineage)
        return {document: [topics[pk] for pk in lineage if pk in topics] for document, lineage in lineages.items()}

    def dossiers(self, windows: Mapping[ShownTopic | None, tuple[int, int]]) -> dict[int | None, DossierPage]:
        """For each topic, the dossiers directly in it from `start` to before `stop`."""
        spans = {topic.pk if topic else None: slice(*window) for topic, window in windows.items()}
        listed = self._listed(spans)
        sizes = {number: size for pk, span in spans.items() for number, size in listed[pk][span]}
        placed = self.placements.filter(build=self.build, dossier__in=list(sizes)).newest_first()
        if sum(sizes.values()) > len(sizes) + _OLDER_VERSIONS_READ:
            age = Window(RowNumber(), partition_by="dossier", order_by=NEWEST_FIRST)
            placed = placed.annotate(age=age).filter(Q(age=1))
        fields = placed.values_list("dossier", DOSSIER_NAME, "document", "document__title", "document__type")
        rows = {
            number: DossierRow(number, name or "", sizes[number], DocumentRow(*document))
            for number, name, *document in reversed(list(fields))
        }
        return {
            pk: DossierPage([rows[n] for n, _size in listed[pk][span] if n in rows], len(listed[pk]))
            for pk, span in spans.items()
        }

    def row_of(self, document: Document | int) -> int | None:
        """The index of the document's dossier among those of its topic."""
        placed = self.placements.filter(build=self.build, document=document)
        for topic, number in placed.values_list("topic", "dossier"):
            level = self.spread if topic in self.spread else [topic]
            before = self.placements.filter(topic__in=level, dossier__lt=number)
            return before.values("dossier").distinct().count()
        return None

    def dossier(self, number: int) -> ShownDossier | None:
        return self._dossier(dossier=number)

    def dossier_of(self, document: Document | int) -> ShownDossier | None:
        return self._dossier(document=document)

    def members(self, numbers: Iterable[int]) -> dict[int, list[DocumentRow]]:
        """The documents of these dossiers, newest first."""
        members: dict[int, list[DocumentRow]] = {number: [] for number in numbers}
        placed = self.placements.filter(build=self.build, dossier__in=list(members)).newest_first()
        fields = ("dossier", "document", "document__title", "document__type")
        for number, *document in placed.values_list(*fields):
            members[number].append(DocumentRow(*document))
        return members

    @property
    def placements(self) -> PlacementQuerySet:
        """What the viewer may read, of any build: filter by build or by topic."""
        placements = Placement.objects.visible_to(self.user)
        return placements if self._hits is None else placements.filter(document__in=self._hits)

    @property
    def _facets(self) -> FacetQuerySet:
        return Facet.objects.visible_to(self.user).filter(count__gt=0)

    def _with_keys(self, keys: Q) -> list[ShownTopic]:
        facets = self._facets.filter(keys, topic__build=self.build)
        return [topic for topic in self._shown(facets) if topic.pk not in self.spread]

    def _children_of(self, topic_ids: Iterable[int]) -> dict[int, list[ShownTopic]]:
        children = {pk: list(self._preloaded.get(pk, ())) for pk in topic_ids}
        if missing := [pk for pk in children if pk not in self._preloaded]:
            for child in self._shown(self._facets.filter(topic__parent__in=missing)):
                children[child.ancestors[-1]].append(child)
        return children

    def _dossier(self, **lookup: Document | int) -> ShownDossier | None:
        placed = self.placements.filter(build=self.build, **lookup)
        for number, name, topic in placed.values_list("dossier", DOSSIER_NAME, "topic")[:1]:
            documents = Document.objects.visible_to(self.user).filter(
                placements__build=self.build, placements__dossier=number
            )
            newest_first = (F("modified").desc(nulls_last=True), "placements__rank", "pk")
            return ShownDossier(number, name or "", topic, documents.order_by(*newest_first))
        return None

    def _listed(self, topic_ids: Iterable[int | None]) -> dict[int | None, list[tuple[int, int]]]:
        """The number and the size of each dossier directly in these topics."""
        listed: dict[int | None, list[tuple[int, int]]] = {pk: [] for pk in topic_ids}
        levels = {pk: listed[pk] for pk in listed if pk is not None}
        if None in listed:
            levels |= dict.fromkeys(self.spread, listed[None])
        sizes = self.placements.filter(topic__in=list(levels)).values_list("topic", "dossier")
        for topic, number, size in sizes.annotate(size=Count("*")):
            levels[topic].append((number, size))
        return {pk: sorted(dossiers) for pk, dossiers in listed.items()}

    def _shown(self, facets: FacetQuerySet) -> list[ShownTopic]:
        topics = self._counted(self._merged(facets))
        for index, topic in enumerate(topics):
            root = self.roots.get(topic.ancestors[0] if topic.ancestors else topic.pk)
            is_on_top = not topic.ancestors or topic.parent_id in self.spread
            if root and root.audience and is_on_top:
                topics[index] = replace(topic, audience=root.audience)
        return topics

    @staticmethod
    def _merged(facets: FacetQuerySet) -> list[ShownTopic]:
        fields = (f"topic__{field}" for field in _TOPIC_FIELDS)
        rows = facets.values_list("topic", *fields, "count", "readership", "given_name", "labels", "stale")
        shown = [ShownTopic(*row) for row in rows]
        merged: dict[int, ShownTopic] = {}
        for facet in sorted(shown, key=lambda t: (t.pk, not t.labels, -t.count, t.readership_id)):
            if largest := merged.get(facet.pk):
                name = largest.given_name or facet.given_name
                merged[facet.pk] = replace(largest, count=largest.count + facet.count, given_name=name)
            else:
                merged[facet.pk] = facet
        return list(merged.values())

    def _counted(self, topics: Iterable[ShownTopic]) -> list[ShownTopic]:
        if self._hits is None:
            return list(topics)
        ids, running = self._running_hits
        return [
            replace(topic, count=count)
            for topic in topics
            if (count := running[bisect_right(ids, topic.last)] - running[bisect_left(ids, topic.pk)])
        ]

    @cached_property
    def _running_hits(self) -> tuple[list[int], list[int]]:
        """The topics that hold hits, in pre-order, and the number of hits before each."""
        hits = self.placements.filter(build=self.build).values_list("topic").annotate(size=Count("*"))
        counts = sorted(hits)
        return [pk for pk, _count in counts], [0, *accumulate(count for _pk, count in counts)]


DOSSIER_NAME = Coalesce("dossier_name", "document__dossier__name")


def _audiences(readership_ids: set[int]) -> dict[int, str]:
    restricted = Readership.objects.filter(pk__in=readership_ids, clause_count__gt=0)
    names = dict(Group.objects.values_list("pk", "name"))
    return {readership.pk: describe(readership.clauses, names) for readership in restricted}
