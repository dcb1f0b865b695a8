"""Print the rows of a workbook as JSON Lines. It runs as a child process, under the limits."""

import signal
import sys
from datetime import date, time, timedelta
from pathlib import Path
from zipfile import is_zipfile

import orjson
from olefile import OleFileIO, isOleFile
from python_calamine import CalamineWorkbook, PasswordError, SheetVisibleEnum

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


def print_rows(path: Path) -> None:
    """Each line is [sheet, row number, cells]."""
    if is_zipfile(path):
        open_package(path).close()
    elif isOleFile(str(path)):
        with OleFileIO(str(path)) as compound:
            if compound.exists("EncryptedPackage"):
                raise Unreadable("password")
    with path.open("rb") as file:
        workbook = CalamineWorkbook.from_filelike(file)
    for about in workbook.sheets_metadata:
        if about.visible == SheetVisibleEnum.Visible:
            sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=False)
            for number, row in enumerate(sheet.iter_rows() if sheet.height else [], 1):
                line = orjson.dumps([about.name, number, [_cell(value) for value in row]])
                sys.stdout.buffer.write(line + b"\n")


if __name__ == "__main__":
    confine(DEFAULT_LIMITS)
    signal.setitimer(signal.ITIMER_REAL, DEFAULT_LIMITS.seconds)
    try:
        print_rows(Path(sys.argv[1]))
    except Unreadable as error:
        sys.exit(error.cause)
    except PasswordError:
        sys.exit("password")
    except MemoryError:
        sys.exit("memory")
