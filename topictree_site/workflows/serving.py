"""The web server and its workers, started and stopped together."""

import logging
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings

logger = logging.getLogger(__name__)

SECONDS_TO_STOP = 10


@contextmanager
def workers(count: int) -> Iterator[None]:
    """Keeps this many worker processes alive. On leaving, they hand back their jobs and stop."""
    processes = [_start_worker() for _ in range(count)]
    stop = threading.Event()

    def supervise() -> None:
        while not stop.wait(1):
            for index, process in enumerate(processes):
                if process.poll() is not None:
                    logger.warning("A worker ended with status %s; starting another.", process.returncode)
                    processes[index] = _start_worker()

    supervisor = threading.Thread(target=supervise, daemon=True)
    supervisor.start()
    try:
        yield
    finally:
        stop.set()
        supervisor.join()
        for process in processes:
            process.terminate()
        for process in processes:
            try:
                process.wait(SECONDS_TO_STOP)
            except subprocess.TimeoutExpired:
                process.kill()


def _start_worker() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-m", "topictree_site", "worker", "--parent", str(os.getpid())],
        cwd=settings.BASE_DIR,
        env=os.environ | {"TOPICTREE_DATA": str(settings.DATA_DIR)},
        stdin=subprocess.DEVNULL,
        start_new_session=True,  # Ctrl-C reaches the server alone, which then stops them in order
    )
