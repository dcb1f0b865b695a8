"""Keeps each folder's number of documents by readership, so that no page has to count."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TypeAlias

from django.db import connection, transaction
from django.db.models import Count

from topictree_site.library.models import DocumentQuerySet, Folder
from topictree_site.library.models.folders import ids_in

Place: TypeAlias = tuple[int, int]  # a folder's id and a readership's

_ADD = """
    INSERT INTO library_foldercount (folder_id, readership_id, direct, total)
    VALUES (%s, %s, %s, %s)
    ON CONFLICT (folder_id, readership_id) DO UPDATE
    SET direct = library_foldercount.direct + excluded.direct,
        total = library_foldercount.total + excluded.total"""


def tally(documents: DocumentQuerySet) -> Counter[Place]:
    rows = documents.live().order_by().values_list("folder", "readership").annotate(Count("pk"))
    return Counter({(folder, readership): count for folder, readership, count in rows})


def adjust(changes: Mapping[Place, int]) -> None:
    """Applies gains and losses of documents to their folders and to all above them."""
    changes = {place: change for place, change in changes.items() if change}
    folders = Folder.objects.only("ancestry").in_bulk({folder for folder, _ in changes})
    totals: Counter[Place] = Counter()
    for (folder, readership), change in changes.items():
        for holder in (*ids_in(folders[folder].ancestry), folder):
            totals[holder, readership] += change
    rows = [(*place, changes.get(place, 0), total) for place, total in sorted(totals.items())]
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.executemany(_ADD, rows)


@contextmanager
def recounting(documents: DocumentQuerySet) -> Iterator[None]:
    """Keeps the counts right while the block moves, bins or restricts these documents."""
    before = tally(documents)
    yield
    changes = tally(documents)
    changes.subtract(before)
    adjust(changes)
