"""A collection's trees as one viewer sees them."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from django.shortcuts import get_object_or_404
from django.urls import reverse
from django_stubs_ext import StrOrPromise

from topictree_site.browse.levels import Source
from topictree_site.browse.manual_source import ManualSource
from topictree_site.browse.state import STANDARD_TREES, TREE_NAMES
from topictree_site.browse.topic_source import TopicSource
from topictree_site.library.folders import trails
from topictree_site.library.models import Collection, Document, DocumentQuerySet, Folder, User
from topictree_site.trees.models import Build
from topictree_site.trees.reading import ShownTopic, TreeView


class Crumb(NamedTuple):
    name: str
    url: str


class Place(NamedTuple):
    tree: str
    tree_name: StrOrPromise
    crumbs: list[Crumb]


def open_collection(user: User, collection_id: int) -> Collection:
    return get_object_or_404(Collection.objects.visible_to(user), pk=collection_id)


class Forest:
    """Make one for each request. With `hits`, the trees hold only those documents."""

    def __init__(self, collection: Collection, user: User, hits: DocumentQuerySet | None = None) -> None:
        self.collection, self.user, self.hits = collection, user, hits
        self.manual = ManualSource(collection, user, hits)
        self.url = reverse("browse", args=[collection.pk])

    @property
    def trees(self) -> list[str]:
        """Those that a pane can show."""
        return [*STANDARD_TREES, *(["topological"] if self.view("topological") else [])]

    def source(self, tree: str) -> Source | None:
        """None for a tree that has not been built."""
        return self.manual if tree == "manual" else self._built.get(tree == "topological")

    def view(self, tree: str = "se") -> TreeView | None:
        source = self._built.get(tree == "topological")
        return source.view if source else None

    @property
    def main_source(self) -> TopicSource | None:
        """The build whose dossiers count."""
        return self._built.get(False) or self._built.get(True)

    def folder_crumbs(self, trail: Iterable[Folder]) -> list[Crumb]:
        return [Crumb(folder.name, f"{self.url}?folder={folder.pk}") for folder in trail]

    def topic_crumbs(self, path: Iterable[ShownTopic], tree: str) -> list[Crumb]:
        return [
            Crumb(topic.label(labeller_of(tree)).name, f"{self.url}?topic={topic.key}&tree={tree}") for topic in path
        ]

    def places(self, documents: Sequence[Document]) -> dict[int, list[Place]]:
        """Where each document lies in every tree. Have their folders loaded."""
        folders = trails(document.folder for document in documents)
        ids = [document.pk for document in documents]
        paths = {topological: s.view.paths(ids) for topological, s in self._built.items()}
        places = {}
        for document in documents:
            crumbs = {"manual": self.folder_crumbs(folders[document.folder_id])}
            for tree in self.trees[1:]:
                if (path := paths.get(tree == "topological", {}).get(document.pk)) is not None:
                    crumbs[tree] = self.topic_crumbs(path, tree)
            places[document.pk] = [Place(tree, TREE_NAMES[tree], crumbs[tree]) for tree in crumbs]
        return places

    @cached_property
    def _built(self) -> dict[bool, TopicSource]:
        sources = {}
        for build in Build.objects.filter(collection=self.collection, is_live=True):
            view = TreeView(build, self.user)
            narrowed = view if self.hits is None else view.narrowed(self.hits)
            sources[build.topological] = TopicSource(narrowed)
        return sources


def labeller_of(tree: str) -> str:
    return "dscore" if tree == "dscore" else "se"
