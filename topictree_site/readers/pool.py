"""Read many files on all cores, so that a parser that hangs or crashes costs one file."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from multiprocessing.connection import Pipe, wait
from pathlib import Path
from typing import NamedTuple

from .entries import Entry, list_entries
from .files import Outcome, name_only
from .limits import DEFAULT_LIMITS, Limits
from .problems import OnProblem, Problem
from .record import Record

CHILD_MODULE = f"{__package__}.child"
# Enough to keep a child busy while the caller stores what it got.
_TASKS_A_CHILD = 16
_PACKAGE_HOME = str(Path(__file__).parents[2])


class Reading(NamedTuple):
    """One step in reading a file of the source, which may hold many documents."""

    file: Entry
    record: Record | None
    finished: bool  # nothing more will come from this file
    litter: int


@dataclass(slots=True)
class _File:
    entry: Entry
    unread: int = 1


class _Task(NamedTuple):
    file: _File
    entry: Entry
    scratch: str


def child_command(module: str, argument: str) -> list[str]:
    # -P: the working directory may be the source, whose files must never be run.
    return [sys.executable, "-P", "-m", module, argument]


def child_environment() -> dict[str, str]:
    search_path = os.pathsep.join(filter(None, [_PACKAGE_HOME, os.environ.get("PYTHONPATH")]))
    one_thread = dict.fromkeys(("OMP_THREAD_LIMIT", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"), "1")
    return {**os.environ, **one_thread, "PYTHONPATH": search_path}


class _Child:
    def __init__(self, limits: Limits) -> None:
        self.connection, theirs = Pipe()
        self.process = subprocess.Popen(
            child_command(CHILD_MODULE, str(theirs.fileno())),
            env=child_environment(),
            pass_fds=[theirs.fileno()],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        theirs.close()
        self.ready = False
        self.tasks: deque[_Task] = deque()
        self.connection.send(limits)

    def give(self, task: _Task) -> None:
        self.tasks.append(task)
        with suppress(ConnectionError):  # its death is noticed when its answer is read
            self.connection.send((task.entry, task.scratch))

    def stop(self) -> int:
        # The whole group, so that no OCR process outlives it.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.connection.close()
        return self.process.wait()


def core_count() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class _Pool:
    def __init__(self, limits: Limits, size: int, depth: int) -> None:
        self.limits, self.size, self.depth = limits, size, depth
        self.children: list[_Child] = []
        self.waiting: list[_Task] = []

    def fill(self, new_tasks: Iterator[_Task]) -> None:
        """Parts come before new files, so that few unpacked files lie around."""
        while sum(len(child.tasks) for child in self.children) < self.size * self.depth:
            task = self.waiting.pop() if self.waiting else next(new_tasks, None)
            if task is None:
                return
            if len(self.children) < self.size and all(child.tasks for child in self.children):
                self.children.append(_Child(self.limits))
            min(self.children, key=lambda child: len(child.tasks)).give(task)

    def busy(self) -> bool:
        return any(child.tasks for child in self.children)

    def answers(self) -> Iterator[tuple[_Task, Outcome]]:
        busy = {child.connection: child for child in self.children if child.tasks}
        readable = wait(list(busy), timeout=0.5)
        for child in [child for connection, child in busy.items() if connection in readable]:
            try:
                answer = child.connection.recv()
            except (EOFError, OSError):
                yield self._bury(child)
                continue
            if isinstance(answer, OSError):
                raise answer
            if child.ready:
                yield child.tasks.popleft(), answer
            child.ready = True

    def _bury(self, child: _Child) -> tuple[_Task, Outcome]:
        self.children.remove(child)
        status = child.stop()
        if not child.ready:
            raise ChildProcessError(f"The process that reads files did not start ({status}).")
        task = child.tasks.popleft()
        self.waiting.extend(reversed(child.tasks))
        original = task.scratch if task.entry.member >= 0 else task.entry.location
        cause = "timeout" if status == -signal.SIGALRM else "crash"
        return task, Outcome(name_only(task.entry, original * os.path.exists(original), cause), [])


def read_entries(
    entries: Iterable[Entry],
    limits: Limits = DEFAULT_LIMITS,
    *,
    in_order: bool = False,
    while_waiting: Callable[[], None] = lambda: None,
) -> Generator[Reading, None, None]:
    """Read files as they come. `in_order` reads one at a time, each followed by its parts."""
    pool = _Pool(limits, 1, 1) if in_order else _Pool(limits, core_count(), _TASKS_A_CHILD)
    directory = tempfile.mkdtemp(prefix="topictree-")
    names = (f"{directory}/{number}" for number in count())
    new_tasks = (_Task(_File(entry), entry, next(names)) for entry in entries)
    archives: dict[str, list[str]] = {}  # unpacked ZIP files that their members still need
    try:
        pool.fill(new_tasks)
        while pool.busy():
            for task, (record, parts, litter) in pool.answers():
                file = task.file
                pool.waiting.extend(_Task(file, part, next(names)) for part in reversed(parts))
                file.unread += len(parts) - 1
                yield Reading(file.entry, record, file.unread == 0, litter)
                unpacked = task.scratch if task.entry.member >= 0 else task.entry.location
                if unpacked.startswith(directory):
                    if parts and parts[0].member >= 0:
                        archives.setdefault(file.entry.path, []).append(unpacked)
                    else:
                        Path(unpacked).unlink(missing_ok=True)
                if file.unread == 0:
                    for archive in archives.pop(file.entry.path, ()):
                        os.unlink(archive)
            pool.fill(new_tasks)
            while_waiting()
    finally:
        for child in pool.children:
            child.stop()
        shutil.rmtree(directory, ignore_errors=True)


def records_of(readings: Iterable[Reading], on_problem: OnProblem) -> Iterator[Record]:
    for reading in readings:
        if record := reading.record:
            if record.problem:
                on_problem(Problem(record.id, record.problem, record.detail))
            yield record


def read_files(source: Path, on_problem: OnProblem) -> Iterator[Record]:
    return records_of(read_entries(list_entries(source, on_problem)), on_problem)
