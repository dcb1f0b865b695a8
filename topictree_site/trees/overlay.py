"""Lays people's corrections over a build.

The builder's own proposal stays stored underneath, and the corrections are replayed on it in
order. Undoing one is deleting it and replaying the rest. Call these while `locked`.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from clustering.text import stems
from topictree_site.library.batches import batches
from topictree_site.library.readerships import Readerships
from topictree_site.trees.bulk import to_json, update_rows
from topictree_site.trees.facets import Place, adjust_counts
from topictree_site.trees.models import SPLIT_DOSSIERS, Build, Correction, Facet, Kind, Placement
from topictree_site.trees.staleness import mark_stale, note_turnover

_PLACING = (Kind.PIN, Kind.JOIN, Kind.SPLIT, Kind.NAME)
_COLUMNS = ("topic_id", "dossier", "dossier_name", "home_topic", "home_dossier")


class _Row(NamedTuple):
    topic_id: int
    dossier: int
    dossier_name: str | None
    home_topic: int | None
    home_dossier: int | None
    id: int
    document_id: int
    readership_id: int | None

    @property
    def home(self) -> tuple[int, int]:
        return self.home_topic or self.topic_id, self.home_dossier or self.dossier


@dataclass
class _Dossier:
    topic: int
    number: int
    documents: list[int] = field(default_factory=list)
    name: str | None = None
    name_readership: int | None = None


def apply_corrections(build: Build) -> None:
    made = Correction.objects.filter(collection=build.collection_id)
    corrections = list(made.filter(made_at__lte=build.retired_at) if build.retired_at else made)
    _place(build, [each for each in corrections if each.kind in _PLACING])
    _rename(build, [each for each in corrections if each.kind == Kind.RENAME])
    _ban(build, sorted({each.text for each in corrections if each.kind == Kind.BAN}))


def banned_words(collection_id: int) -> list[str]:
    bans = Correction.objects.filter(collection=collection_id, kind=Kind.BAN)
    return sorted(set(bans.values_list("text", flat=True)))


def _place(build: Build, corrections: Sequence[Correction]) -> None:
    rows = _rows_concerned(build, corrections)
    if not rows:
        return
    dossiers = _replay(build, corrections, rows)
    readerships = Readerships(build.collection_id)
    updates = []
    counts: Counter[Place] = Counter()
    left: Counter[Place] = Counter()
    for document, row in rows.items():
        dossier, name = dossiers[document], None
        if dossier.name and _may_see(readerships, row.readership_id, dossier.name_readership):
            name = dossier.name
        is_home = (dossier.topic, dossier.number) == row.home and not name
        values = (dossier.topic, dossier.number, name, *((None, None) if is_home else row.home))
        if values != row[: len(_COLUMNS)]:
            updates.append((*values, row.id))
        if row.readership_id and dossier.topic != row.topic_id:
            counts[row.topic_id, row.readership_id] -= 1
            counts[dossier.topic, row.readership_id] += 1
            # Its words may be in the labels there, and nothing would remember that it had been.
            if row.topic_id != row.home[0]:
                left[row.topic_id, row.readership_id] += 1
    update_rows(Placement, _COLUMNS, updates)
    adjust_counts(counts)
    note_turnover(build, left)


def _rows_concerned(build: Build, corrections: Sequence[Correction]) -> dict[int, _Row]:
    """Whatever is corrected now, and the whole dossiers of the documents that corrections name."""
    placements = build.placements.values_list(*_Row._fields)
    rows = list(map(_Row._make, placements.filter(home_topic__isnull=False)))
    named = {pk for each in corrections for pk in (each.document_id, each.other_id) if pk}
    for batch in batches(named):
        rows += map(_Row._make, placements.filter(document__in=batch))
    for batch in batches({row.home[1] for row in rows}):
        rows += map(_Row._make, placements.filter(dossier__in=batch))
    return {row.document_id: row for row in rows}


def _replay(build: Build, corrections: Sequence[Correction], rows: dict[int, _Row]) -> dict[int, _Dossier]:
    """Each document's dossier once all corrections are made."""
    proposed = {row.home: _Dossier(*row.home) for row in rows.values()}
    dossiers = {document: proposed[row.home] for document, row in rows.items()}
    for document, dossier in dossiers.items():
        dossier.documents.append(document)
    keys = {each.topic_key for each in corrections if each.topic_key}
    topics = dict(build.topics.filter(key__in=keys).values_list("key", "pk"))

    for correction in corrections:
        document = correction.document_id or 0
        if not (own := dossiers.get(document)):
            continue
        if correction.kind == Kind.PIN:
            own.topic = topics.get(correction.topic_key or 0, own.topic)
        elif correction.kind == Kind.NAME:
            own.name, own.name_readership = correction.text, correction.readership_id
        elif correction.kind == Kind.SPLIT and len(own.documents) > 1:
            own.documents.remove(document)
            dossiers[document] = _Dossier(own.topic, SPLIT_DOSSIERS + correction.pk, [document])
        elif correction.kind == Kind.JOIN:
            other = dossiers.get(correction.other_id or 0, own)
            if other is not own:
                other.documents += own.documents
                dossiers |= dict.fromkeys(own.documents, other)
                if not other.name:
                    other.name, other.name_readership = own.name, own.name_readership
    return dossiers


def _rename(build: Build, corrections: Sequence[Correction]) -> None:
    facets = Facet.objects.of(build)
    had = dict(facets.filter(given_name__gt="").values_list("pk", "given_name"))
    wanted = dict.fromkeys(had, "")
    if corrections:
        by_key = defaultdict(list)
        for correction in corrections:
            by_key[correction.topic_key or 0].append(correction)
        readerships = Readerships(build.collection_id)
        named = Facet.objects.filter(topic__build=build, topic__key__in=list(by_key))
        for pk, key, readership in named.values_list("pk", "topic__key", "readership"):
            for correction in by_key[key]:
                if _may_see(readerships, readership, correction.readership_id):
                    wanted[pk] = correction.text
    changed = [(name, pk) for pk, name in wanted.items() if name != had.get(pk)]
    update_rows(Facet, ["given_name"], changed)


def _may_see(readerships: Readerships, readers: int | None, named_for: int | None) -> bool:
    """A name that was typed for some readers is shown to no others."""
    if readers is None or named_for is None:
        return False
    return readerships.is_within(readers, named_for)


def _ban(build: Build, words: list[str]) -> None:
    outdated = Build.objects.filter(pk=build.pk).exclude(banned_words=words)
    if not outdated.update(banned_words=words, bans_changed=True):
        return
    build.banned_words = words
    facets = Facet.objects.of(build)
    roots = Facet.objects.filter(topic__parent=None, topic__build=build)
    mark_stale(build, dict.fromkeys(roots.values_list("topic", "readership"), 0))

    # Until the new labels are there, the parts with a banned word are left out.
    banned = [set(stems(word, "en")) for word in words]

    @cache
    def is_allowed(part: str) -> bool:
        found = set(stems(part, "en"))
        return not any(word <= found for word in banned)

    cleaned = []
    for pk, labels in facets.values_list("pk", "labels"):
        kept = {}
        for labeller, (name, terms) in labels.items():
            parts = list(filter(is_allowed, [name, *terms])) or [""]
            kept[labeller] = [parts[0], parts[1:]]
        if kept != labels:
            cleaned.append((to_json(kept), pk))
    update_rows(Facet, ["labels"], cleaned)
