"""Going through the stored files that rows name."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from django.conf import settings
from django.core.files.storage import FileSystemStorage, default_storage

from topictree_site.library.batches import batches
from topictree_site.library.originals import storage_name
from topictree_site.workflows.backup.tables import stream

Item = TypeVar("Item")
Result = TypeVar("Result")

_AT_ONCE = 16
_ORIGINALS = """
    SELECT original FROM library_document WHERE original > ''
    UNION SELECT original FROM library_version WHERE original > ''"""


def original_names() -> Iterator[str]:
    yield from (storage_name(digest) for (digest,) in stream(_ORIGINALS))


def upload_names() -> Iterator[str]:
    yield from (name for (name,) in stream("SELECT storage_name FROM importing_stagedfile WHERE size >= 0"))


@contextmanager
def noted(names: Iterable[str]) -> Iterator[tuple[Iterator[str], int]]:
    """The names and their number, from a temporary file: no query should stay open while the files are read."""
    with tempfile.TemporaryFile("w+", dir=settings.DATA_DIR) as file:
        count = sum(file.write(f"{name}\n") > 0 for name in names)
        file.seek(0)
        yield map(str.rstrip, file), count


def for_each_file(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map`. A remote storage is mostly waited for, so it is asked for several files at once."""
    if isinstance(default_storage, FileSystemStorage):
        yield from map(work, items)
        return
    with ThreadPoolExecutor(_AT_ONCE) as threads:
        for batch in batches(items, _AT_ONCE):
            yield from threads.map(work, batch)
