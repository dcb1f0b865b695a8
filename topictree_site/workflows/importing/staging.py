"""Uploaded files wait in the storage, from which any machine can fetch them."""

import os
import shutil
import tempfile

from django.core.files.storage import FileSystemStorage, default_storage

from topictree_site.readers.entries import Entry

FOLDER = "uploads/"


def is_staged(entry: Entry) -> bool:
    """Its location is then a name in the storage; any other is an absolute path."""
    return entry.location.startswith(FOLDER)


def is_storage_local() -> bool:
    return isinstance(default_storage, FileSystemStorage)


class LocalCopies:
    """Parsers need paths. From a remote storage, each staged file is copied for as long as it is read."""

    def __init__(self) -> None:
        self._folder = ""

    def close(self) -> None:
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)

    def path_of(self, storage_name: str) -> str:
        if is_storage_local():
            return default_storage.path(storage_name)
        self._folder = self._folder or tempfile.mkdtemp(prefix="topictree-")
        path = f"{self._folder}/{storage_name.removeprefix(FOLDER)}"
        if not os.path.exists(path):
            with default_storage.open(storage_name) as stored, open(path, "wb") as copy:
                shutil.copyfileobj(stored, copy)
        return path

    def local(self, entry: Entry) -> Entry:
        return entry._replace(location=self.path_of(entry.location)) if is_staged(entry) else entry

    def release(self, local: Entry) -> None:
        """A ZIP file stays for its other members."""
        if local.member < 0 and os.path.dirname(local.location) == self._folder:
            os.unlink(local.location)
