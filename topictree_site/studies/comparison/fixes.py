"""What an automatic tree suggests mending in the manual one. The overlap has the manual tree on its left."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from clustering.arrays import Indexes, Matrix
from topictree_site.studies.comparison.overlap import Overlap
from topictree_site.studies.comparison.suspects import Stray, Suspect, confirmed
from topictree_site.studies.wording import number, quoted

KINDS = {
    "mixed": (
        gettext_lazy("Folders that mix subjects"),
        gettext_lazy("No subject has more than half of the folder. Consider splitting it."),
    ),
    "scattered": (
        gettext_lazy("Subjects scattered over folders"),
        gettext_lazy("Closely related documents that no folder holds together. Consider gathering them."),
    ),
    "misfiled": (
        gettext_lazy("Probably misfiled"),
        gettext_lazy("Unlike the rest of their folder, and like documents that lie together elsewhere."),
    ),
}

FEWEST_DOCUMENTS = 6  # a smaller folder or topic shows no pattern
SMALLEST_PART = 3
HOME_SHARE = 0.7  # a topic's home is the lowest folder that holds this much of it
STRANGER_SHARE = 0.15  # a document is a stranger if at most this much of its folder is on related subjects
PARTS_NAMED = 3


class Finding(NamedTuple):
    name: str
    url: str
    reason: str
    folder: int = 0  # at which the flow shows it
    topic: int = 0


class Fixes:
    """Each kind is a list, the most pressing first. Only the entries that are shown are put into words."""

    def __init__(self, overlap: Overlap) -> None:
        self.overlap, self.folders, self.topics = overlap, overlap.left, overlap.right
        self._topic_sizes = overlap.counts.sum(axis=0)
        self._folder_sizes = overlap.counts.sum(axis=1)

    def entries(self, kind: str) -> Sequence:
        return getattr(self, kind)

    def explain(self, kind: str, entries: Sequence) -> list[Finding]:
        explain = getattr(self, f"_explain_{kind}")
        return [explain(entry) for entry in entries]

    @cached_property
    def mixed(self) -> list[int]:
        """Folders whose own documents belong to several top-level topics, none of which has most."""
        sizes, largest = self._folder_sizes, self._by_subject.max(axis=1).toarray().ravel()
        parts = (self._by_subject >= SMALLEST_PART).sum(axis=1)
        return _ranked((sizes >= FEWEST_DOCUMENTS) & (2 * largest <= sizes) & (parts >= 2), sizes - largest)

    @cached_property
    def scattered(self) -> list[int]:
        """Lowest topics that are a small part of their home, and lie in several of its branches."""
        sizes, largest = self._topic_sizes, self._by_branch.max(axis=1).toarray().ravel()
        is_spread = (2 * largest <= sizes) & ((self._by_branch > 1).sum(axis=1) >= 2)
        is_lost = (2 * sizes < self.folders.sizes[self._homes]) | (self._homes == 0)
        return _ranked(self._is_narrow & is_spread & is_lost, sizes - largest)

    @cached_property
    def misfiled(self) -> list[Suspect]:
        return confirmed(self._strays(), self.overlap)

    def _strays(self) -> list[Stray]:
        """Where one or two documents lie apart from their topic, among strangers. The most certain first."""
        cells, folders = self.overlap.counts.tocoo(), self.folders
        homes = self._homes[cells.col]
        is_below_home = (homes <= cells.row) & (cells.row <= folders.last[homes])
        is_above_home = (cells.row <= homes) & (homes <= folders.last[cells.row])
        is_odd = self._is_narrow[cells.col] & (cells.data < SMALLEST_PART) & ~is_below_home & ~is_above_home
        # A folder that holds most of the collection is no advice.
        is_odd &= folders.sizes[homes] <= HOME_SHARE * folders.sizes[0]
        folder, topic, home, size = (values[is_odd] for values in (cells.row, cells.col, homes, cells.data))
        if not len(size):
            return []
        others, related = self._folder_sizes[folder] - size, self._by_subject[folder, self._subjects[topic]] - size
        at_home = self._below[home, topic]
        # One more on each side of a share keeps small samples from ranking first.
        certainty = (at_home + 1) / (self._topic_sizes[topic] - size + 2) * (others - related + 1) / (others + 2)
        ranked = _ranked((others >= SMALLEST_PART) & (related <= STRANGER_SHARE * others), certainty)
        return [Stray(int(folder[at]), int(topic[at]), int(home[at]), float(certainty[at])) for at in ranked]

    @cached_property
    def _by_subject(self) -> Matrix:
        """(folders, top-level topics)"""
        return self.overlap.grouped(np.arange(len(self.folders)), self._subjects)

    @cached_property
    def _below(self) -> Matrix:
        """(folders, topics): a topic's own documents at any depth of a folder."""
        return self.folders.subtrees @ self.overlap.counts

    @cached_property
    def _is_narrow(self) -> np.ndarray:
        return (self.topics.branching == 0) & (self.topics.parents >= 0) & (self._topic_sizes >= FEWEST_DOCUMENTS)

    @cached_property
    def _homes(self) -> Indexes:
        cells, homes = self._below.tocoo(), np.zeros(len(self.topics), int)
        holds_most = cells.data >= HOME_SHARE * self._topic_sizes[cells.col]
        np.maximum.at(homes, cells.col[holds_most], cells.row[holds_most])  # the last in pre-order is the lowest
        return homes

    @cached_property
    def _by_branch(self) -> Matrix:
        """(topics, folders): a topic's documents directly in its home, and in each child of it."""
        in_children, in_home = self._below.tocoo(copy=True), self.overlap.counts.tocoo(copy=True)
        in_children.data = in_children.data * (self.folders.parents[in_children.row] == self._homes[in_children.col])
        in_home.data = in_home.data * (in_home.row == self._homes[in_home.col])
        return (in_children.tocsr() + in_home.tocsr()).T.tocsr()  # the sum drops the zeros

    @cached_property
    def _subjects(self) -> Indexes:
        """Each topic's top-level topic. Documents in the root have no subject."""
        return np.append(-1, self.topics.branches_of(0)[1:])

    def _explain_mixed(self, folder: int) -> Finding:
        parts = _largest_parts(self._by_subject, folder)
        reason = _("Its %(size)s documents belong to %(count)s subjects: %(parts)s.") % {
            "size": number(self._folder_sizes[folder]),
            "count": len(parts),
            "parts": _listed([(self.topics.name(topic), size) for topic, size in parts]),
        }
        return Finding(self.folders.path(folder), self.folders.url(folder), reason, folder=folder)

    def _explain_scattered(self, topic: int) -> Finding:
        home, parts = int(self._homes[topic]), _largest_parts(self._by_branch, topic)
        reason = (
            _("Of its %(size)s documents, %(within)s are spread over %(count)s folders in %(home)s: %(parts)s.")
            if home
            else _("Its %(size)s documents are spread over %(count)s top-level folders: %(parts)s.")
        ) % {
            "size": number(self._topic_sizes[topic]),
            "within": number(sum(size for _folder, size in parts)),
            "count": len(parts),
            "home": quoted(self.folders.path(home)),
            "parts": _listed([(self.folders.name(folder), size) for folder, size in parts]),
        }
        return Finding(self.topics.path(topic), self.topics.url(topic), reason, home, topic)

    def _explain_misfiled(self, suspect: Suspect) -> Finding:
        stray = suspect.stray
        related = int(self._by_subject[stray.folder, self._subjects[stray.topic]]) - 1
        facts = {
            "folder": quoted(self.folders.path(stray.folder)),
            "home": quoted(self.folders.path(stray.home)),
            "words": ", ".join(map(quoted, suspect.words[:PARTS_NAMED])),
            "at_home": number(self._below[stray.home, stray.topic]),
            "alike": number(self._topic_sizes[stray.topic] - 1),
            "related": number(related),
            "others": number(self._folder_sizes[stray.folder] - 1),
        }
        elsewhere = _(
            "It shares %(words)s with a topic that has %(at_home)s of its %(alike)s other documents in %(home)s."
        )
        here = (
            ngettext(
                "It lies in %(folder)s, where only %(related)s of the other %(others)s is on a related subject.",
                "It lies in %(folder)s, where only %(related)s of the other %(others)s are on a related subject.",
                related,
            )
            if related
            else _("It lies in %(folder)s, where none of the other %(others)s is on a related subject.")
        )
        url = f"{reverse('browse', args=[self.folders.collection.pk])}?document={suspect.document}"
        return Finding(suspect.title, url, f"{here % facts} {elsewhere % facts}", topic=stray.topic)


def _ranked(chosen: np.ndarray, weights: np.ndarray) -> list[int]:
    found = np.flatnonzero(chosen)
    return found[np.argsort(-weights[found], kind="stable")].tolist()


def _largest_parts(table: Matrix, row: int) -> list[tuple[int, int]]:
    cells = slice(table.indptr[row], table.indptr[row + 1])
    parts = zip(table.indices[cells].tolist(), table.data[cells].tolist(), strict=True)
    return sorted(parts, key=lambda part: (-part[1], part[0]))


def _listed(parts: list[tuple[str, int]]) -> str:
    listed = ", ".join(f"{quoted(name)} ({number(size)})" for name, size in parts[:PARTS_NAMED])
    if len(parts) <= PARTS_NAMED:
        return listed
    return _("%(list)s and %(count)s more") % {"list": listed, "count": len(parts) - PARTS_NAMED}
