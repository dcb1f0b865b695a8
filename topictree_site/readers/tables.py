"""A CSV, TSV or spreadsheet that lists documents, as other systems export it."""

import csv
import io
import re
import signal
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, groupby, islice
from pathlib import Path
from typing import NamedTuple

import orjson

from .children import child_command, child_environment
from .columns import make_record, match_columns
from .dates import DAY_FIRST, MONTH_FIRST, AmbiguousDate, order_shown_by, parse_date
from .decoding import decode
from .fields import clean_text
from .identify import identify
from .limits import TABLE_BYTES
from .problems import CAUSES, OnProblem, Problem, SourceError, Unreadable, gettext_noop
from .record import Record
from .sources import claims_in_memory, unique

_SEPARATORS = ",;\t|"
_SAYS_SOMETHING = re.compile(r"[^\s`=*_-]").search  # more than a ruled line
_HEADER_WITHIN = 50  # rows
_WORKBOOK_READERS = ("package", "compound", "html")
_SPACE_AFTER_QUOTE = re.compile(r'" +')

HeaderScore = Callable[[list[str]], int]


class NoHeader(SourceError):
    """The table is no list of documents."""


class _Row(NamedTuple):
    sheet: str
    number: int  # 0 stands for a whole sheet that is hidden
    cells: list[str]


def read_table(
    path: Path, on_problem: OnProblem, date_order: str, progress: Callable[[float], None]
) -> Iterator[Record]:
    """Goes through the table twice, so that whatever stops it does so before the first record."""
    with _open(path, _header_score) as rows:
        total, date_order = _survey(path.name, rows(), date_order)
        for done, (row, values) in enumerate(_under_headers(path.name, rows(), on_problem)):
            if done % 1000 == 0:
                progress(done / total)
            where = f"{path.name}:{row.number}"
            if values is None:
                on_problem(Problem(where, "extra_cells"))
                continue
            record = make_record(values)
            if not record.title:
                on_problem(Problem(where, "bad_line"))
                continue
            record.content = clean_text(record.content)
            try:
                record.modified = parse_date(record.modified, date_order)
            except ValueError:
                on_problem(Problem(where, "bad_date", record.modified))
                record.modified = ""
            yield record


def read_cells(path: Path, score: HeaderScore) -> list[list[str]]:
    """The rows of any small table. `score` says how much a row looks like its header."""
    with _open(path, score) as rows:
        return [row.cells for row in rows() if row.number]


def _survey(name: str, rows: Iterable[_Row], date_order: str) -> tuple[int, str]:
    """Count the records, and let the clear dates say how to read the others."""
    total = 0
    orders: set[str] = set()
    unclear = None
    for row, values in _under_headers(name, rows, lambda problem: None):
        total += 1
        if values and not date_order:
            spelled = values.get(match_columns(tuple(values))[0].get("modified", ""), "").strip()
            if order := order_shown_by(spelled):
                orders.add(order)
            elif spelled and not unclear and _is_ambiguous(spelled):
                unclear = row.number, spelled
    if len(orders) == 1:
        return total, orders.pop()
    if unclear:
        raise SourceError(
            gettext_noop(
                "%(name)s, line %(line)d: the date %(date)s could have the day or the month first. "
                "Write dates as YYYY-MM-DD, or choose their order (--dates %(orders)s)."
            ),
            name=name,
            line=unclear[0],
            date=unclear[1],
            orders=f"{DAY_FIRST}|{MONTH_FIRST}",
        )
    return total, date_order


def _is_ambiguous(spelled: str) -> bool:
    try:
        parse_date(spelled)
    except ValueError as error:
        return isinstance(error, AmbiguousDate)
    return False


def _header_score(cells: list[str]) -> int:
    known, _ = match_columns(tuple(cell[:100] for cell in cells))
    return len(known) if "title" in known or "content" in known else 0


