"""The tree of a result list, in a form that can be stored. Results are known by their rank, from 1."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TypedDict

from clustering.tree import Label, Topic, Tree


class Heading(TypedDict):
    """One topic. They are listed in pre-order, the root first."""

    parent: int
    name: str
    terms: list[str]
    closeness: float | None
    ranks: list[int]
    #: The results of other topics that are near to this one.
    near: list[int]


def as_outline(tree: Tree, near: dict[str, list[int]]) -> list[Heading]:
    neighbours = defaultdict(list)
    for key, topics in near.items():
        for index in topics:
            neighbours[index].append(int(key))
    return [
        Heading(
            parent=topic.parent,
            name=(label := topic.labels.get("se", Label())).name,
            terms=list(label.terms),
            closeness=topic.closeness,
            ranks=[int(key) for key in topic.keys],
            near=sorted(neighbours[index]),
        )
        for index, topic in enumerate(tree.topics)
    ]


def as_tree(outline: Sequence[Heading], keys: dict[int, str]) -> Tree:
    return Tree(
        [
            Topic(
                heading["parent"],
                [[keys[rank]] for rank in heading["ranks"]],
                {"se": Label(heading["name"], tuple(heading["terms"]))},
                closeness=heading["closeness"],
            )
            for heading in outline
        ]
    )


def lineages(outline: Sequence[Heading]) -> list[list[int]]:
    """For each topic, the way down to it from the top level."""
    found: list[list[int]] = [[]]
    for index, heading in enumerate(outline[1:], 1):
        found.append([*found[heading["parent"]], index])
    return found
