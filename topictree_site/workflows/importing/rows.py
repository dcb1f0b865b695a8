"""Bulk writes of whole rows, without the time that the ORM spends on every instance and value."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from operator import itemgetter
from typing import Any

from django.db import connection, models

from topictree_site.trees.bulk import execute_many, to_json


def write_rows(model: type[models.Model], rows: Sequence[Mapping[str, Any]], *, numbered: bool) -> None:
    """Inserts rows that all name the same attributes; any other gets its default.

    If they are `numbered` already, each replaces the row that has its id.
    """
    if not rows:
        return
    fields = [field for field in model._meta.concrete_fields if numbered or not field.primary_key]
    columns = [f'"{field.column}"' for field in fields]
    sql = f"INSERT INTO {model._meta.db_table} ({', '.join(columns)}) VALUES ({', '.join(['%s'] * len(columns))})"
    if numbered:
        key, *others = columns
        sql += f" ON CONFLICT ({key}) DO UPDATE SET " + ", ".join(f"{name} = excluded.{name}" for name in others)
    execute_many(sql, list(zip(*(_column(field, rows) for field in fields), strict=True)))


def _column(field: models.Field, rows: Sequence[Mapping[str, Any]]) -> list[Any]:
    if field.attname not in rows[0]:
        return [field.get_db_prep_save(field.get_default(), connection)] * len(rows)
    values = map(itemgetter(field.attname), rows)
    adapt: Callable[[Any], Any]
    if isinstance(field, models.JSONField):
        adapt = to_json
    elif isinstance(field, models.DateTimeField):
        adapt = cache(connection.ops.adapt_datetimefield_value)
    else:
        return list(values)
    return list(map(adapt, values))
