"""Job functions for the tests; workers in other processes import them too."""

import errno
import time
from pathlib import Path

from topictree_site.jobs.progress import JobFailed


def add(progress, a, b):
    progress("Adding", 0.5)
    return a + b


def refuse(progress):
    raise JobFailed("The file is missing.")


def crash(progress):
    return 1 / 0


def fill_the_disk(progress):
    raise OSError(errno.ENOSPC, "No space left on device")


def stop_untidily(progress):
    try:
        raise SystemExit(0)
    finally:
        raise RuntimeError("The tidying up failed.")


def wait_for(progress, path):
    while not Path(path).exists():
        progress("Waiting", 0.25, "for a file")
        time.sleep(0.02)
