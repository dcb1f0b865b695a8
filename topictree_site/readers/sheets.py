"""Print the rows of a workbook as JSON Lines. It runs as a child process, under the limits."""

import signal
import sys
from collections.abc import Iterator
from datetime import date, time, timedelta
from pathlib import Path
from zipfile import is_zipfile

import orjson
from olefile import OleFileIO, isOleFile
from python_calamine import CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from .child import confine
from .columns import as_text
from .dates import iso
from .formats.package import open_package
from .limits import DEFAULT_LIMITS
from .problems import Unreadable


def _cell(value: object) -> str:
    if isinstance(value, date):
        return iso(value)
    return str(value) if isinstance(value, time | timedelta) else as_text(value)


def print_rows(path: Path, reader: str) -> None:
    """Each line is [sheet, row number, cells]. A hidden sheet gives one line, with the number 0."""
    for row in _page_rows(path) if reader == "html" else _workbook_rows(path):
        sys.stdout.buffer.write(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE))


def _page_rows(path: Path) -> Iterator[tuple[str, int, list[str]]]:
    """Many systems export a web page under the name of a workbook."""
    from .formats.html import table_rows

    for number, cells in enumerate(table_rows(path), 1):
        yield "", number, cells


def _workbook_rows(path: Path) -> Iterator[tuple[str, int, list[str]]]:
    if is_zipfile(path):
        open_package(path).close()
    elif isOleFile(str(path)):
        with OleFileIO(str(path)) as compound:
            if compound.exists("EncryptedPackage"):
                raise Unreadable("password")
    with path.open("rb") as file:
        workbook = CalamineWorkbook.from_filelike(file)
    for about in workbook.sheets_metadata:
        if about.typ != SheetTypeEnum.WorkSheet:
            continue
        sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=False)
        if sheet.height and about.visible != SheetVisibleEnum.Visible:
            yield about.name, 0, []
        elif sheet.height:
            for number, row in enumerate(sheet.iter_rows(), 1):
                yield about.name, number, [_cell(value) for value in row]


if __name__ == "__main__":
    confine(DEFAULT_LIMITS)
    signal.setitimer(signal.ITIMER_REAL, DEFAULT_LIMITS.seconds)
    try:
        print_rows(Path(sys.argv[1]), sys.argv[2])
    except Unreadable as error:
        sys.exit(error.cause)
    except PasswordError:
        sys.exit("password")
    except MemoryError:
        sys.exit("memory")
