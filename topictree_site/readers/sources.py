"""Read any source: a folder, a ZIP file, a table, JSON Lines, or a single file."""

import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from .fields import numbered
from .problems import OnProblem, Problem, SourceError, gettext_noop
from .record import Record

JSON_LINES_ENDINGS = (".jsonl", ".ndjson", ".json", ".jsonl.gz", ".ndjson.gz", ".json.gz")
TABLE_ENDINGS = (".csv", ".tsv", ".tab", ".xlsx", ".xlsm", ".xls", ".ods")


def warn(problem: Problem) -> None:
    print(problem, file=sys.stderr)


def read_source(
    source: str | os.PathLike[str], on_problem: OnProblem = warn, *, date_order: str = ""
) -> Iterator[Record]:
    """Every document of a source, each with an id of its own.

    A file that cannot be read still gives a record, with its name as the title, and is
    reported to `on_problem`. SourceError means that the source as a whole is unusable.
    """
    path = existing(source)
    if is_list(path):
        return read_list(path, on_problem, date_order)
    from .pool import read_files

    return read_files(path, on_problem)


def existing(source: str | os.PathLike[str]) -> Path:
    path = Path(source).expanduser()
    if not os.path.exists(path):
        raise SourceError(gettext_noop("There is no file or folder %(path)s."), path=str(path))
    if not os.access(path, os.R_OK):
        raise SourceError(gettext_noop("There is no permission to read %(path)s."), path=str(path))
    return path


def is_list(path: Path) -> bool:
    """Whether the source lists documents, rather than holding or being them."""
    return path.name.lower().endswith(JSON_LINES_ENDINGS + TABLE_ENDINGS) and not path.is_dir()


def read_list(
    path: Path,
    on_problem: OnProblem,
    date_order: str = "",
    progress: Callable[[float], None] = lambda fraction: None,
    claim: Callable[[str], int] | None = None,
) -> Iterator[Record]:
    """The records of a table or of JSON Lines.

    `claim(id)` counts how often an id has been asked for; by default it counts in memory.
    """
    if path.name.lower().endswith(TABLE_ENDINGS):
        from .tables import read_table

        records = read_table(path, on_problem, date_order, progress)
    else:
        from .jsonlines import read_json_lines

        records = read_json_lines(path, on_problem, date_order, progress)
    claim = claim or claims_in_memory()
    for record in records:
        if (key := unique(record.id, claim)) != record.id:
            # Rows without an id are known by folder and title, which may well repeat.
            if record.id != f"{record.folder}/{record.title}".lstrip("/"):
                on_problem(Problem(record.id, "repeated_id", key))
            record.id = key
        yield record


def claims_in_memory() -> Callable[[str], int]:
    counts: dict[str, int] = {}

    def claim(name: str) -> int:
        count = counts[name] = counts.get(name, 0) + 1
        return count

    return claim


def unique(name: str, claim: Callable[[str], int]) -> str:
    while (count := claim(name)) > 1:
        name = numbered(name, count)
    return name
