"""Original files, stored once each under their SHA-256 and never changed.

A file and its row cannot be written or deleted in one transaction. So the file is stored first, inside
`keeping_files`, and deleted last, by way of a `Discard` row that outlasts a crash.
"""

import hashlib
import logging
import shutil
import tempfile
from collections.abc import Collection, Iterable
from contextlib import AbstractContextManager
from datetime import timedelta
from typing import IO

from django.conf import settings
from django.core.files import File
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction
from django.utils import timezone

from topictree_site.library.batches import batches
from topictree_site.library.locks import site_lock
from topictree_site.library.models import Discard, Document, Version

logger = logging.getLogger(__name__)

FOLDER = "originals"
DELETED_AT_ONCE = 200  # imports and backups wait meanwhile
LARGEST_IN_MEMORY = 2**23


def storage_name(digest: str) -> str:
    return f"{FOLDER}/{digest[:2]}/{digest}"


def digest_in(name: str) -> str:
    """The reverse of `storage_name`; blank for any other stored file."""
    digest = name.rpartition("/")[2]
    return digest if len(digest) == 64 and name == storage_name(digest) else ""


def digest_of(file: IO[bytes]) -> str:
    """Of what is left to read."""
    checksum = hashlib.sha256()
    while chunk := file.read(2**18):
        checksum.update(chunk)
    return checksum.hexdigest()


def keeping_files() -> AbstractContextManager[bool]:
    """Meanwhile no stored file is deleted: for imports, which store a file before its row, and for backups."""
    return site_lock("files", shared=True)


def store_original(file: IO[bytes]) -> str:
    """Stores a seekable file and returns its digest. It uses no database.

    What is hashed and stored is one copy, so the name is true even if somebody writes to the file meanwhile.
    """
    size = file.seek(0, 2)
    file.seek(0)
    if size <= LARGEST_IN_MEMORY:
        content = file.read(size)
        return _store(hashlib.sha256(content).hexdigest(), ContentFile(content))
    with tempfile.TemporaryFile(dir=settings.DATA_DIR) as copy:
        shutil.copyfileobj(file, copy)
        copy.seek(0)
        return _store(digest_of(copy), File(copy))


def _store(digest: str, content: File) -> str:
    name = storage_name(digest)
    if not (default_storage.exists(name) and default_storage.size(name) == content.size):
        replace_file(name, content)
    return digest


def replace_file(name: str, content: File) -> None:
    content.seek(0)
    saved_as = default_storage.save(name, content)
    if saved_as != name:  # a storage that never overwrites
        default_storage.delete(name)
        content.seek(0)
        default_storage.save(name, content)
        default_storage.delete(saved_as)


def settle_files() -> None:
    """Call it before committing the rows of newly stored files, so that a power cut cannot leave them without."""
    if settle := getattr(default_storage, "settle", None):
        settle()


def open_original(digest: str) -> File:
    return default_storage.open(storage_name(digest))


def discard_unused(digests: Iterable[str]) -> None:
    """Has those of the originals deleted that no document or version has any more."""
    discard_files(storage_name(digest) for digest in digests if digest)


def discard_files(names: Iterable[str], *, after: timedelta = timedelta()) -> None:
    """Call it in the transaction that deletes their rows.

    They are deleted when it commits or, if an import, a backup or a crash comes between, by a worker later.
    """
    due_at = timezone.now() + after
    for batch in batches(names, DELETED_AT_ONCE):
        discards = Discard.objects.bulk_create(Discard(name=name, due_at=due_at) for name in batch)
        if not after:
            _delete_on_commit(discards)


def _delete_on_commit(discards: list[Discard]) -> None:
    transaction.on_commit(lambda: delete_discarded(discards), robust=True)


def delete_discarded(discards: Collection[Discard]) -> bool:
    """False if files must be kept for now."""
    with site_lock("files", wait=False) as is_free:
        if is_free:
            for name in unused({discard.name for discard in discards}):
                _delete(name)
            Discard.objects.filter(pk__in=[discard.pk for discard in discards]).delete()
        return is_free


def _delete(name: str) -> None:
    try:
        default_storage.delete(name)
    except (PermissionError, IsADirectoryError) as error:  # trying again would only hold up the others
        logger.error("%s is no longer used, but cannot be deleted: %s", name, error.strerror)


def unused(names: Collection[str]) -> set[str]:
    """Those of the stored files that are not the original of a document or a version."""
    digests = set(map(digest_in, names)) - {""}
    used: set[str] = set()
    for model in (Document, Version):
        # `original__gt` lets the database use its index of the documents that have one.
        holders = model._default_manager.filter(original__in=digests, original__gt="")
        used.update(map(storage_name, holders.values_list("original", flat=True)))
    return set(names) - used
