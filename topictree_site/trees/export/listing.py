"""A tree's documents one after another, and the formats that only list them."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from django.utils import timezone

from clustering.formats import as_json, as_xml
from clustering.tree import Tree
from topictree_site.library.batches import batches
from topictree_site.library.models import Document
from topictree_site.trees.export.outline import Outline
from topictree_site.trees.export.spreadsheet import as_csv

COLUMNS = ("id", "title", "place", "dossier", "authors", "tags", "type", "date")


class Details(NamedTuple):
    pk: int
    source_id: str
    title: str
    authors: list[str]
    tags: list[str]
    type: str
    modified: datetime | None
    original: str
    filename: str


class Entry(NamedTuple):
    topic: int  # its index in the tree
    dossier: str  # the first document's key, if it has company or a name
    document: Details


def listed(outline: Outline, format: str) -> Iterable[bytes]:
    """The tree as "json", "xml" or "csv"."""
    if format == "csv":
        return as_csv(_table(outline))
    write = as_json if format == "json" else as_xml
    return [write(_with_public_ids(outline), outline.labeller).encode()]


def entries(outline: Outline) -> Iterator[Entry]:
    """In the tree's order. Access is checked as it goes, since a download can take long."""
    places = (
        (index, keys[0] if len(keys) > 1 or keys[0] in outline.dossier_names else "", int(key))
        for index, topic in enumerate(outline.tree.topics)
        for keys in topic.dossiers
        for key in keys
    )
    for batch in batches(places, 1_000):
        documents = Document.objects.visible_to(outline.user).filter(pk__in=[pk for *_, pk in batch])
        details = {row[0]: Details(*row) for row in documents.values_list(*Details._fields)}
        yield from (Entry(topic, dossier, details[pk]) for topic, dossier, pk in batch if pk in details)


class Describer:
    """Makes the table row of each entry in turn."""

    def __init__(self, outline: Outline) -> None:
        self._names = dict(outline.dossier_names)
        self._places = [""]
        for topic in outline.tree.topics[1:]:
            above = self._places[topic.parent]
            self._places.append(f"{above}{' / ' if above else ''}{topic.labels[outline.labeller]}")

    def dossier_name(self, entry: Entry) -> str:
        """The name that people gave it, or else the title of its newest document."""
        return entry.dossier and self._names.setdefault(entry.dossier, entry.document.title)

    def row(self, entry: Entry) -> tuple[str, ...]:
        document = entry.document
        return (
            _public_id(document.pk, document.source_id),
            document.title,
            self._places[entry.topic],
            self.dossier_name(entry),
            "; ".join(document.authors),
            "; ".join(document.tags),
            document.type,
            timezone.localdate(document.modified).isoformat() if document.modified else "",
        )


def _table(outline: Outline) -> Iterator[tuple[str, ...]]:
    yield COLUMNS
    yield from map(Describer(outline).row, entries(outline))


def _with_public_ids(outline: Outline) -> Tree:
    documents = Document.objects.visible_to(outline.user).filter(collection=outline.collection)
    rows = documents.values_list("pk", "source_id").iterator(20_000)
    ids = {str(pk): _public_id(pk, source_id) for pk, source_id in rows}
    topics = []
    for topic in outline.tree.topics:
        dossiers = ([ids[key] for key in keys if key in ids] for keys in topic.dossiers)
        topics.append(replace(topic, dossiers=list(filter(None, dossiers))))
    return Tree(topics)


def _public_id(pk: int, source_id: str) -> str:
    return source_id or f"document-{pk}"
