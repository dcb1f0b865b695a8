"""Writing many rows without making model instances, and without holding the write lock for long."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import orjson
from django.db import connection, models, transaction

from topictree_site.library.batches import batches
from topictree_site.library.models import Collection
from topictree_site.library.turns import bulk_turn

ROWS_A_TRANSACTION = 20_000


def insert_rows(
    model: type[models.Model],
    columns: Sequence[str],
    rows: Iterable[Sequence[Any]],
    size: int = ROWS_A_TRANSACTION,
) -> None:
    names = ", ".join(map(connection.ops.quote_name, columns))
    marks = ", ".join(["%s"] * len(columns))
    for batch in batches(rows, size):
        with bulk_turn():
            execute_many(f"INSERT INTO {model._meta.db_table} ({names}) VALUES ({marks})", batch)


def update_rows(model: type[models.Model], columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Each row is the columns' values, then the id."""
    assignments = ", ".join(f"{connection.ops.quote_name(name)} = %s" for name in columns)
    execute_many(f"UPDATE {model._meta.db_table} SET {assignments} WHERE id = %s", list(rows))


def delete_rows(rows: models.QuerySet, size: int = ROWS_A_TRANSACTION) -> None:
    deleted = size
    while deleted:
        with bulk_turn():
            deleted, _by_model = rows.model._base_manager.filter(pk__in=rows.values("pk")[:size]).delete()


def execute_many(statement: str, rows: Sequence[Sequence[Any]]) -> None:
    if rows:
        with transaction.atomic(savepoint=False), connection.cursor() as cursor:
            cursor.executemany(statement, rows)


def to_json(value: object) -> str:
    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY).decode()


@contextmanager
def locked(collection_id: int) -> Iterator[None]:
    """A transaction in which nobody else changes the collection's builds."""
    with transaction.atomic():
        row = Collection.objects.select_for_update(no_key=True).filter(pk=collection_id)
        list(row.values_list("pk"))
        yield
