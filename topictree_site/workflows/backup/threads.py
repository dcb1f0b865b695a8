from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from django.core.files.storage import FileSystemStorage, default_storage

from topictree_site.library.batches import batches

Item = TypeVar("Item")
Result = TypeVar("Result")

_AT_ONCE = 16


def for_each_file(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map`. A remote storage is mostly waited for, so it is asked for several files at once."""
    if isinstance(default_storage, FileSystemStorage):
        yield from map(work, items)
        return
    with ThreadPoolExecutor(_AT_ONCE) as threads:
        for batch in batches(items, _AT_ONCE):
            yield from threads.map(work, batch)
