"""JSON Lines, plain or gzipped: one document a line."""

import gzip
import io
import json
import os
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import IO, Any

import orjson

from .columns import make_record
from .dates import parse_date
from .limits import LINE_BYTES, MB, TABLE_BYTES
from .problems import OnProblem, Problem, SourceError, gettext_noop
from .record import Record

_LINES_BETWEEN_REPORTS = 1000


def read_json_lines(
    path: Path, on_problem: OnProblem, date_order: str, progress: Callable[[float], None]
) -> Iterator[Record]:
    found = False
    first_problem = None
    for number, line in enumerate(_lines(path, progress), 1):
        try:
            record = _record(line)
        except (ValueError, RecursionError) as error:
            if line.strip():
                problem = Problem(f"{path.name}:{number}", "bad_line", getattr(error, "msg", ""))
                first_problem = first_problem or problem
                on_problem(problem)
            continue
        if record.modified:
            try:
                record.modified = parse_date(record.modified, date_order)
            except ValueError:
                on_problem(Problem(f"{path.name}:{number}", "bad_date", record.modified))
                record.modified = ""
        found = True
        yield record
    if first_problem and not found:
        raise SourceError(
            gettext_noop(
                "%(name)s has no records. Each line must be one JSON object, in UTF-8, with a title or content."
            ),
            name=path.name,
        )


def _record(line: str) -> Record:
    try:
        row = orjson.loads(line)
    except orjson.JSONDecodeError:  # perhaps cut from an array, comma and all
        row = orjson.loads(line.rstrip()[:-1] if line.rstrip()[-1:] == "," else line)
    if not isinstance(row, dict) or not (record := make_record(row)).title:
        raise json.JSONDecodeError(gettext_noop("expected an object with a title or content"), "", 0)
    return record


def _lines(path: Path, progress: Callable[[float], None]) -> Iterator[str]:
    size = max(1, path.stat().st_size)
    with path.open("rb") as file:
        try:
            for number, line in enumerate(iter(partial(_stream(file, path.name).readline, LINE_BYTES), "")):
                if len(line) == LINE_BYTES:
                    raise SourceError(
                        gettext_noop("Line %(line)d of %(name)s is longer than %(limit)d MB."),
                        line=number + 1,
                        name=path.name,
                        limit=LINE_BYTES // MB,
                    )
                if number % _LINES_BETWEEN_REPORTS == 0 and size > 1:
                    progress(file.tell() / size)
                yield line
        except (EOFError, gzip.BadGzipFile, zlib.error, UnicodeError, orjson.JSONDecodeError) as error:
            raise SourceError(
                gettext_noop("%(name)s is damaged or incomplete: %(error)s"),
                name=path.name,
                error=str(error),
            ) from error


def _stream(file: io.BufferedReader, name: str) -> IO[str]:
    stream: Any = file
    if file.peek(2)[:2] == b"\x1f\x8b":
        stream = io.BufferedReader(gzip.GzipFile(fileobj=file), MB)
    encoding = json.detect_encoding(stream.peek(4)[:4])
    is_array = stream.peek(16)[:16].lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"[")
    # Any line end will do, and a byte that is not of the encoding spoils only its own line.
    text = io.TextIOWrapper(stream, encoding, errors="surrogateescape")
    if not is_array:
        return text
    # A packed file shows its size only as it is read.
    if os.fstat(file.fileno()).st_size > TABLE_BYTES or len(array := text.read(TABLE_BYTES + 1)) > TABLE_BYTES:
        raise SourceError.too_large(name, TABLE_BYTES)
    text.detach()  # or the file would be closed with it
    return _array_as_lines(array)


def _array_as_lines(text: str) -> IO[str]:
    """Many programs export one JSON array instead."""
    return io.TextIOWrapper(io.BytesIO(b"\n".join(map(orjson.dumps, orjson.loads(text)))), "utf-8")
