"""Reading the open levels of a tree, a page of each, in a fixed number of queries."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping
from itertools import pairwise
from typing import NamedTuple

from topictree_site.browse.state import TOP, Selection
from topictree_site.trees.reading import ShownTopic

PAGE_ROWS = 100


class Entry(NamedTuple):
    kind: str  # folder, dossier or document
    key: str
    name: str = ""
    size: int | None = None  # in documents
    type: str = ""  # of a document
    newest: int | None = None  # the document that a proposed dossier stands for
    topic: ShownTopic | None = None
    restricted: bool = False


class Level(NamedTuple):
    entries: list[Entry]
    start: int
    total: int


class Way(NamedTuple):
    keys: list[str]  # from TOP down to the selected row
    leaf_index: tuple[str, int] | None = None  # a level on the way, and the place among its leaves


NOWHERE = Way([])


class Source(ABC):
    """One tree as one viewer sees it. A level lists its branches and then its leaves."""

    @property
    @abstractmethod
    def count(self) -> int:
        """The number of documents."""

    @abstractmethod
    def way_to(self, selection: Selection) -> Way: ...

    @abstractmethod
    def branches(self, keys: Collection[str]) -> dict[str, list[Entry]]:
        """All of them, for those of the keys that the viewer may open."""

    @abstractmethod
    def leaves(self, windows: Mapping[str, slice]) -> dict[str, tuple[list[Entry], int]]:
        """Those in each window, and how many there are in all. Called after `branches`."""

    def levels(self, starts: Mapping[str, int], way: Way = NOWHERE) -> dict[str, Level]:
        """The levels with these keys, and on the way those pages that lead to its end."""
        starts = dict.fromkeys(way.keys[:-1], 0) | dict(starts)
        branches = self.branches(starts)
        for key, following in pairwise(way.keys):
            keys = [entry.key for entry in branches.get(key, ())]
            if following in keys:
                starts[key] = page_start(keys.index(following))
            elif way.leaf_index and way.leaf_index[0] == key:
                starts[key] = page_start(len(keys) + way.leaf_index[1])
        windows = {
            key: slice(*(max(starts[key] + reach - len(entries), 0) for reach in (0, PAGE_ROWS)))
            for key, entries in branches.items()
        }
        return {
            key: Level(
                branches[key][starts[key] : starts[key] + PAGE_ROWS] + leaves,
                starts[key],
                len(branches[key]) + total,
            )
            for key, (leaves, total) in self.leaves(windows).items()
        }


def page_start(index: int) -> int:
    return index - index % PAGE_ROWS


def ids_of(letter: str, keys: Iterable[str]) -> list[int]:
    return [int(key[1:]) for key in keys if key != TOP and key[0] == letter]


def document_entry(pk: int, title: str, type_: str) -> Entry:
    return Entry("document", f"d{pk}", title, None, type_)
