"""Runs a function on many tasks in child processes, so that a hang or a crash costs one task.

Tasks go out in bundles. A bundle is a temporary file, to which the child appends its answers: unlike
a pipe it never fills up, so the children work on while their parent is busy storing.
"""

import os
import pickle
import shutil
import signal
import subprocess
import sys
import tempfile
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import count, islice
from multiprocessing.connection import Pipe, wait
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from .limits import MB, Limits
from .problems import gettext_noop

Task = TypeVar("Task")
Answer = TypeVar("Answer")

CHILD_MODULE = f"{__package__}.child"
_PACKAGE_HOME = str(Path(__file__).parents[2])
# Quick bundles queue up deep, to last while the parent stores. Slow ones must not wait behind each other.
_FEWEST_QUEUED, _MOST_QUEUED = 2, 10
_BUNDLE_SECONDS = 0.05
_LARGEST_BUNDLE = 100
_WAIT_SECONDS = 0.5


class Lost(NamedTuple):
    """Stands for the answer to a task that ended its child."""

    cause: str


class _Bundle(NamedTuple):
    tasks: list[Any]
    path: str
    answers_start: int


def child_command(module: str, *arguments: str) -> list[str]:
    # -P: the working directory may be the source, whose files must never be run.
    return [sys.executable, "-P", "-m", module, *arguments]


def child_environment() -> dict[str, str]:
    search_path = os.pathsep.join(filter(None, [_PACKAGE_HOME, os.environ.get("PYTHONPATH")]))
    one_thread = dict.fromkeys(("OMP_THREAD_LIMIT", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"), "1")
    # Otherwise glibc gives its memory back after each file, and faults it in again for the next.
    keep_memory = {"MALLOC_TRIM_THRESHOLD_": str(64 * MB), "MALLOC_MMAP_THRESHOLD_": str(16 * MB)}
    return {**os.environ, **one_thread, **keep_memory, "PYTHONPATH": search_path}


def core_count() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class _Child:
    def __init__(self, work: Callable[..., object], limits: Limits, directory: str) -> None:
        self.connection, theirs = Pipe()
        self.process = subprocess.Popen(
            child_command(CHILD_MODULE, str(theirs.fileno()), directory),
            env=child_environment(),
            pass_fds=[theirs.fileno()],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            process_group=0,  # not a session, whose share of the CPU would not follow its niceness
        )
        theirs.close()
        self.ready = False
        self.bundles: deque[_Bundle] = deque()
        self._send((work, limits))

    def give(self, tasks: list[Any], path: str) -> None:
        self.bundles.append(_Bundle(tasks, path, Path(path).write_bytes(pickle.dumps(tasks))))
        self._send(path)

    def stop(self) -> int:
        # The whole group, so that no OCR process outlives it.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.connection.close()
        return self.process.wait()

    def _send(self, message: object) -> None:
        with suppress(ConnectionError):  # its death is noticed when its answer is read
            self.connection.send(message)


class Children(Generic[Task, Answer]):
    """`work` and the tasks must be picklable. `in_order` does one task at a time."""

    def __init__(self, work: Callable[[Task], Answer], limits: Limits, size: int, *, in_order: bool = False) -> None:
        self._work, self._limits, self._in_order = work, limits, in_order
        self._size, self._depth = (1, 1) if in_order else (size, _FEWEST_QUEUED)
        self._bundle_size = 1
        self._children: list[_Child] = []
        self._urgent: list[Task] = []
        self.directory = tempfile.mkdtemp(prefix="topictree-")
        self.scratch_names = (f"{self.directory}/{number}" for number in count())

    def close(self) -> None:
        for child in self._children:
            child.stop()
        shutil.rmtree(self.directory, ignore_errors=True)

    def put_first(self, tasks: list[Task]) -> None:
        self._urgent.extend(reversed(tasks))

    def answers(self, tasks: Iterator[Task]) -> Iterator[list[tuple[Task, Answer | Lost]]]:
        """A bundle at a time, in any order. An empty one comes at least twice a second."""
        self._hand_out(tasks)
        while busy := [child for child in self._children if child.bundles]:
            readable = wait([child.connection for child in busy], _WAIT_SECONDS)
            for child in busy:
                if child.connection in readable:
                    yield self._receive(child)
            if not readable:
                yield []
            self._hand_out(tasks)

    def _hand_out(self, tasks: Iterator[Task]) -> None:
        while len(self._children) < self._size or any(len(child.bundles) < self._depth for child in self._children):
            bundle = [self._urgent.pop() for _ in range(min(self._bundle_size, len(self._urgent)))]
            bundle += islice(tasks, self._bundle_size - len(bundle))
            if not bundle:
                return
            if len(self._children) < self._size and all(child.bundles for child in self._children):
                self._children.append(_Child(self._work, self._limits, self.directory))
            min(self._children, key=lambda child: len(child.bundles)).give(bundle, next(self.scratch_names))

    def _receive(self, child: _Child) -> list[tuple[Task, Answer | Lost]]:
        try:
            seconds = child.connection.recv()
        except (EOFError, OSError):
            return self._bury(child)
        if isinstance(seconds, OSError):
            raise seconds
        if not child.ready:
            child.ready = True
            return []
        bundle = child.bundles.popleft()
        answers = _read_answers(bundle)
        self.put_first(bundle.tasks[len(answers) :])
        if not self._in_order:
            quick_enough = int(len(answers) * _BUNDLE_SECONDS / max(seconds, 1e-6))
            self._bundle_size = min(quick_enough or 1, _LARGEST_BUNDLE)
            self._depth = _MOST_QUEUED if quick_enough else _FEWEST_QUEUED
        return list(zip(bundle.tasks, answers, strict=False))

    def _bury(self, child: _Child) -> list[tuple[Task, Answer | Lost]]:
        self._children.remove(child)
        status = child.stop()
        if not child.ready:
            message = gettext_noop("The process that reads files did not start (%(status)s).")
            raise ChildProcessError(message % {"status": status})
        answers = [*_read_answers(child.bundles[0]), Lost("timeout" if status == -signal.SIGALRM else "crash")]
        tasks = [task for bundle in child.bundles for task in bundle.tasks]
        del answers[len(child.bundles[0].tasks) :]
        self.put_first(tasks[len(answers) :])
        return list(zip(tasks, answers, strict=False))


def _read_answers(bundle: _Bundle) -> list[Any]:
    answers = []
    with open(bundle.path, "rb") as file, suppress(EOFError, pickle.UnpicklingError):
        file.seek(bundle.answers_start)
        while True:
            answers.append(pickle.load(file))
    os.unlink(bundle.path)
    return answers
