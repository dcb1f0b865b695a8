"""`topictree inspect FILE`: print what an import reads from a file, as JSON Lines."""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

import orjson

from topictree_site.readers.dates import DAY_FIRST, MONTH_FIRST
from topictree_site.readers.entries import list_entries
from topictree_site.readers.pool import read_entries, records_of
from topictree_site.readers.problems import CAUSES, SourceError
from topictree_site.readers.record import Record
from topictree_site.readers.sources import existing, is_list, read_list, warn
from topictree_site.readers.tables import NoHeader

_ALWAYS = ("id", "title", "authors", "tags", "content", "folder", "modified", "type")
_WHEN_SET = ("extra", "stored_title", "attachments")


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="topictree inspect", description=__doc__)
    parser.add_argument("file", help="a file, or any other source")
    parser.add_argument("--dates", choices=[DAY_FIRST, MONTH_FIRST], help="how to read 01/02/2024 in a table")
    parser.add_argument("--as-document", action="store_true", help="read a table as one document, not as a list")
    options = parser.parse_args(argv)
    try:
        for record in _records(existing(options.file), options.dates or "", options.as_document):
            sys.stdout.buffer.write(_line(record))
    except SourceError as error:
        print(error, file=sys.stderr)
        return 1
    return 0


def _records(path: Path, date_order: str, as_document: bool) -> Iterator[Record]:
    if is_list(path) and not as_document:
        try:
            yield from read_list(path, warn, date_order)
            return
        except NoHeader as error:
            print(error, "It is shown as one document.", file=sys.stderr)
    readings = read_entries(list_entries(path, warn), in_order=True)
    yield from records_of(readings, warn)


def _line(record: Record) -> bytes:
    shown = {name: getattr(record, name) for name in _ALWAYS}
    shown |= {name: value for name in _WHEN_SET if (value := getattr(record, name))}
    if record.problem:
        shown["problem"] = CAUSES[record.problem]
    return orjson.dumps(shown, option=orjson.OPT_APPEND_NEWLINE)
