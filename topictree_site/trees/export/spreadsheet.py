"""CSV that a spreadsheet opens as text."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence

from topictree_site.library.batches import batches

# Where lists are written with semicolons, spreadsheets start a cell after each, and after a line break.
_BEFORE_FORMULA = re.compile(r'[;\r\n]"*(?=\s*[=+\-@])')


def as_csv(rows: Iterable[Sequence[object]]) -> Iterator[bytes]:
    yield "\ufeff".encode()  # or Excel takes it for the local code page
    yield from csv_lines(rows)


def csv_lines(rows: Iterable[Sequence[object]]) -> Iterator[bytes]:
    for batch in batches(rows, 1_000):
        text = io.StringIO()
        csv.writer(text).writerows([_as_text(cell) for cell in row] for row in batch)
        yield text.getvalue().encode()


def _as_text(cell: object) -> object:
    if isinstance(cell, str) and _BEFORE_FORMULA.search(f";{cell}"):
        return _BEFORE_FORMULA.sub(r"\g<0>'", f";{cell}")[1:]
    return cell
