"""Read the text in a picture with Tesseract, where that is installed."""

import io
import os
import shutil
import subprocess
from functools import cache
from itertools import groupby
from statistics import mean
from typing import TYPE_CHECKING

from .limits import OCR_SECONDS_A_PAGE, off_the_clock
from .parsed import Parsed
from .problems import Unreadable

if TYPE_CHECKING:
    from PIL.Image import Image

LONGEST_SIDE = 4200  # pixels: A3 at 250 dpi
# Each language slows reading down, so a machine that has them all must be told which to use.
_MOST_LANGUAGES = 5
# Tesseract finds "words" in any texture, but is never sure of a whole line of them.
_LEAST_CONFIDENCE = 55


@cache
def available() -> bool:
    return shutil.which("tesseract") is not None


@cache
def _options() -> list[str]:
    installed = _tesseract(["--list-langs"], b"").splitlines()[1:]
    languages = [name for name in installed if name not in ("osd", "equ")]
    chosen = os.environ.get("TOPICTREE_OCR_LANGUAGES") or "+".join(
        languages if 0 < len(languages) <= _MOST_LANGUAGES else ["eng"]
    )
    # Mode 1 also turns a page that was scanned sideways.
    return ["-l", chosen, "--psm", "1" if "osd" in installed else "3"]


def recognise(picture: "Image", parsed: Parsed) -> str:
    """A failure is noted in `parsed`, and costs only this page."""
    try:
        return _recognise(picture)
    except Unreadable as error:
        parsed.problem = error.cause
        return ""


def _recognise(picture: "Image") -> str:
    page = picture.convert("L")
    page.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    data = io.BytesIO()
    page.save(data, "PPM")
    table = _tesseract(["stdin", "stdout", *_options(), "tsv"], data.getvalue())
    rows = [row.split("\t") for row in table.splitlines()[1:]]
    words = [row for row in rows if len(row) == 12 and row[11].strip()]
    lines = [list(line) for _, line in groupby(words, key=lambda row: row[1:5])]
    return "\n".join(
        " ".join(row[11] for row in line) for line in lines if mean(float(row[10]) for row in line) >= _LEAST_CONFIDENCE
    )


def _tesseract(arguments: list[str], data: bytes) -> str:
    try:
        with off_the_clock():
            done = subprocess.run(
                ["tesseract", *arguments],
                input=data,
                capture_output=True,
                timeout=OCR_SECONDS_A_PAGE,
            )
    except subprocess.TimeoutExpired as error:
        raise Unreadable("ocr_failed") from error
    if done.returncode:
        raise Unreadable("ocr_language" if b"Failed loading language" in done.stderr else "ocr_failed")
    return done.stdout.decode(errors="replace")
