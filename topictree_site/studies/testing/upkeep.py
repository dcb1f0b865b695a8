"""Takes documents that are erased, binned or restricted out of the studies' trees, and out of their labels."""

from collections import Counter, defaultdict
from typing import TypeAlias

from django.db.models import Case, Count, Exists, F, OuterRef, Subquery, When
from django.db.models.functions import Coalesce

from topictree_site.library.batches import batches
from topictree_site.library.models import Document
from topictree_site.library.readerships import Readerships
from topictree_site.studies.models import IN_THE_BIN, FrozenDocumentQuerySet, FrozenFolder, FrozenTree, Step, Target
from topictree_site.studies.testing.labelling import start_labelling
from topictree_site.studies.testing.targets import write_keywords
from topictree_site.trees.bulk import locked

Place: TypeAlias = tuple[int, int]  # a folder's number and a readership's id

_ERASED = -1
_ITS_DOCUMENT = Document.objects.filter(pk=OuterRef("document"))
_READERSHIP_NOW = Coalesce(
    Subquery(_ITS_DOCUMENT.values(now=Case(When(binned_at=None, then="readership"), default=IN_THE_BIN))), _ERASED
)


def follow_documents(collection_id: int, document_ids: list[int] | None, *, edited: bool = False) -> None:
    """Call it in the transaction that changes these documents, or any. New labels follow in a job."""
    trees = FrozenTree.objects.filter(study__collection=collection_id, is_whole=True)
    if not trees.exists():
        return
    with locked(collection_id):
        readerships = Readerships(collection_id)
        for tree in trees:
            if document_ids is None:
                _follow(tree, tree.documents.all(), readerships, edited=False)
            for batch in batches(document_ids or ()):
                _follow(tree, tree.documents.filter(document__in=batch), readerships, edited=edited)
        targets = Target.objects.filter(study__collection=collection_id, document__isnull=False)
        erased = targets.filter(~Exists(_ITS_DOCUMENT))
        erased.filter(study__participants=None).delete()
        erased.update(document=None, keywords=[])
        if edited and document_ids:
            changed = set(document_ids)
            write_keywords([target for target in targets if target.document_id in changed])
        start_labelling(collection_id)


def catch_up(tree: FrozenTree) -> None:
    """Follows what changed before the tree was whole. Looking for that takes no lock."""
    behind = tree.documents.annotate(now=_READERSHIP_NOW).exclude(readership=F("now"))
    follow_documents(tree.study.collection_id, list(behind.values_list("document", flat=True)))


def _follow(tree: FrozenTree, documents: FrozenDocumentQuerySet, readerships: Readerships, *, edited: bool) -> None:
    changed = documents.annotate(now=_READERSHIP_NOW).exclude(readership=F("now"))
    looked_at = documents.annotate(now=_READERSHIP_NOW) if edited else changed
    groups = list(looked_at.values_list("folder", "first_readership", "readership", "now").annotate(size=Count("*")))
    if not groups:
        return
    gains: Counter[Place] = Counter()
    outdated: set[Place] = set()
    namers: dict[Place, int] = {}
    for folder, first, before, now, size in groups:
        old, new = (readerships.narrowest(first, each) if each > IN_THE_BIN else None for each in (before, now))
        for number in tree.trail(folder)[1:] if edited or old != new else ():
            if old:
                gains[number, old] -= size
                outdated.add((number, old))
            if new:
                gains[number, new] += size
                namers[number, new] = first
    _recount(tree, gains, outdated, namers)
    changed.update(readership=_READERSHIP_NOW)
    if any(now == _ERASED for *_place, now, _size in groups):
        documents.filter(readership=_ERASED).delete()
        _forget_erased(tree)
    FrozenTree.objects.filter(pk=tree.pk).update(revision=F("revision") + 1)


def _recount(tree: FrozenTree, gains: Counter[Place], outdated: set[Place], namers: dict[Place, int]) -> None:
    """`namers` has, for a place that gets documents, the readership whose given name its readers may see."""
    stored: dict[int, dict[int, FrozenFolder]] = defaultdict(dict)
    for batch in batches({number for number, _readership in gains}):
        for part in tree.folders.filter(number__in=batch):
            stored[part.number][part.readership] = part
    heirs = _heirs(stored, gains) if tree.build_number else {}
    folders = []
    for (number, readership), gain in gains.items():
        folder = stored[number].get(readership)
        if not folder:
            folder = FrozenFolder(tree=tree, number=number, parent=tree.parents[number], readership=readership)
            namer = stored[number].get(namers[number, readership])
            if namer and namer.is_given:
                folder.name, folder.is_given, folder.source = namer.name, True, namer.source
        folder.pk, folder.count = None, folder.count + gain
        folders.append(folder)
    # Only now, since the parts above copy given names from one another.
    for folder in folders:
        number, readership = folder.number, folder.readership
        if folder.is_given and heirs.get(number, readership) != readership:
            folder.name, folder.is_given = "", False
        if not folder.is_given and folder.count:
            folder.stale = folder.stale or not folder.name or (number, readership) in outdated
        elif not folder.is_given:
            folder.name, folder.terms, folder.stale = "", [], False
    FrozenFolder.objects.bulk_create(
        folders,
        update_conflicts=True,
        unique_fields=["tree", "number", "readership"],
        update_fields=["count", "name", "terms", "is_given", "stale"],
    )


def _heirs(stored: dict[int, dict[int, FrozenFolder]], gains: Counter[Place]) -> dict[int, int]:
    """For each topic, the readership that most of its documents have just gone to. A given name goes with them."""
    sizes: dict[int, Counter[int]] = defaultdict(Counter)
    for number, parts in stored.items():
        sizes[number].update({readership: part.count for readership, part in parts.items()})
    for (number, readership), gain in gains.items():
        sizes[number][readership] += gain
    return {
        number: readership
        for (number, readership), gain in gains.items()
        if gain > 0 and sizes[number][readership] * 2 > sizes[number].total()
    }


def _forget_erased(tree: FrozenTree) -> None:
    """Steps lose the erased documents, and folders that nothing can come back to lose their names."""
    steps = Step.objects.filter(attempt__tree=tree, document__isnull=False)
    steps.filter(~Exists(_ITS_DOCUMENT)).update(document=None)
    holders = tree.documents.values_list("folder", flat=True).distinct()
    kept = {number for folder in holders for number in tree.trail(folder)}
    for batch in batches(set(tree.folders.filter(count=0).values_list("number", flat=True)) - kept):
        tree.folders.filter(number__in=batch).delete()
