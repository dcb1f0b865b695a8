"""Stored files that no row names: those of an import that was killed or cancelled, say."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta

from django.core.files.storage import default_storage
from django.db.migrations.recorder import MigrationRecorder

from topictree_site.library.batches import batches
from topictree_site.library.models import Discard
from topictree_site.library.originals import FOLDER, discard_files, unused
from topictree_site.workflows.importing.models import StagedFile

GRACE = timedelta(days=7)  # to notice that the site runs on the wrong database
_OUR_NAMES = re.compile(rf"{FOLDER}/[0-9a-f]{{2}}/[0-9a-f]{{64}}|uploads/[0-9a-f]{{32}}")


def discard_strays(*, however_old: bool = False) -> int:
    """Has them deleted in a week, unless a document has them by then. Returns how many were newly found.

    Files from before this database was made are left alone. To a new, empty database beside a full
    storage, every original looks like a stray.
    """
    made_at = MigrationRecorder.Migration.objects.earliest("applied").applied
    count = 0
    for names in batches(filter(_OUR_NAMES.match, _stored_names()), 2_000):
        strays = unused(names)
        strays -= set(StagedFile.objects.filter(storage_name__in=strays).values_list("storage_name", flat=True))
        strays -= set(Discard.objects.filter(name__in=strays).values_list("name", flat=True))
        found = [name for name in strays if however_old or _was_written_since(name, made_at)]
        discard_files(found, after=GRACE)
        count += len(found)
    return count


def _stored_names() -> Iterator[str]:
    for folder in ("uploads", *(f"{FOLDER}/{name}" for name in _listing(FOLDER)[0])):
        yield from (f"{folder}/{name}" for name in _listing(folder)[1])


def _listing(folder: str) -> tuple[list[str], list[str]]:
    try:
        return default_storage.listdir(folder)
    except FileNotFoundError:
        return [], []


def _was_written_since(name: str, moment: datetime) -> bool:
    try:
        return default_storage.get_modified_time(name) >= moment
    except FileNotFoundError:
        return False
