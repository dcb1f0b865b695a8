"""Keeps builds in step with documents that are erased, binned, edited or given other readers."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from django.db import connection
from django.db.models import Exists, F, OuterRef, Q

from topictree_site.library.batches import IDS_A_QUERY, batches
from topictree_site.library.models import Document
from topictree_site.trees.bulk import locked, update_rows
from topictree_site.trees.facets import Place, adjust_counts
from topictree_site.trees.given_names import hand_names_on
from topictree_site.trees.labelling import withhold_stale_words
from topictree_site.trees.models import LATE_RANK, Build, BuildState, Correction, LateEdit, Placement
from topictree_site.trees.overlay import apply_corrections
from topictree_site.trees.staleness import note_turnover

_OUT_OF_STEP = """
    SELECT p.id, p.document_id, p.topic_id, p.home_topic, p.readership_id, p.made_dossier, d.id IS NULL,
        CASE WHEN d.binned_at IS NULL THEN d.readership_id END, d.dossier_id
    FROM trees_placement p LEFT JOIN library_document d ON d.id = p.document_id
    WHERE p.build_id = %s AND (
        d.id IS NULL
        OR COALESCE(p.readership_id, 0) <> CASE WHEN d.binned_at IS NULL THEN d.readership_id ELSE 0 END
        OR COALESCE(p.made_dossier, 0) <> COALESCE(d.dossier_id, 0))"""


class _Difference(NamedTuple):
    """What a placement says, then what is true of its document."""

    id: int
    document: int
    topic: int
    home_topic: int | None
    readership: int | None
    made_dossier: int | None
    is_erased: bool
    new_readership: int | None
    new_dossier: int | None


def follow_documents(collection_id: int, document_ids: Collection[int] | None = None, *, edited: bool = False) -> None:
    """Takes what these documents (or any) no longer may show out of every kept build.

    Call it in the transaction that changes them. Topics above them are left stale.
    """
    with locked(collection_id):
        builds = Build.objects.filter(collection=collection_id)
        edits = document_ids if edited and document_ids else ()
        hand_names_on(collection_id, document_ids)
        for build in builds.whole():
            follow(build, document_ids, edits)
        for build in builds.filter(state=BuildState.BUILDING) if edits else ():
            LateEdit.objects.bulk_create(LateEdit(build=build, document_id=pk) for pk in edits)
        _forget_corrections_of_erased(collection_id)


def follow(build: Build, document_ids: Collection[int] | None = None, edited: Collection[int] = ()) -> None:
    """The same for one build. Call it while `locked`."""
    counts: Counter[Place] = Counter()
    outdated: Counter[Place] = Counter()
    erased, regrouped = [], {}
    by_readership = defaultdict(list)
    departures = 0
    for row in _differences(build, document_ids):
        if row.is_erased:
            erased.append(row.id)
        elif row.new_dossier != row.made_dossier:
            regrouped[row.id] = row.new_dossier
        if row.new_readership == row.readership:
            continue
        by_readership[row.new_readership].append(row.id)
        if row.readership:
            departures += 1
            counts[row.topic, row.readership] -= 1
            outdated.update({(row.topic, row.readership), (row.home_topic or row.topic, row.readership)})
        if row.new_readership:
            departures -= not row.readership
            counts[row.topic, row.new_readership] += 1
    arrivals = +counts

    for batch in batches(erased):
        Placement.objects.filter(pk__in=batch).delete()
    for readership, ids in by_readership.items():
        for batch in batches(ids):
            Placement.objects.filter(pk__in=batch).update(readership=readership)
    for batch in batches(edited):
        placed = build.placements.filter(document__in=batch, readership__isnull=False)
        for topic, home, readership in placed.values_list("topic", "home_topic", "readership"):
            departures += 1
            outdated.update({(topic, readership), (home or topic, readership)})
    adjust_counts(counts)
    if regrouped:
        _regroup(build, regrouped)
    if counts or regrouped:
        apply_corrections(build)
    if outdated:
        note_turnover(build, outdated)
        withhold_stale_words(build, {readership for _topic, readership in outdated})
    note_turnover(build, arrivals)
    if departures:
        Build.objects.filter(pk=build.pk).update(departures=F("departures") + departures)


def out_of_step(build: Build) -> list[int]:
    """The documents that `follow` would change. It reads the whole build, so hold no lock."""
    return [row.document for row in _differences(build, None)]


def _differences(build: Build, document_ids: Collection[int] | None) -> Iterator[_Difference]:
    with connection.cursor() as cursor:
        for ids in [[]] if document_ids is None else batches(document_ids):
            only_these = f" AND p.document_id IN ({', '.join(['%s'] * len(ids))})" if ids else ""
            cursor.execute(_OUT_OF_STEP + only_these, [build.pk, *ids])
            while rows := cursor.fetchmany(IDS_A_QUERY):
                yield from map(_Difference._make, rows)


def homes_of_made_dossiers(build: Build, dossier_ids: Collection[int]) -> dict[int, tuple[int, int]]:
    """For those of people's dossiers that are in the build: the topic and the number there."""
    homes = {}
    for batch in batches(dossier_ids):
        members = Document.objects.filter(dossier__in=batch)
        placed = build.placements.filter(document__in=members, made_dossier=F("document__dossier"))
        fields = ("made_dossier", "topic", "dossier", "home_topic", "home_dossier")
        for made, topic, number, home_topic, home_number in placed.values_list(*fields):
            homes[made] = (home_topic or topic, home_number or number)
    return homes


def _regroup(build: Build, dossiers: dict[int, int | None]) -> None:
    """Puts documents with the dossier that people have put them in, or by themselves."""
    build.refresh_from_db(fields=["last_dossier"])
    homes = homes_of_made_dossiers(build, set(filter(None, dossiers.values())))
    counts: Counter[Place] = Counter()
    left: Counter[Place] = Counter()
    updates = []
    for batch in batches(dossiers):
        for placement in Placement.objects.filter(pk__in=batch).order_by("pk"):
            made = dossiers[placement.pk]
            topic = placement.home_topic or placement.topic_id
            number = placement.home_dossier or placement.dossier
            if placement.made_dossier:
                number = build.last_dossier = build.last_dossier + 1
            if made:
                topic, number = homes.setdefault(made, (topic, number))
            updates.append((topic, number, LATE_RANK, made, None, None, None, placement.pk))
            if placement.readership_id and topic != placement.topic_id:
                counts[placement.topic_id, placement.readership_id] -= 1
                counts[topic, placement.readership_id] += 1
            if placement.readership_id:
                former = {placement.topic_id, placement.home_topic or placement.topic_id}
                left.update((pk, placement.readership_id) for pk in former - {topic})
    columns = ("topic_id", "dossier", "rank", "made_dossier", "home_topic", "home_dossier", "dossier_name")
    update_rows(Placement, columns, updates)
    build.save(update_fields=["last_dossier"])
    adjust_counts(counts)
    note_turnover(build, left)


def _forget_corrections_of_erased(collection_id: int) -> None:
    def is_erased(field: str) -> Q:
        return Q(~Exists(Document.objects.filter(pk=OuterRef(field))), **{f"{field}__isnull": False})

    corrections = Correction.objects.filter(collection=collection_id)
    if corrections.filter(is_erased("document") | is_erased("other")).delete()[0]:
        for build in Build.objects.filter(collection=collection_id).whole():
            apply_corrections(build)
