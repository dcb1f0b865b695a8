"""Use every core for work that reads large arrays and returns little."""

import gc
import multiprocessing
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
Other = TypeVar("Other")

#: With fewer resources than this, starting processes costs more than it saves.
WORTH_SPREADING = 3_000
_MOST_PROCESSES = 8

_work: Callable[[Any], Any]


@contextmanager
def spread(
    work: Callable[[Item], Result], size: int, processes: int = _MOST_PROCESSES
) -> Iterator[Callable[[Iterable[Item]], Iterator[Result]]]:
    """A `map` of `work` that keeps the order. `size` is the number of resources in the whole job.

    Forked processes share all that `work` refers to, so only items and results are copied.
    Forking is safe with numerical libraries on Linux alone; elsewhere the work stays in this process.
    """
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1
    if size < WORTH_SPREADING or cores < 2 or multiprocessing.current_process().daemon:
        yield partial(map, work)
        return
    context = multiprocessing.get_context("fork")
    pool = ProcessPoolExecutor(min(cores, processes), context, initializer=_adopt, initargs=(work,))
    try:
        yield partial(pool.map, _do)
    finally:
        pool.shutdown(cancel_futures=True)


def alongside(work: Callable[[], Result], other: Callable[[], Other], size: int) -> tuple[Result, Other]:
    """Both results. `work` runs in another process while this one does the `other`."""
    with spread(lambda _: work(), size, processes=1) as start:
        pending = start([None])
        own = other()
        return next(pending), own


def _adopt(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    # Collecting garbage would write to, and so copy, every object of the parent.
    gc.freeze()
    threading.Thread(target=_follow_parent, daemon=True).start()


def _do(item: Any) -> Any:
    return _work(item)


def _follow_parent() -> None:
    """A killed build must leave no process behind."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
