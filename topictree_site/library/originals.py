"""Original files, stored once each under their SHA-256 and never changed."""

import hashlib
from collections.abc import Collection, Iterable
from contextlib import AbstractContextManager
from typing import IO

from django.core.files import File
from django.core.files.storage import default_storage

from topictree_site.library.locks import site_lock
from topictree_site.library.models import Document, Version


def storage_name(digest: str) -> str:
    return f"originals/{digest[:2]}/{digest}"


def store_original(file: IO[bytes], digest: str = "") -> str:
    """Stores a seekable file and returns its digest, which the caller may already know."""
    original = File(file)
    if not digest:
        checksum = hashlib.sha256()
        for chunk in original.chunks():
            checksum.update(chunk)
        digest = checksum.hexdigest()
    name = storage_name(digest)
    if default_storage.exists(name):
        if default_storage.size(name) == original.size:
            return digest
        default_storage.delete(name)  # cut short by a crash or a full disk
    saved_as = default_storage.save(name, original)
    if saved_as != name:  # another process stored the same bytes meanwhile
        default_storage.delete(saved_as)
    return digest


def open_original(digest: str) -> File:
    return default_storage.open(storage_name(digest))


def discard_unused(digests: Collection[str]) -> None:
    """Deletes those of the originals that no document or version has any more."""
    unused = set(digests) - {""}
    for model in (Document, Version):
        # `original__gt` lets the database use its index of the documents that have one.
        holders = model._default_manager.filter(original__in=unused, original__gt="")
        unused -= set(holders.values_list("original", flat=True))
    for digest in unused:
        default_storage.delete(storage_name(digest))


def keeping_files() -> AbstractContextManager[bool]:
    """Meanwhile no stored file is deleted: for imports, which store a file before its row, and for backups."""
    return site_lock("files", shared=True)


def settle_files() -> None:
    if settle := getattr(default_storage, "settle", None):
        settle()


def discard_files(names: Iterable[str]) -> None:
    for name in names:
        default_storage.delete(name)
