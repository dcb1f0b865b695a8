"""The result of a build: topics in a flat list, so that no code recurses on a tree's depth."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

LABELLERS = ("se", "dscore")
LONGEST_LABEL = 60


class Label(NamedTuple):
    """A short name, then the terms that tell the topic from its siblings."""

    name: str = ""
    terms: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.name} · {', '.join(self.terms)}" if self.terms else self.name


class Reason(NamedTuple):
    """An element of an attribute, and the share of a topic's documents that have it."""

    attribute: str
    element: str
    share: float


@dataclass(slots=True)
class Topic:
    parent: int = -1
    #: The keys of every resource directly in this topic, grouped by dossier, newest first.
    dossiers: list[list[str]] = field(default_factory=list)
    labels: dict[str, Label] = field(default_factory=dict)
    explanation: list[Reason] = field(default_factory=list)
    #: Term weights by which `clustering.filing` recognises a resource that belongs here.
    profile: dict[str, float] = field(default_factory=dict)
    #: Similarity to the next sibling, from 0 to 1. Only topological trees have it.
    closeness: float | None = None

    @property
    def keys(self) -> list[str]:
        return [key for dossier in self.dossiers for key in dossier]


class Node(Protocol):
    parent: int


def children_of(nodes: Sequence[Node]) -> list[list[int]]:
    """For each node, the indexes of its children. The first is the root."""
    children: list[list[int]] = [[] for _ in nodes]
    for index, node in enumerate(nodes[1:], 1):
        children[node.parent].append(index)
    return children


@dataclass(slots=True)
class Tree:
    """Topics in pre-order: the root first, and siblings in the order in which they are shown."""

    topics: list[Topic] = field(default_factory=lambda: [Topic()])

    def children(self) -> list[list[int]]:
        return children_of(self.topics)

    def depths(self) -> list[int]:
        depths = [0]
        for topic in self.topics[1:]:
            depths.append(depths[topic.parent] + 1)
        return depths

    def sizes(self) -> list[int]:
        """For each topic, the number of resources in it and below it."""
        sizes = [sum(map(len, topic.dossiers)) for topic in self.topics]
        for index in range(len(sizes) - 1, 0, -1):
            sizes[self.topics[index].parent] += sizes[index]
        return sizes

    def placements(self) -> Iterator[tuple[str, int]]:
        """Every key, with the index of the topic that holds it."""
        for index, topic in enumerate(self.topics):
            for key in topic.keys:
                yield key, index

    def top_level(self) -> dict[str, int]:
        """For every key, the index of its top-level topic; 0 if it lies in the root."""
        tops = [0]
        for index, topic in enumerate(self.topics[1:], 1):
            tops.append(tops[topic.parent] or index)
        return {key: tops[index] for key, index in self.placements()}
