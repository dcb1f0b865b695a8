"""How much one file may cost. docs/importing.md lists the same values."""

import shutil
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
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
STORED_BYTES = 32 * GB
EXPANSION_RATIO = 200
EXPANSION_FLOOR = 256 * MB
_LARGE_BYTES = 256 * MB
_SPARE_BYTES = 1 * GB


class Limits(NamedTuple):
    file_bytes: int = 2 * GB  # a larger file is stored, but not parsed
    seconds: float = 120
    memory_bytes: int = 3 * GB


DEFAULT_LIMITS = Limits()


def expansion_allowance(packed_bytes: int) -> int:
    """How many bytes a packed file may unpack to, at all depths together."""
    return min(STORED_BYTES, max(EXPANSION_FLOOR, packed_bytes * EXPANSION_RATIO))


def has_room(folder: str | Path, size: int) -> bool:
    """Whether a file fits. One large file must not fill the disk, which would stop all the others."""
    return size < _LARGE_BYTES or shutil.disk_usage(folder).free > size + _SPARE_BYTES


@contextmanager
def off_the_clock(seconds: float = 0) -> Iterator[None]:
    """Stop the time limit of the current file, for work with a limit of its own (0: none)."""
    remaining, _ = signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, remaining)
