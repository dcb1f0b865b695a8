"""Stores a built tree as rows. Nobody sees them until the build is published."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from clustering.changes import Changes, compare_trees, last_descendants
from clustering.tree import LABELLERS, Label, Tree
from topictree_site.trees.bulk import ROWS_A_TRANSACTION, insert_rows, to_json
from topictree_site.trees.loading import StoredTree
from topictree_site.trees.models import Build, Facet, Placement, Topic

WORD_COLUMNS = ("labels", "explanation", "profile")
FACETS_A_TRANSACTION = 1_000
ROOT_TERMS = 3

_TOPIC_COLUMNS = (
    "id", "build_id", "parent_id", "key", "last", "ancestors", "breadth", "closeness",
    "split_from", "merged_from",
)  # fmt: skip
_FACET_COLUMNS = ("topic_id", "readership_id", "count", "stale", "given_name", *WORD_COLUMNS)
_PLACEMENT_COLUMNS = (
    "build_id", "document_id", "topic_id", "readership_id", "dossier", "rank", "made_dossier",
    "moved_from",
)  # fmt: skip


class BuildWriter:
    """Writes one subtree after another into a build."""

    def __init__(self, build: Build) -> None:
        self.build = build
        self._next_id = build.topic_ids[0]
        self._taken_keys: set[int] = set()

    def write(
        self,
        readership: int,
        tree: Tree,
        previous: StoredTree | None = None,
        made_dossiers: Mapping[str, int] | None = None,
        progress: Callable[[float], None] = lambda _fraction: None,
    ) -> None:
        first, self._next_id = self._next_id, self._next_id + len(tree.topics)
        previous = previous or StoredTree()
        changes = compare_trees(previous.tree, tree)
        insert_rows(Topic, _TOPIC_COLUMNS, self._topics(tree, first, previous, changes))

        sizes = tree.sizes()
        facets = (
            (first + index, readership, sizes[index], False, "", *words) for index, words in enumerate(words_of(tree))
        )
        insert_rows(Facet, _FACET_COLUMNS, facets, FACETS_A_TRANSACTION)

        made = made_dossiers or {}
        moved = {key: previous.ids[index] for key, index in changes.moved.items()}

        def placements() -> Iterator[tuple[Any, ...]]:
            build, done = self.build.pk, 0
            for pk, topic in enumerate(tree.topics, first):
                for number, keys in enumerate(topic.dossiers, self.build.last_dossier + 1):
                    for rank, key in enumerate(keys):
                        yield build, int(key), pk, readership, number, rank, made.get(key), moved.get(key)
                        if (done := done + 1) % ROWS_A_TRANSACTION == 0:
                            progress(done / sizes[0])
                self.build.last_dossier += len(topic.dossiers)

        insert_rows(Placement, _PLACEMENT_COLUMNS, placements())

    def _topics(self, tree: Tree, first: int, previous: StoredTree, changes: Changes) -> Iterator[tuple[Any, ...]]:
        last, children = last_descendants(tree), tree.children()
        split_from = {part: previous.ids[old] for old, parts in changes.split.items() for part in parts}
        ancestors: list[list[int]] = []
        for index, topic in enumerate(tree.topics):
            pk, parent = first + index, first + topic.parent if index else None
            ancestors.append([] if parent is None else [*ancestors[topic.parent], parent])
            key = previous.keys[changes.kept[index]] if index in changes.kept else 0
            # A topic that several readerships shared goes on in the largest of them.
            if not key or key in self._taken_keys:
                key = pk
            self._taken_keys.add(key)
            yield (
                pk,
                self.build.pk,
                parent,
                key,
                first + last[index],
                to_json(ancestors[index]),
                len(children[index]) + len(topic.dossiers),
                None if topic.closeness is None else float(topic.closeness),
                split_from.get(index),
                to_json([previous.ids[old] for old in changes.merged.get(index, ())]),
            )


def words_of(tree: Tree) -> Iterator[tuple[str, str, str]]:
    """For each topic, the values of `WORD_COLUMNS`."""
    for index, topic in enumerate(tree.topics):
        labels = topic.labels if index else _root_labels(tree)
        yield (
            to_json({labeller: tuple(label) for labeller, label in labels.items()}),
            to_json([tuple(reason) for reason in topic.explanation]),
            to_json(topic.profile),
        )


def _root_labels(tree: Tree) -> dict[str, Label]:
    """A root that is shown as a folder is described by its largest topics."""
    sizes = tree.sizes()
    largest = sorted(tree.children()[0], key=lambda index: -sizes[index])[:ROOT_TERMS]
    return {
        labeller: Label("", tuple(tree.topics[i].labels.get(labeller, Label()).name for i in largest))
        for labeller in LABELLERS
    }
