"""A build's tree, for the panes. The SE and the DScore pane share one."""

from collections.abc import Collection, Mapping

from topictree_site.browse.levels import NOWHERE, Entry, Source, Way, document_entry, ids_of
from topictree_site.browse.state import TOP, Selection
from topictree_site.trees.reading import DossierRow, ShownTopic, TreeView


class TopicSource(Source):
    """Branches are topics; leaves are dossiers, and one of a single document is shown as that."""

    def __init__(self, view: TreeView) -> None:
        self.view = view
        self._topics: dict[str, ShownTopic] = {}

    @property
    def count(self) -> int:
        return self.view.count

    def way_to(self, selection: Selection) -> Way:
        if selection.kind == "topic":
            is_here = (selection.tree == "topological") == self.view.build.topological
            topic = self.view.topic(selection.id) if is_here else None
            return Way(self._keys(self.view.path(topic))) if topic else NOWHERE
        if selection.kind != "document":
            return NOWHERE
        path = self.view.paths([selection.id]).get(selection.id)
        dossier = self.view.dossier_of(selection.id)
        if path is None or dossier is None:
            return NOWHERE
        keys = self._keys(path)
        place = (keys[-1], self.view.row_of(selection.id) or 0)
        return Way([*keys, f"s{dossier.number}", selection.key], place)

    def branches(self, keys: Collection[str]) -> dict[str, list[Entry]]:
        if unknown := ids_of("t", [key for key in keys if key not in self._topics]):
            self._keys(self.view.topics(unknown))
        opened = {key: self._topics[key] for key in keys if key in self._topics}
        children = self.view.children(opened.values())
        topics = {key: children[topic.pk] for key, topic in opened.items()}
        if TOP in keys:
            topics[TOP] = self.view.top
        members = self.view.members(ids_of("s", keys))
        # A dossier's documents are all at hand, so they are listed as branches are.
        return {
            key: [Entry("folder", f"t{t.key}", count=t.count, topic=t) for t in level] for key, level in topics.items()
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

    def _keys(self, path: list[ShownTopic]) -> list[str]:
        topics = {f"t{topic.key}": topic for topic in path}
        self._topics |= topics
        return [TOP, *topics]


def _dossier_entry(row: DossierRow) -> Entry:
    if row.size == 1 and not row.name:
        return document_entry(*row.document)
    name = row.name or row.document.title
    return Entry("dossier", f"s{row.number}", name, row.size, newest=row.document.pk)
