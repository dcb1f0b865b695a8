"""The process in which files are parsed, under limits of time and memory."""

import resource
import signal
import sys
from contextlib import suppress
from multiprocessing.connection import Connection

from .files import read_entry
from .limits import Limits


def confine(limits: Limits) -> None:
    current, ceiling = resource.getrlimit(resource.RLIMIT_AS)
    if current == resource.RLIM_INFINITY or current > limits.memory_bytes:
        with suppress(ValueError):  # macOS has no such limit
            resource.setrlimit(resource.RLIMIT_AS, (limits.memory_bytes, ceiling))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # The default action of the alarm ends the process, even inside a parser's native code.
    signal.signal(signal.SIGALRM, signal.SIG_DFL)


def serve(connection: Connection) -> None:
    limits: Limits = connection.recv()
    confine(limits)
    connection.send("ready")
    while True:
        entry, scratch = connection.recv()
        signal.setitimer(signal.ITIMER_REAL, limits.seconds)
        try:
            answer: object = read_entry(entry, scratch, limits)
        except OSError as error:
            answer = error
        signal.setitimer(signal.ITIMER_REAL, 0)
        connection.send(answer)


if __name__ == "__main__":
    with suppress(EOFError, ConnectionError):
        serve(Connection(int(sys.argv[1])))
