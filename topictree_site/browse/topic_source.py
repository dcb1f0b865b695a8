"""A build's tree, for the panes. The SE and the DScore pane share one."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from topictree_site.browse.levels import NOWHERE, Entry, Source, Way, document_entry, ids_of
from topictree_site.browse.state import TOP, Selection
from topictree_site.trees.reading import DOSSIER_NAME, DossierRow, ShownTopic, TreeView


class Spot(NamedTuple):
    """Where a document lies."""

    lineage: list[int]
    dossier: int
    place: int  # of the dossier in its topic
    is_alone: bool  # in a dossier without a name


class TopicSource(Source):
    """Branches are topics; leaves are dossiers, and one of a single document is shown as that."""

    def __init__(self, view: TreeView) -> None:
        self.view = view
        self._topics: dict[str, ShownTopic] = {}
        self._spots: dict[int, Spot | None] = {}

    @property
    def count(self) -> int:
        return self.view.count

    def way_to(self, selection: Selection) -> Way:
        if selection.kind == "topic":
            is_here = (selection.tree == "topological") == self.view.build.topological
            topic = self.view.topic(selection.id) if is_here else None
            return Way(self._keys(self.view.path(topic))) if topic else NOWHERE
        if selection.kind != "document" or not (spot := self.spot_of(selection.id)):
            return NOWHERE
        self.view.preload(spot.lineage)
        keys = self._keys(list(self.view.by_id(spot.lineage).values()))
        dossier = [] if spot.is_alone else [f"s{spot.dossier}"]
        return Way([*keys, *dossier, selection.key], (keys[-1], spot.place))

    def spot_of(self, document: int) -> Spot | None:
        if document not in self._spots:
            self._spots[document] = self._locate(document)
        return self._spots[document]

    def branches(self, keys: Collection[str]) -> dict[str, list[Entry]]:
        if unknown := ids_of("t", [key for key in keys if key not in self._topics]):
            self._keys(self.view.topics(unknown))
        opened = {key: self._topics[key] for key in keys if key in self._topics}
        children = self.view.children(opened.values()) if opened else {}
        topics = {key: children[topic.pk] for key, topic in opened.items()}
        if TOP in keys:
            topics[TOP] = self.view.top
        numbers = ids_of("s", keys)
        members = self.view.members(numbers) if numbers else {}
        # A dossier's documents are all at hand, so they are listed as branches are.
        return {
            key: [Entry("folder", f"t{t.key}", size=t.count, topic=t) for t in level] for key, level in topics.items()
        } | {
            f"s{number}": [document_entry(*document) for document in documents]
            for number, documents in members.items()
            if documents
        }

    def leaves(self, windows: Mapping[str, slice]) -> dict[str, tuple[list[Entry], int]]:
        topics = {key: self._topics.get(key) for key in windows if key[0] != "s"}
        spans = {topic: (windows[key].start, windows[key].stop) for key, topic in topics.items()}
        pages = self.view.dossiers(spans)
        leaves: dict[str, tuple[list[Entry], int]] = {key: ([], 0) for key in windows}
        for key, topic in topics.items():
            page = pages[topic.pk if topic else None]
            leaves[key] = [_dossier_entry(row) for row in page.rows], page.total
        return leaves

    def _locate(self, document: int) -> Spot | None:
        view = self.view
        placed = view.placements.filter(build=view.build, document=document)
        for topic, ancestors, dossier, name in placed.values_list("topic", "topic__ancestors", "dossier", DOSSIER_NAME):
            level = view.spread if topic in view.spread else [topic]
            up_to_it = view.placements.filter(topic__in=level, dossier__lte=dossier)
            numbers = list(up_to_it.values_list("dossier", flat=True))
            return Spot([*ancestors, topic], dossier, len(set(numbers)) - 1, numbers.count(dossier) == 1 and not name)
        return None

    def _keys(self, path: list[ShownTopic]) -> list[str]:
        topics = {f"t{topic.key}": topic for topic in path}
        self._topics |= topics
        return [TOP, *topics]


def _dossier_entry(row: DossierRow) -> Entry:
    if row.size == 1 and not row.name:
        return document_entry(*row.document)
    name = row.name or row.document.title
    return Entry("dossier", f"s{row.number}", name, row.size, newest=row.document.pk)
