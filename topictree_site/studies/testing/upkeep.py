"""Takes documents that are erased, binned or restricted out of the studies' trees, and out of their labels."""

from collections import Counter
from typing import TypeAlias

from django.db.models import Case, Count, Exists, F, OuterRef, Subquery, When
from django.db.models.functions import Coalesce

from topictree_site.library.batches import batches
from topictree_site.library.models import Document
from topictree_site.library.readerships import Readerships
from topictree_site.studies.models import IN_THE_BIN, FrozenDocumentQuerySet, FrozenFolder, FrozenTree, Step, Target
from topictree_site.studies.testing.adopted_names import folders_concerned, review_names
from topictree_site.studies.testing.given_names import follow_live_names, hand_names_on
from topictree_site.studies.testing.labelling import start_labelling
from topictree_site.studies.testing.parts import Parts, parts_of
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
            _follow_tree(tree, document_ids, readerships, edited=edited and document_ids is not None)
        targets = Target.objects.filter(study__collection=collection_id, document__isnull=False)
        erased = targets.filter(~Exists(_ITS_DOCUMENT))
        erased.filter(study__participants=None).delete()
        erased.update(document=None, keywords=[])
        if edited and document_ids:
            changed = set(document_ids)
            write_keywords([target for target in targets if target.document_id in changed])
        start_labelling(collection_id)


def follow_names(collection_id: int) -> None:
    """Call it while `locked`, when given names have got other readers in the live tree."""
    readerships = Readerships(collection_id)
    for tree in FrozenTree.objects.filter(study__collection=collection_id, is_whole=True, build_number__isnull=False):
        follow_live_names(tree, readerships)
    start_labelling(collection_id)


def catch_up(tree: FrozenTree) -> None:
    """Follows what changed before the tree was whole. Looking for that takes no lock."""
    behind = tree.documents.annotate(now=_READERSHIP_NOW).exclude(readership=F("now"))
    follow_documents(tree.study.collection_id, list(behind.values_list("document", flat=True)))


def _follow_tree(tree: FrozenTree, document_ids: list[int] | None, readerships: Readerships, *, edited: bool) -> None:
    changed = [tree.documents.all()]
    if document_ids is not None:
        changed = [tree.documents.filter(document__in=batch) for batch in batches(document_ids)]
    if tree.build_number:
        hand_names_on(tree, changed, readerships)
    adopted = set() if tree.build_number else folders_concerned(tree, changed, edited=edited)
    for documents in changed:
        _follow(tree, documents, readerships, edited=edited)
    review_names(tree, adopted, readerships)


def _follow(tree: FrozenTree, documents: FrozenDocumentQuerySet, readerships: Readerships, *, edited: bool) -> None:
    changed = documents.annotate(now=_READERSHIP_NOW).exclude(readership=F("now"))
    looked_at = documents.annotate(now=_READERSHIP_NOW) if edited else changed
    groups = list(looked_at.values_list("folder", "first_readership", "readership", "now").annotate(size=Count("*")))
    if not groups:
        return
    gains: Counter[Place] = Counter()
    outdated: set[Place] = set()
    for folder, first, before, now, size in groups:
        old, new = (readerships.narrowest(first, each) if each > IN_THE_BIN else None for each in (before, now))
        for number in tree.trail(folder)[1:] if edited or old != new else ():
            if old:
                gains[number, old] -= size
                outdated.add((number, old))
            if new:
                gains[number, new] += size
    _recount(tree, gains, outdated, readerships)
    changed.update(readership=_READERSHIP_NOW)
    if any(now == _ERASED for *_place, now, _size in groups):
        documents.filter(readership=_ERASED).delete()
        _forget_erased(tree)
    FrozenTree.objects.filter(pk=tree.pk).update(revision=F("revision") + 1)


def _recount(tree: FrozenTree, gains: Counter[Place], outdated: set[Place], readerships: Readerships) -> None:
    stored = parts_of(tree.folders.all(), {number for number, _readership in gains})
    folders = []
    for (number, readership), gain in gains.items():
        folder = stored[number].get(readership) or _new_part(tree, (number, readership), stored[number], readerships)
        folder.pk, folder.count = None, folder.count + gain
        folders.append(folder)
        if not folder.is_given and folder.count:
            folder.stale = folder.stale or not folder.name or (number, readership) in outdated
        elif not folder.is_given:
            folder.name, folder.terms, folder.stale = "", [], False
    FrozenFolder.objects.bulk_create(
        folders,
        update_conflicts=True,
        unique_fields=["tree", "number", "readership"],
        update_fields=["count", "name", "terms", "stale"],
    )


def _new_part(tree: FrozenTree, place: Place, others: Parts, readerships: Readerships) -> FrozenFolder:
    """It takes the given name of the narrowest part that all its readers see."""
    number, readership = place
    namers = [part for part in others.values() if part.is_given and readerships.is_within(readership, part.readership)]
    if namers:
        return max(namers, key=lambda part: len(readerships.clauses(part.readership))).for_readership(readership)
    return FrozenFolder(tree=tree, number=number, parent=tree.parents[number], readership=readership)


def _forget_erased(tree: FrozenTree) -> None:
    """Steps lose the erased documents, and folders that nothing can come back to lose their names."""
    steps = Step.objects.filter(attempt__tree=tree, document__isnull=False)
    steps.filter(~Exists(_ITS_DOCUMENT)).update(document=None)
    holders = tree.documents.values_list("folder", flat=True).distinct()
    kept = {number for folder in holders for number in tree.trail(folder)}
    for batch in batches(set(tree.folders.filter(count=0).values_list("number", flat=True)) - kept):
        tree.folders.filter(number__in=batch).delete()
