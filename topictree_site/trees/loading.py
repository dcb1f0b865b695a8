"""Stored rows as the builder's types. A resource's key is its document's id."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain

from django.db.models.functions import Coalesce

from clustering.resources import Resource
from clustering.tree import Label, Topic, Tree
from topictree_site.library.batches import batches
from topictree_site.library.models import DocumentQuerySet, DocumentText
from topictree_site.trees.models import Build, Facet, FacetQuerySet, PlacementQuerySet


@dataclass
class StoredTree:
    """What one readership has in a build: parents, dossiers and labels."""

    tree: Tree = field(default_factory=Tree)
    ids: list[int] = field(default_factory=lambda: [0])  # each topic's row
    keys: list[int] = field(default_factory=lambda: [0])  # each topic's lasting identity
    roots: list[int] = field(default_factory=list)  # the rows that the tree's root stands for


def resource_of(document_id: int, analysis: bytes | memoryview | None) -> Resource:
    key = str(document_id)
    return Resource.loads(key, analysis) if analysis else Resource(key, {}, {})


def resources_by_id(document_ids: Iterable[int]) -> dict[int, Resource]:
    return {
        pk: resource_of(pk, analysis)
        for batch in batches(document_ids)
        for pk, analysis in DocumentText.objects.filter(pk__in=batch).values_list("pk", "analysis")
    }


def attribute_names(resources: Iterable[Resource]) -> list[str]:
    names: set[str] = set()
    for resource in resources:
        names.update(resource.texts, resource.names)
    return sorted(names)


@dataclass
class Corpus:
    """The documents of one readership."""

    resources: list[Resource] = field(default_factory=list)
    made_dossiers: dict[str, int] = field(default_factory=dict)  # by key, where there is one

    @property
    def joined(self) -> list[list[str]]:
        members = defaultdict(list)
        for key, dossier in self.made_dossiers.items():
            members[dossier].append(key)
        return list(members.values())


def load_corpora(documents: DocumentQuerySet) -> dict[int, Corpus]:
    """By readership, the largest first."""
    corpora: dict[int, Corpus] = defaultdict(Corpus)
    rows = documents.live().values_list("pk", "readership", "dossier", "text__analysis")
    for pk, readership, dossier, analysis in rows.iterator(5000):
        corpus = corpora[readership]
        corpus.resources.append(resource_of(pk, analysis))
        if dossier:
            corpus.made_dossiers[str(pk)] = dossier
    return dict(sorted(corpora.items(), key=lambda item: -len(item[1].resources)))


def load_trees(build: Build, readerships: Iterable[int] | None = None) -> dict[int, StoredTree]:
    """By readership. One whose documents lie in several subtrees gets them under one root."""
    facets = Facet.objects.of(build).filter(count__gt=0)
    placements = build.placements.filter(readership__isnull=False)
    if readerships is not None:
        readerships = list(readerships)
        facets = facets.filter(readership__in=readerships)
        placements = placements.filter(readership__in=readerships)

    return assemble_trees(facets, [placements])


def assemble_trees(
    facets: FacetQuerySet, placements: Iterable[PlacementQuerySet], top: int | None = None
) -> dict[int, StoredTree]:
    """The trees that these rows make, by readership. The topic `top` counts as a root."""
    trees: dict[int, StoredTree] = defaultdict(StoredTree)
    indexes: dict[tuple[int, int], int] = {}
    shape = facets.order_by("topic").values_list(
        "readership", "topic", "topic__parent", "topic__key", Coalesce("withheld_labels", "labels")
    )
    for readership, pk, parent, key, words in shape:
        stored = trees[readership]
        if parent is None or pk == top:
            indexes[readership, pk] = 0
            if not stored.roots:
                stored.ids[0], stored.keys[0] = pk, key
            stored.roots.append(pk)
        else:
            indexes[readership, pk] = len(stored.ids)
            labels = {labeller: Label(name, tuple(terms)) for labeller, (name, terms) in words.items()}
            stored.tree.topics.append(Topic(parent=indexes[readership, parent], labels=labels))
            stored.ids.append(pk)
            stored.keys.append(key)

    dossiers: dict[tuple[int, int], list[str]] = {}
    fields = ("readership", "topic", "dossier", "document")
    parts = (part.order_by("dossier", "rank").values_list(*fields).iterator(20_000) for part in placements)
    for readership, topic, number, document in chain.from_iterable(parts):
        if (readership, number) not in dossiers:
            if (index := indexes.get((readership, topic))) is None:  # placed since the first query
                continue
            dossiers[readership, number] = []
            trees[readership].tree.topics[index].dossiers.append(dossiers[readership, number])
        dossiers[readership, number].append(str(document))
    return dict(trees)
