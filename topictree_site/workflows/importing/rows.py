"""Bulk writes of whole model instances, without the time that the ORM spends on every value."""

from collections.abc import Iterable
from operator import attrgetter
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections, models

from topictree_site.trees.bulk import execute_many

_ADAPTED = (models.JSONField, models.DateTimeField, models.BinaryField)


def write_rows(model: type[models.Model], instances: Iterable[Any], *, numbered: bool) -> None:
    """Inserts them. If they are `numbered` already, each replaces the row that has its id."""
    connection = connections[DEFAULT_DB_ALIAS]
    fields = [field for field in model._meta.concrete_fields if numbered or not field.primary_key]
    adapted = [(index, field) for index, field in enumerate(fields) if isinstance(field, _ADAPTED)]
    rows = list(map(list, map(attrgetter(*(field.attname for field in fields)), instances)))
    for row in rows:
        for index, field in adapted:
            if row[index] is not None:
                row[index] = field.get_db_prep_save(row[index], connection)
    columns = [f'"{field.column}"' for field in fields]
    sql = f"INSERT INTO {model._meta.db_table} ({', '.join(columns)}) VALUES ({', '.join(['%s'] * len(columns))})"
    if numbered:
        key, *others = columns
        sql += f" ON CONFLICT ({key}) DO UPDATE SET " + ", ".join(f"{name} = excluded.{name}" for name in others)
    execute_many(sql, rows)
