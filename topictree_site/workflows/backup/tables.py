"""Rows as JSON arrays that mean the same to SQLite and PostgreSQL.

Times are UTC as "2024-03-01 12:00:00.000250", durations are microseconds, bytes are base64, and JSON is its text.
"""

import math
import re
from base64 import b64decode, b64encode
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from datetime import timedelta
from typing import Any

import orjson
from django.db import connection, models
from django.db.migrations.state import ProjectState
from django.utils.duration import duration_microseconds

from topictree_site.workflows.database import OPTIONAL_APPS

Table = type[models.Model]
Conversion = Callable[[Any], Any]

# What only a process that is running can use.
PASSING_TABLES = {"importing_share", "importing_delivery"}
_PART_BYTES = 2**22

_TO_ARCHIVE: dict[str, Conversion] = {
    "BinaryField": lambda value: b64encode(value).decode(),
    "DateTimeField": lambda value: value.replace(tzinfo=None).isoformat(" "),
    "DurationField": lambda value: duration_microseconds(value) if isinstance(value, timedelta) else value,
    "FloatField": lambda value: value if math.isfinite(value) else str(value),
    "UUIDField": lambda value: str(value).replace("-", ""),
}
_TO_SQLITE: dict[str, Conversion] = {"BinaryField": b64decode, "FloatField": float}
_TO_POSTGRESQL = _TO_SQLITE | {"DurationField": lambda value: timedelta(microseconds=value)}
_READ_AS_TEXT = {"JSONField": "CAST({} AS TEXT)", "GenericIPAddressField": "HOST({})"}

# An escape in JSON: one that is harmless, a surrogate pair, or else one that PostgreSQL refuses.
_ESCAPE = re.compile(r"(\\[^u]|\\ud[89ab]..\\ud[c-f]..)|\\u(?:0000|d[89a-f]..)", re.IGNORECASE)


def tables_of(state: ProjectState) -> dict[str, Table]:
    """Those that a backup holds, by name."""
    return {
        model._meta.db_table: model
        for model in state.apps.get_models(include_auto_created=True)
        if model._meta.managed and not model._meta.proxy
        if model._meta.app_label not in OPTIONAL_APPS and model._meta.db_table not in PASSING_TABLES
    }


def columns_of(table: Table) -> dict[str, models.Field]:
    return {str(field.column): field for field in table._meta.local_concrete_fields if not field.generated}


def dump(table: Table) -> Iterator[tuple[bytes, int]]:
    """Parts of JSON Lines, each with its number of rows."""
    columns = columns_of(table)
    forms = _READ_AS_TEXT if connection.vendor != "sqlite" else {}
    selected = [forms.get(field.get_internal_type(), "{}").format(_quoted(name)) for name, field in columns.items()]
    rows = stream(f"SELECT {', '.join(selected)} FROM {_quoted(table._meta.db_table)}")
    part, count = bytearray(), 0
    for row in _converted(rows, [_TO_ARCHIVE.get(field.get_internal_type()) for field in columns.values()]):
        part += orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE)
        count += 1
        if len(part) >= _PART_BYTES:
            yield bytes(part), count
            part, count = bytearray(), 0
    if part:
        yield bytes(part), count


def stream(query: str) -> Iterator[Sequence[Any]]:
    """A row at a time, however large the table."""
    connection.ensure_connection()
    with connection.wrap_database_errors, closing(connection.connection.cursor()) as cursor:
        if connection.vendor == "sqlite":
            yield from cursor.execute(query)
        else:
            yield from cursor.stream(query)


def load(table: Table, columns: Sequence[str], lines: Iterable[bytes], altered: Counter[str]) -> None:
    """Inserts a part. `altered` counts by column the values that PostgreSQL cannot take as they are."""
    fields = [columns_of(table)[name] for name in columns]
    target = f"{_quoted(table._meta.db_table)} ({', '.join(map(_quoted, columns))})"
    rows = map(orjson.loads, lines)
    with connection.wrap_database_errors, closing(connection.connection.cursor()) as cursor:
        if connection.vendor == "sqlite":
            conversions = [_TO_SQLITE.get(field.get_internal_type()) for field in fields]
            marks = ", ".join("?" * len(fields))
            cursor.executemany(f"INSERT INTO {target} VALUES ({marks})", _converted(rows, conversions))
        else:
            with cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in _converted(rows, [_for_postgresql(field, altered) for field in fields]):
                    copy.write_row(row)


def _converted(rows: Iterable[Sequence[Any]], conversions: Sequence[Conversion | None]) -> Iterable[Sequence[Any]]:
    needed = [(index, convert) for index, convert in enumerate(conversions) if convert]

    def converted(row: Sequence[Any]) -> list[Any]:
        values = list(row)
        for index, convert in needed:
            if values[index] is not None:
                values[index] = convert(values[index])
        return values

    return map(converted, rows) if needed else rows


def _for_postgresql(field: models.Field, altered: Counter[str]) -> Conversion | None:
    """SQLite takes any character and any length, and one such value must not keep a site from moving."""
    kind = field.get_internal_type()
    if kind not in ("CharField", "TextField", "JSONField"):
        return _TO_POSTGRESQL.get(kind)
    longest = field.max_length if kind == "CharField" else None

    def fitted(value: str) -> str:
        if kind == "JSONField":
            fit = _ESCAPE.sub(lambda escape: escape[1] or r"\ufffd", value) if "\\u" in value else value
        else:
            fit = value.replace("\0", "\ufffd")[:longest]
        if fit != value:
            altered[f"{field.model._meta.db_table}.{field.column}"] += 1
        return fit

    return fitted


def _quoted(name: str) -> str:
    return connection.ops.quote_name(name)
