"""Keeps the folders that an adoption named from documents' words from giving those documents away.

Such a folder has the readers that all its documents have in common, and no word in its name that is not in a
document there which all those readers may read. Call these while `locked`.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable

from django.db.models import Exists, F, OuterRef, Q, Subquery
from django.utils.translation import gettext as _

from topictree_site.library import log
from topictree_site.library.batches import batches
from topictree_site.library.models import Document, Folder, FolderCount
from topictree_site.library.models.folders import ids_in
from topictree_site.library.models.readerships import Clauses
from topictree_site.library.readerships import Readerships, clauses_of
from topictree_site.trees.attesting import unattested
from topictree_site.trees.models import TopicFolder, Transfer

_ITS_DOCUMENT = Document.objects.filter(pk=OuterRef("document"))


def follow_transfers(collection_id: int, document_ids: Collection[int] | None, *, edited: bool = False) -> None:
    """Reviews the folders of those of these documents (or any) that are erased, edited or have other readers."""
    transfers = Transfer.objects.filter(collection=collection_id)
    if not transfers.exists():
        return
    parts = [transfers]
    if document_ids is not None:  # without the collection, whose index SQLite would prefer
        parts = [Transfer.objects.filter(document__in=batch) for batch in batches(document_ids)]
    concerned: set[int] = set()
    is_erasure = False
    for part in parts:
        erased, moved = part.filter(~Exists(_ITS_DOCUMENT)), part.exclude(readership=F("document__readership"))
        for changed in [part] if edited else [erased, moved]:
            concerned.update(*map(ids_in, changed.values_list("lineage", flat=True).distinct()))
        for ancestry, folder in moved.values_list("document__folder__ancestry", "document__folder").distinct():
            concerned.update(ids_in(ancestry), [folder])
        is_erasure |= bool(erased.delete()[0])
        moved.update(readership=Subquery(_ITS_DOCUMENT.values("readership")))
    renamed = review_folders(collection_id, concerned)
    if is_erasure:
        log.forget(Folder, renamed)


def review_folders(collection_id: int, folder_ids: Iterable[int]) -> list[int]:
    """Gives those that it had to rename."""
    made = Folder.objects.filter(from_topic__isnull=False)
    rows = [row for batch in batches(folder_ids) for row in made.filter(pk__in=batch).values_list("ancestry", "pk")]
    if not rows:
        return []
    ids = [pk for _ancestry, pk in sorted(rows, key=lambda row: len(row[0]))]
    readerships, held = Readerships(collection_id), _readerships_held(collection_id, ids)
    renamed = []
    for pk in ids:  # each is read in its turn, since its parent may have just changed
        folder = Folder.objects.select_related("parent", "from_topic").get(pk=pk)
        if held[pk] and folder.parent:
            shared = frozenset.intersection(*map(readerships.clauses, held[pk]))
            own = readerships.clauses(folder.parent.readership_id) | clauses_of(folder.group_ids)
            _give_readers(readerships, folder, own | shared)
        if _drop_unattested(folder, folder.from_topic):
            renamed.append(pk)
    return renamed


def lasting_clauses(collection_id: int) -> dict[int, Clauses]:
    """For each folder, its restrictions without those that it has only because all its documents do."""
    readerships = Readerships(collection_id)
    folders = Folder.objects.filter(collection=collection_id)
    rows = folders.values_list("ancestry", "pk", "parent", "group_ids", "readership", "from_topic")
    lasting: dict[int, Clauses] = {}
    for _ancestry, pk, parent, group_ids, readership, from_topic in sorted(rows, key=lambda row: len(row[0])):
        lasting[pk] = lasting[parent] | clauses_of(group_ids) if from_topic else readerships.clauses(readership)
    return lasting


def _readerships_held(collection_id: int, folder_ids: list[int]) -> defaultdict[int, set[int]]:
    """Those of the documents in each folder, at any depth and in the bin too."""
    held = defaultdict(set)
    for batch in batches(folder_ids):
        counts = FolderCount.objects.filter(folder__in=batch, total__gt=0)
        for folder, readership in counts.values_list("folder", "readership"):
            held[folder].add(readership)
    binned = Document.objects.filter(collection=collection_id, binned_at__isnull=False)
    for ancestry, folder, readership in binned.values_list("folder__ancestry", "folder", "readership").distinct():
        for pk in (*ids_in(ancestry), folder):
            held[pk].add(readership)
    return held


def _give_readers(readerships: Readerships, folder: Folder, clauses: Clauses) -> None:
    """The folders below it gain its restrictions and lose none. The documents have them already."""
    gained = clauses - readerships.clauses(folder.readership_id)
    if readerships.id_of(clauses) != folder.readership_id:
        folder.readership_id = readerships.id_of(clauses)
        folder.save(update_fields=["readership"])
    level = [folder.pk] if gained else []
    while level:
        parents, level = level, []
        for children in (Folder.objects.filter(parent__in=batch) for batch in batches(parents)):
            found = dict(children.values_list("pk", "readership"))
            for was in set(found.values()):
                children.filter(readership=was).update(readership=readerships.id_of(readerships.clauses(was) | gained))
            level += found


def _drop_unattested(folder: Folder, topic: TopicFolder) -> bool:
    """Whether the folder's name had to go. The next phrase of its label then takes that place."""
    inside = Q(folder=folder) | Q(folder__ancestry__startswith=folder.lineage)
    witnesses = Document.objects.filter(inside, readership=folder.readership_id)
    dropped = unattested(topic.phrases, witnesses)
    if not dropped:
        return False
    # A name is one phrase, or the whole label where siblings would have been called the same.
    is_outdated = folder.name != topic.phrases[0] or folder.name in dropped
    topic.phrases = [phrase for phrase in topic.phrases if phrase not in dropped]
    topic.save(update_fields=["phrases"])
    if is_outdated:
        folder.name = topic.phrases[0][:255] if topic.phrases else _("Unnamed")
        folder.save(update_fields=["name"])
    return is_outdated
