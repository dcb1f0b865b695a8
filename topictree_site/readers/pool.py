"""Read many files, and the files inside them, on all cores."""

import os
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from .children import Children, Lost, core_count
from .entries import Entry, list_entries
from .files import Outcome, name_only, read_task
from .limits import DEFAULT_LIMITS, MB, Limits
from .problems import OnProblem, Problem
from .record import Record

_FETCHED_BYTES = MB


class Reading(NamedTuple):
    """One step in reading a file of the source, which may hold many documents."""

    file: Entry
    record: Record | None
    finished: bool  # nothing more will come from this file
    litter: int
    prepared: Any  # what `prepare` made of the record, unless its child was lost


@dataclass(slots=True)
class _File:
    entry: Entry
    unread: int = 1
    archives: list[str] = field(default_factory=list)  # unpacked ZIP files that their members still need


def read_entries(
    entries: Iterable[Entry],
    limits: Limits = DEFAULT_LIMITS,
    *,
    in_order: bool = False,
    prepare: Callable[[Record], object] | None = None,
) -> Generator[list[Reading], None, None]:
    """Read files as they come, and give a group of readings, perhaps empty, at least twice a second.

    The records' originals are there until the next group is asked for. `prepare` runs in the children.
    `in_order` reads one file at a time, each followed by its parts.
    """
    work = partial(read_task, limits=limits, prepare=prepare)
    files: dict[str, _File] = {}  # by the scratch name of each task that is under way

    def task_for(entry: Entry, file: _File) -> tuple[Entry, str]:
        scratch = next(children.scratch_names)
        files[scratch] = file
        if entry.member < 0 and not entry.depth:
            _fetch_ahead(entry.location)
        return entry, scratch

    with closing(Children(work, limits, core_count(), in_order=in_order)) as children:
        for answers in children.answers(task_for(entry, _File(entry)) for entry in entries):
            readings = []
            spent: list[str] = []
            for (entry, scratch), answer in answers:
                file = files.pop(scratch)
                location = scratch if entry.member >= 0 else entry.location
                if isinstance(answer, Lost):
                    answer = Outcome(name_only(entry, location * os.path.exists(location), answer.cause), [])
                # Parts come before new files, so that few unpacked files lie around.
                children.put_first([task_for(part, file) for part in answer.parts])
                file.unread += len(answer.parts) - 1
                readings.append(Reading(file.entry, answer.record, not file.unread, answer.litter, answer.prepared))
                if location.startswith(children.directory):
                    is_archive = answer.parts and answer.parts[0].member >= 0
                    (file.archives if is_archive else spent).append(location)
                if not file.unread:
                    spent += file.archives
            yield readings
            for location in spent:
                Path(location).unlink(missing_ok=True)


def _fetch_ahead(location: str) -> None:
    """Has the disk start on a file that waits its turn, so that its child need not wait for the disk."""
    if hasattr(os, "posix_fadvise"):
        with suppress(OSError):  # the child will say so
            descriptor = os.open(location, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW)
            try:
                os.posix_fadvise(descriptor, 0, _FETCHED_BYTES, os.POSIX_FADV_WILLNEED)
            finally:
                os.close(descriptor)


def records_of(groups: Iterable[list[Reading]], on_problem: OnProblem) -> Iterator[Record]:
    for reading in chain.from_iterable(groups):
        if record := reading.record:
            if record.problem:
                on_problem(Problem(record.id, record.problem, record.detail))
            yield record


def read_files(source: Path, on_problem: OnProblem) -> Iterator[Record]:
    return records_of(read_entries(list_entries(source, on_problem)), on_problem)
