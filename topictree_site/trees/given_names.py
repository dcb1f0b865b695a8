"""A name that people gave a topic goes where most of its documents go, since it may describe them."""

from collections import Counter
from collections.abc import Collection
from typing import TypeAlias

from django.db.models import Count, F, Q

from topictree_site.library.batches import batches
from topictree_site.library.readerships import Readerships
from topictree_site.trees.models import Build, Correction, Kind, Placement
from topictree_site.trees.overlay import apply_corrections
from topictree_site.trees.signals import names_did_move

# Documents by their readership before a change, which is not known for those in the bin, and after it.
Moves: TypeAlias = Counter[tuple[int | None, int]]

_HAS_MOVED = Q(readership__isnull=False) & ~Q(readership=F("document__readership"))
_STAYS_BINNED = Q(readership__isnull=True, document__binned_at__isnull=False)


def hand_names_on(collection_id: int, document_ids: Collection[int] | None) -> None:
    """Call it while `locked`, before the builds follow these documents (or any)."""
    names = list(Correction.objects.filter(collection=collection_id, kind=Kind.RENAME))
    if not names:
        return
    builds = list(Build.objects.filter(collection=collection_id).whole().order_by("-is_live", "-pk"))
    readerships, is_changed = Readerships(collection_id), False
    for build in builds:
        topics = _topics_concerned(build, {name.topic_key or 0 for name in names}, document_ids)
        for name in names:
            if name.readership_id and (topic := topics.get(name.topic_key or 0)):
                heir = heir_of(readerships, name.readership_id, *topic, may_widen=build.is_live)
                if heir != name.readership_id:
                    name.readership_id, is_changed = heir, True
                    name.save(update_fields=["readership"])
    if is_changed:
        for build in builds:
            apply_corrections(build)
        names_did_move.send(None, collection_id=collection_id)


def _topics_concerned(
    build: Build, keys: set[int], document_ids: Collection[int] | None
) -> dict[int, tuple[Moves, Moves]]:
    """By key, those of these topics in which documents may have other readers now: all it has, and those."""
    moved = build.placements.filter(_HAS_MOVED | _STAYS_BINNED)
    parts = [moved] if document_ids is None else [moved.filter(document__in=ids) for ids in batches(document_ids)]
    fields = ("topic", "readership", "document__readership")
    rows = [row for part in parts for row in part.values_list(*fields).annotate(size=Count("*"))]
    concerned = {}
    for topic in build.topics.filter(key__in=keys) if rows else ():
        moves: Moves = Counter()
        for pk, before, after, size in rows:
            if topic.pk <= pk <= topic.last:
                moves[before, after] += size
        if moves:
            placed = Placement.objects.within(topic).values_list(*fields[1:]).annotate(size=Count("*"))
            concerned[topic.key] = Counter({(before, after): size for before, after, size in placed}), moves
    return concerned


def heir_of(readerships: Readerships, named_for: int, placed: Moves, moves: Moves, *, may_widen: bool) -> int:
    """The readership that a name has after these moves. `placed` has all the topic's documents, in the bin too."""

    def is_hidden(readership: int) -> bool:
        """From some of those who see the name."""
        return not readerships.is_within(named_for, readership)

    sizes: Counter[int] = Counter()
    described = 0
    for (before, after), size in placed.items():
        sizes[after] += size
        # Documents that others could read all along have no say in showing them the name.
        described += size * ((before or after) == named_for or is_hidden(before or after))
    gone = Counter({after: size for (before, after), size in moves.items() if before == named_for})
    if may_widen and gone:
        ((after, size),) = gone.most_common(1)
        if size * 2 > described:
            return after
    hidden = Counter({readership: size for readership, size in sizes.items() if is_hidden(readership)})
    has_lost = any(is_hidden(after) and not (before and is_hidden(before)) for before, after in moves)
    if has_lost and hidden.total() * 2 > sizes.total():
        return readerships.narrowest(named_for, hidden.most_common(1)[0][0])
    return named_for
