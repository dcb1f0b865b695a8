"""CSV that a spreadsheet opens as text."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence

from topictree_site.library.batches import batches

_FORMULA_STARTS = ("=", "+", "-", "@")


def as_csv(rows: Iterable[Sequence[object]]) -> Iterator[bytes]:
    yield "\ufeff".encode()  # or Excel takes it for the local code page
    for batch in batches(rows, 1_000):
        text = io.StringIO()
        csv.writer(text).writerows([_as_text(cell) for cell in row] for row in batch)
        yield text.getvalue().encode()


def _as_text(cell: object) -> object:
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS)
    return f"'{cell}" if is_formula else cell
