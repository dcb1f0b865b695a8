"""A tree's folders and how much lies in each. The database counts, so no document is loaded."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from django.db.models import Count, QuerySet
from django.urls import reverse
from scipy import sparse

from clustering.arrays import Indexes, Matrix, spans
from clustering.changes import last_descendants
from clustering.tree import Label, Topic, Tree
from topictree_site.browse.forest import labeller_of
from topictree_site.library.models import Collection, Document, Folder, FolderCount, User
from topictree_site.studies.choices import TreeChoice
from topictree_site.trees.reading import TreeView


class Node(NamedTuple):
    id: int  # of the folder or the topic
    label: Label
    key: int = 0  # by which the panes know it


class Shape:
    """Folders are numbered in pre-order, the root as 0. Every array has one entry a folder."""

    def __init__(
        self, collection: Collection, choice: TreeChoice, roots: Iterable[int], below: Iterable[tuple[int, Node]]
    ) -> None:
        """`roots` are the ids that the root stands for; `below` has every other node after its parent's id."""
        self.collection, self.choice = collection, choice
        self.numbers = dict.fromkeys(roots, 0)
        children = defaultdict(list)
        for parent, node in below:
            children[0 if parent in self.numbers else parent].append(node)
        self.nodes, parents = [Node(0, Label(collection.name))], [-1]
        waiting = [(0, node) for node in reversed(children[0])]
        while waiting:
            parent, node = waiting.pop()
            self.numbers[node.id] = len(parents)
            waiting += [(len(parents), child) for child in reversed(children[node.id])]
            self.nodes.append(node)
            parents.append(parent)
        self.parents: Indexes = np.array(parents)
        self.direct: Indexes = np.zeros(len(parents), int)  # documents
        self.dossier_folders: Indexes = np.zeros(0, int)  # for each dossier of several documents
        self.dossier_sizes: Indexes = np.zeros(0, int)

    def __len__(self) -> int:
        return len(self.nodes)

    def fill(self, documents: Iterable[tuple[int, int]], in_dossiers: QuerySet) -> None:
        """`documents` has folders' ids with counts; `in_dossiers`, a folder's id and a dossier for each member."""
        np.add.at(self.direct, *self._numbered(documents))
        self.dossier_folders, self.dossier_sizes = self._numbered(
            in_dossiers.annotate(size=Count("*")).filter(size__gt=1)
        )

    @cached_property
    def last(self) -> Indexes:
        """A folder's subtree is the numbers from its own to this one."""
        return np.array(last_descendants(Tree([Topic(parent) for parent in self.parents.tolist()])))

    @cached_property
    def subtrees(self) -> Matrix:
        """(folders, folders): 1 where the column is the row's folder or lies below it."""
        lengths = self.last + 1 - np.arange(len(self))
        below = spans(np.arange(len(self)), lengths)
        return sparse.csr_array((np.ones(len(below), int), below, np.append(0, np.cumsum(lengths))))

    @cached_property
    def sizes(self) -> Indexes:
        """Documents at any depth."""
        return self.subtrees @ self.direct

    @cached_property
    def depths(self) -> Indexes:
        return self.subtrees.sum(axis=0) - 1

    @cached_property
    def branching(self) -> Indexes:
        return np.bincount(self.parents[1:], minlength=len(self))

    def branches_of(self, folder: int) -> Indexes:
        """The child of `folder` that each folder is in; `folder` for itself, and -1 for those outside it."""
        branches = np.full(len(self), -1)
        branches[folder] = folder
        for child in np.flatnonzero(self.parents == folder):
            branches[child : self.last[child] + 1] = child
        return branches

    def ids_within(self, folder: int) -> list[int]:
        return [pk for pk, number in self.numbers.items() if folder <= number <= self.last[folder]]

    def name(self, folder: int) -> str:
        return self.nodes[folder].label.name

    def trail(self, folder: int) -> list[int]:
        """From the top level down to the folder."""
        trail = []
        while folder > 0:
            trail.append(int(folder))
            folder = self.parents[folder]
        return trail[::-1]

    def path(self, folder: int) -> str:
        return " › ".join(map(self.name, self.trail(folder) or [0]))

    def url(self, folder: int) -> str:
        """Where the panes show it. They show no earlier build."""
        if not self.choice.is_live:
            return ""
        page, key = reverse("browse", args=[self.collection.pk]), self.nodes[folder].key
        if not folder:
            return page
        return f"{page}?topic={key}&tree={self.choice.kind}" if self.choice.build else f"{page}?folder={key}"

    def _numbered(self, rows: Iterable[tuple[int, ...]]) -> tuple[Indexes, Indexes]:
        """Each row's first value as a folder's number, and its last. A folder made just now is left out."""
        known = [(self.numbers[row[0]], row[-1]) for row in rows if row[0] in self.numbers]
        folders, values = np.array(known, int).reshape(-1, 2).T
        return folders, values


def load_shape(collection: Collection, choice: TreeChoice, user: User) -> Shape:
    if not choice.build:
        folders = Folder.objects.visible_to(user).filter(collection=collection, parent__isnull=False).by_name()
        rows = folders.values_list("pk", "parent", "name")
        below = [(parent, Node(pk, Label(name), pk)) for pk, parent, name in rows]
        shape = Shape(collection, choice, [collection.root.pk], below)
        counts = FolderCount.objects.visible_to(user).filter(folder__collection=collection)
        members = Document.objects.visible_to(user).filter(dossier__in=collection.dossiers.all())
        shape.fill(counts.values_list("folder", "direct"), members.values_list("folder", "dossier"))
        return shape
    view, labeller = TreeView(choice.build, user), labeller_of(choice.kind)
    topics = [*view.top, *(t for t in view.everything() if t.parent_id and t.parent_id not in view.spread)]
    below = [(topic.parent_id or 0, Node(topic.pk, topic.label(labeller), topic.key)) for topic in topics]
    shape = Shape(collection, choice, view.spread, below)
    placed = view.placements.filter(topic__pk__range=choice.build.topic_ids)
    in_dossiers = view.placements.in_company(choice.build).values_list("topic", "dossier")
    shape.fill(placed.values_list("topic").annotate(size=Count("*")), in_dossiers)
    return shape
