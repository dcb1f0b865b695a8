"""Hides the names that people gave to the topics of a frozen tree, by the rule of the live one.

The copy's documents and the live topic's may differ by now, so either can hide a name. Call these while `locked`.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from django.db.models import Count, F, Q

from topictree_site.library.readerships import Readerships
from topictree_site.studies.models import IN_THE_BIN, FrozenDocumentQuerySet, FrozenFolder, FrozenTree
from topictree_site.studies.testing.parts import parts_of
from topictree_site.trees.given_names import Moves, heir_of
from topictree_site.trees.models import Correction, Kind

_IS_NAMED = Q(is_given=True, topic_key__isnull=False)
_HAS_MOVED = ~Q(readership=IN_THE_BIN) & ~Q(readership=F("document__readership"))
_STAYS_BINNED = Q(readership=IN_THE_BIN, document__binned_at__isnull=False)


def hand_names_on(tree: FrozenTree, changed: Sequence[FrozenDocumentQuerySet], readerships: Readerships) -> None:
    """Call it before the tree follows these documents. No name gains readers."""
    named = tree.folders.filter(_IS_NAMED)
    if not named.exists():
        return
    moves: defaultdict[int, Moves] = defaultdict(Counter)
    for documents in changed:
        for folder, move, size in _counted(documents.filter(_HAS_MOVED | _STAYS_BINNED), readerships):
            for number in tree.trail(folder)[1:]:
                moves[number][move] += size
    for number, parts in parts_of(named, moves).items():
        placed: Moves = Counter()
        for _folder, move, size in _counted(tree.documents.filter(folder__range=tree.span(number)), readerships):
            placed[move] += size
        for name in {part.name for part in parts.values()}:
            bearers = [part for part in parts.values() if part.name == name]
            heirs = {
                readerships.narrowest(widest, heir_of(readerships, widest, placed, moves[number], may_widen=True))
                for widest in _widest([part.readership for part in bearers], readerships)
            }
            FrozenFolder.objects.bulk_create(map(bearers[0].for_readership, heirs), ignore_conflicts=True)
            _keep_for(heirs, bearers, readerships)


def follow_live_names(tree: FrozenTree, readerships: Readerships) -> None:
    """Takes each name from those for whom the live tree no longer has it. One that was undone there stays."""
    named_for = defaultdict(list)
    names = Correction.objects.filter(collection=readerships.collection_id, kind=Kind.RENAME, readership__isnull=False)
    for key, name, readership in names.values_list("topic_key", "text", "readership"):
        named_for[key, name].append(readership)
    for part in tree.folders.filter(_IS_NAMED):
        if readers := named_for[part.topic_key, part.name]:
            _keep_for(readers, [part], readerships)


def _counted(
    documents: FrozenDocumentQuerySet, readerships: Readerships
) -> list[tuple[int, tuple[int | None, int], int]]:
    """Each row has a folder, the readerships in the study before and after, and a number of documents."""
    rows = documents.values_list("folder", "first_readership", "readership", "document__readership")
    narrowest = readerships.narrowest
    return [
        (folder, (None if before == IN_THE_BIN else narrowest(first, before), narrowest(first, after)), size)
        for folder, first, before, after, size in rows.annotate(size=Count("*"))
    ]


def _widest(ids: Sequence[int], readerships: Readerships) -> list[int]:
    """Of the readerships that see a name, those that it is meant for."""

    def is_narrower(one: int, other: int) -> bool:
        return readerships.is_within(one, other) and not readerships.is_within(other, one)

    return [one for one in ids if not any(is_narrower(one, other) for other in ids)]


def _keep_for(readers: Iterable[int], bearers: Iterable[FrozenFolder], readerships: Readerships) -> None:
    for part in bearers:
        if not any(readerships.is_within(part.readership, each) for each in readers):
            part.name, part.is_given, part.stale = "", False, part.count > 0
            part.save(update_fields=["name", "is_given", "stale"])
            FrozenTree.objects.filter(pk=part.tree_id).update(revision=F("revision") + 1)
