"""The web server, and the processes that start and stop with it."""

import logging
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from waitress import create_server

logger = logging.getLogger(__name__)

SECONDS_TO_STOP = 10
THREADS = 8
ROOM_FOR_THE_FORM = 2**23  # around the largest upload


def listen(host: str, port: int) -> socket.socket:
    return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)


def web_server(listener: socket.socket) -> Any:
    proxy: dict[str, Any] = {}
    if settings.PROXY:  # from anybody else, these headers are dropped
        proxy = {"trusted_proxy": settings.PROXY, "trusted_proxy_headers": {"x-forwarded-for", "x-forwarded-proto"}}
    return create_server(
        get_wsgi_application(),
        sockets=[listener],
        threads=THREADS,
        ident="Topictree",
        # So that a proxy which does not name the scheme causes no endless redirect.
        url_scheme=urlsplit(settings.SITE_URL).scheme or "http",
        max_request_body_size=settings.LARGEST_UPLOAD + ROOM_FOR_THE_FORM,
        max_request_header_size=2**16,
        connection_limit=500,
        asyncore_use_poll=True,
        **proxy,
    )


@contextmanager
def companions(listener: socket.socket) -> Iterator[None]:
    """Keeps the workers and the further web processes alive. On leaving, workers hand back their jobs."""
    shared = [listener.fileno()]
    commands: list[tuple[list[str], list[int]]] = [(["worker"], [])] * settings.WORKERS
    commands += [(["serve", "--socket", str(listener.fileno())], shared)] * (settings.WEB_PROCESSES - 1)
    processes = [_start(*command) for command in commands]
    stop = threading.Event()

    def supervise() -> None:
        while not stop.wait(1):
            for index, process in enumerate(processes):
                if process.poll() is not None:
                    logger.warning("Process %s ended with status %s; starting another.", process.pid, process.poll())
                    processes[index] = _start(*commands[index])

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


def stop_with(parent_pid: int) -> None:
    """For a companion, whose parent may be killed without a chance to stop it."""

    def watch() -> None:
        while os.getppid() == parent_pid:
            time.sleep(1)
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(SECONDS_TO_STOP)
        os.kill(os.getpid(), signal.SIGKILL)

    threading.Thread(target=watch, daemon=True).start()


def _start(arguments: Sequence[str], descriptors: Sequence[int]) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-m", "topictree_site", *arguments, "--parent", str(os.getpid())],
        cwd=settings.BASE_DIR,
        env=os.environ | {"TOPICTREE_DATA": str(settings.DATA_DIR)},
        stdin=subprocess.DEVNULL,
        pass_fds=descriptors,
        # Ctrl-C reaches the server alone. In a session of their own, Linux would ignore their niceness.
        process_group=0,
    )
