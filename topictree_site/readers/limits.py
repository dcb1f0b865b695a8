"""How much one file may cost. docs/importing.md lists the same values."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

MB = 1024**2
GB = 1024**3

TEXT_CHARACTERS = 1_000_000
LINE_BYTES = 64 * MB
TABLE_BYTES = 512 * MB
PIXELS = 250_000_000
OCR_PAGES = 300
OCR_SECONDS_A_PAGE = 120
NESTING = 8
ARCHIVE_BYTES = 32 * GB
EXPANSION_RATIO = 200
EXPANSION_FLOOR = 256 * MB


class Limits(NamedTuple):
    file_bytes: int = 2 * GB
    seconds: float = 120
    memory_bytes: int = 3 * GB


DEFAULT_LIMITS = Limits()


def expansion_allowance(packed_bytes: int) -> int:
    """How many bytes a packed file may unpack to, at all depths together."""
    return min(ARCHIVE_BYTES, max(EXPANSION_FLOOR, packed_bytes * EXPANSION_RATIO))


@contextmanager
def off_the_clock(seconds: float = 0) -> Iterator[None]:
    """Stop the time limit of the current file, for work with a limit of its own (0: none)."""
    remaining, _ = signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, remaining)
