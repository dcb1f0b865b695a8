"""The process in which files are parsed, under limits of time and memory."""

import gc
import os
import pickle
import resource
import shutil
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from .limits import Limits

# After this long, the rest of a bundle is handed back, so that slow files are spread over all children.
_LONGEST_BUNDLE_SECONDS = 0.25
# The parent stores what all children read, so it goes first. So do the site's pages.
_NICENESS = 5


def confine(limits: Limits) -> None:
    current, ceiling = resource.getrlimit(resource.RLIMIT_AS)
    if current == resource.RLIM_INFINITY or current > limits.memory_bytes:
        with suppress(ValueError):  # macOS has no such limit
            resource.setrlimit(resource.RLIMIT_AS, (limits.memory_bytes, ceiling))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # The default action of the alarm ends the process, even inside a parser's native code.
    signal.signal(signal.SIGALRM, signal.SIG_DFL)


def serve(connection: Connection) -> None:
    """Answers each bundle with the seconds that it took, or with an error of the machine."""
    work, limits = connection.recv()
    confine(limits)
    os.nice(_NICENESS)
    gc.freeze()
    gc.set_threshold(10_000)
    connection.send(0.0)
    while True:
        bundle = connection.recv()
        try:
            outcome: float | OSError = _work_off(bundle, work, limits)
        except OSError as error:
            signal.setitimer(signal.ITIMER_REAL, 0)
            outcome = error
        connection.send(outcome)


def _work_off(bundle: str, work: Callable[[Any], object], limits: Limits) -> float:
    started = time.monotonic()
    with open(bundle, "r+b") as file:
        tasks = pickle.load(file)
        for task in tasks:
            signal.setitimer(signal.ITIMER_REAL, limits.seconds)
            answer = work(task)
            signal.setitimer(signal.ITIMER_REAL, 0)
            # Each at once, so that after a crash the first task without an answer is the one to blame.
            file.write(pickle.dumps(answer, pickle.HIGHEST_PROTOCOL))
            file.flush()
            if time.monotonic() - started > _LONGEST_BUNDLE_SECONDS:
                break
    return time.monotonic() - started


if __name__ == "__main__":
    with suppress(EOFError, ConnectionError):
        serve(Connection(int(sys.argv[1])))
    # The parent was killed, and has left documents' text there.
    shutil.rmtree(sys.argv[2], ignore_errors=True)