def _under_headers(
    name: str, rows: Iterable[_Row], on_problem: OnProblem
) -> Iterator[tuple[_Row, dict[str, str] | None]]:
    """Each row by the headings of its sheet; None for one with more cells than headings."""
    found = False
    for sheet, sheet_rows in groupby(rows, key=lambda row: row.sheet):
        filled = (row for row in sheet_rows if any(map(_SAYS_SOMETHING, row.cells)) or not row.number)
        opening = list(islice(filled, _HEADER_WITHIN))
        header = max(opening, key=lambda row: _header_score(row.cells), default=None)
        if header is None or not _header_score(header.cells):
            if header:
                on_problem(Problem(f"{name}:{sheet}", "headerless_sheet" if header.number else "hidden_sheet"))
            continue
        found = True
        claim = claims_in_memory()
        headings = [cell.strip() and unique(cell.strip(), claim) for cell in header.cells]
        for row in chain(opening[opening.index(header) + 1 :], filled):
            if not sheet and any(map(str.strip, row.cells[len(headings) :])):
                yield row, None
            elif row.cells != header.cells:
                yield row, dict(zip(headings, chain(row.cells, [""] * len(headings)), strict=False))
    if not found:
        raise NoHeader(
            gettext_noop(
                "%(name)s has no header with a Title or Content column, so it is no list of "
                "documents. Add one; Authors, Tags, Folder, Modified, Type and Id are optional."
            ),
            name=name,
        )


@contextmanager
def _open(path: Path, score: HeaderScore) -> Iterator[Callable[[], Iterator[_Row]]]:
    if path.stat().st_size > TABLE_BYTES:
        raise SourceError.too_large(path.name, TABLE_BYTES)
    with path.open("rb") as source:
        reader, _ = identify(path.name, source.read(1024))
    with tempfile.TemporaryFile() as file:
        try:
            if reader not in _WORKBOOK_READERS:
                file.write(decode(path.read_bytes()).replace("\0", "").encode())
                text = io.TextIOWrapper(file, "utf-8", newline="")
                separator = max(_SEPARATORS, key=lambda each: _separator_score(text, each, score))
                yield lambda: _text_rows(path.name, text, separator)
            else:
                _print_sheets(path, reader, file.fileno())

                def sheet_rows() -> Iterator[_Row]:
                    file.seek(0)
                    return (_Row(*orjson.loads(line)) for line in file)

                yield sheet_rows
        except Unreadable as error:
            raise SourceError.about(path.name, error.cause) from error


def _separator_score(text: io.TextIOWrapper, separator: str, score: HeaderScore) -> tuple[int, int]:
    """The separator is the one under which the header makes most sense."""
    text.seek(0)
    csv.field_size_limit(TABLE_BYTES)
    lines = re.split("[\r\n]+", text.read(64 * 1024))[: 2 * _HEADER_WITHIN]
    rows = [next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in lines]
    return max(((points, len(cells)) for cells in rows if (points := score(cells))), default=(0, 0))


def _text_rows(name: str, text: io.TextIOWrapper, separator: str) -> Iterator[_Row]:
    text.seek(0)
    ran_out = False
    held: list[str] = []  # the lines of the current row

    def lines() -> Iterator[str]:
        nonlocal ran_out
        for line in iter(text.readline, ""):
            held.append(line)
            yield line
        ran_out = True

    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True)
    start = 1
    for cells in reader:
        if ran_out or (len(held) > 1 and not _is_well_quoted(held, separator)):
            raise SourceError(
                gettext_noop("%(name)s, line %(line)d: a quotation mark is never closed."),
                name=name,
                line=start,
            )
        yield _Row("", start, cells)
        start = reader.line_num + 1
        held.clear()


def _is_well_quoted(lines: list[str], separator: str) -> bool:
    """A cell that opens with a stray quotation mark swallows rows up to the next, which is rarely at a cell's end."""
    unpadded = (_SPACE_AFTER_QUOTE.sub('"', line) for line in lines)
    for attempt in (lines, unpadded):
        with suppress(csv.Error):
            list(csv.reader(attempt, delimiter=separator, skipinitialspace=True, strict=True))
            return True
    return False


def _print_sheets(path: Path, reader: str, output: int) -> None:
    done = subprocess.run(
        child_command(f"{__package__}.sheets", str(path.absolute()), reader),
        env=child_environment(),
        stdout=output,
        stderr=subprocess.PIPE,
    )
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip()
        by_signal = {-signal.SIGALRM: "timeout", -signal.SIGABRT: "memory"}
        raise Unreadable(said if said in CAUSES else by_signal.get(done.returncode, "damaged"))
