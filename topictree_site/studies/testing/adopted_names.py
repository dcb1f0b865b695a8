"""Keeps a frozen manual tree from giving documents away by the names that an adoption made from their words.

It asks its own documents, since the live folder may be renamed, refilled or gone by now.
"""

from collections.abc import Iterable, Sequence

from django.db.models import Exists, OuterRef, Subquery

from topictree_site.library.models import Document, Readership
from topictree_site.library.models.folders import ids_in
from topictree_site.library.readerships import Readerships
from topictree_site.studies.models import FrozenDocumentQuerySet, FrozenTree
from topictree_site.studies.shapes import Shape
from topictree_site.studies.testing.parts import parts_of
from topictree_site.trees.attesting import unattested
from topictree_site.trees.models import Transfer


def folders_concerned(tree: FrozenTree, changed: Sequence[FrozenDocumentQuerySet], *, edited: bool) -> set[int]:
    """Those above documents that are erased, edited or may have other readers. Ask before the tree follows them."""
    if not tree.folders.filter(phrases__isnull=False).exists():
        return set()
    is_as_it_was = Exists(Document.objects.filter(pk=OuterRef("document"), readership=OuterRef("readership")))
    parts = changed if edited else [documents.filter(~is_as_it_was) for documents in changed]
    holders = {folder for part in parts for folder in part.values_list("folder", flat=True).distinct()}
    return {number for folder in holders for number in tree.trail(folder)}


def folders_left(tree: FrozenTree, shape: Shape) -> set[int]:
    """Those that lack a document which they were named from, and so would not hear of its erasure."""
    place = Subquery(tree.documents.filter(document=OuterRef("document")).values("folder"))
    transfers = Transfer.objects.filter(collection=shape.collection).annotate(place=place)
    left: set[int] = set()
    for lineage, folder in transfers.values_list("lineage", "place").distinct():
        left |= {shape.numbers.get(pk, 0) for pk in ids_in(lineage)} - set(tree.trail(folder or 0))
    return left


def review_names(tree: FrozenTree, numbers: Iterable[int], readerships: Readerships) -> None:
    """Leaves each part the phrases that are in a document there which its readers may read. Call it while `locked`."""
    stored = parts_of(tree.folders.filter(phrases__isnull=False), numbers)
    if not stored:
        return
    every = list(Readership.objects.filter(collection=readerships.collection_id).values_list("pk", flat=True))
    for number, parts in stored.items():
        # From all parts, so that a name comes back when a restriction is lifted.
        fullest_first = sorted(parts.values(), key=lambda part: -len(part.phrases or ()))
        name, label = fullest_first[0].name, fullest_first[0].phrases
        phrases = list(dict.fromkeys(phrase for part in fullest_first for phrase in part.phrases or ()))
        for part in parts.values():
            readable = [pk for pk in every if readerships.is_within(part.readership, pk)]
            inside = tree.documents.filter(folder__range=tree.span(number), first_readership__in=readable)
            witnesses = Document.objects.filter(pk__in=inside.values("document"), readership__in=readable)
            dropped = unattested(phrases, witnesses)
            part.phrases = [phrase for phrase in phrases if phrase not in dropped]
            part.name = name if part.phrases == label else next(iter(part.phrases), "")
            part.save(update_fields=["name", "phrases"])
