"""Writing the index."""

from collections.abc import Iterable, Mapping, Sequence
from types import ModuleType
from typing import TYPE_CHECKING, Any

from topictree_site.library.search import postgresql, sqlite
from topictree_site.library.search.terms import field_terms

if TYPE_CHECKING:
    from topictree_site.library.models import Document

#: What the index holds of one document: its rows, without the id.
IndexRows = Sequence[Sequence[str]]

_IDS_A_STATEMENT = 500


def _connection() -> Any:
    # Not at the top: the processes that read files call `index_rows`, and start far sooner without Django.
    from django.db import connection

    return connection


def backend(vendor: str = "") -> ModuleType:
    return sqlite if (vendor or _connection().vendor) == "sqlite" else postgresql


def create_index(apps: Any = None, schema_editor: Any = None) -> None:
    _execute(backend().CREATE)


def drop_index(apps: Any = None, schema_editor: Any = None) -> None:
    _execute(["DROP TABLE library_search"])


def index_rows(vendor: str, fields: Sequence[str]) -> IndexRows:
    """For the `field_terms` of a document, on this kind of database."""
    return [row[1:] for row in backend(vendor).rows(0, fields)]


def add_to_index(documents: Mapping[int, IndexRows]) -> None:
    """For documents, by id, that are not in the index. Call it in the transaction that stores them."""
    with _connection().cursor() as cursor:
        cursor.executemany(backend().INSERT, [(pk, *row) for pk, rows in documents.items() for row in rows])


def index_documents(documents: Iterable["Document"]) -> None:
    """Adds or replaces saved documents. Have their `text` loaded, or each costs a query."""
    from django.db import transaction

    rows = {document.pk: index_rows(_connection().vendor, _fields_of(document)) for document in documents}
    with transaction.atomic(savepoint=False):
        unindex_documents(rows)
        add_to_index(rows)


def unindex_documents(ids: Iterable[int]) -> None:
    ids = list(ids)
    with _connection().cursor() as cursor:
        for start in range(0, len(ids), _IDS_A_STATEMENT):
            batch = ids[start : start + _IDS_A_STATEMENT]
            marks = ", ".join(["%s"] * len(batch))
            cursor.execute(f"DELETE FROM library_search WHERE {backend().KEY} IN ({marks})", batch)


def _execute(statements: Iterable[str]) -> None:
    with _connection().cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)


def _fields_of(document: "Document") -> list[str]:
    own = {"title": document.title, "authors": document.authors, "tags": document.tags}
    attributes = document.text.attributes | own | {"content": document.text.content}
    return field_terms(document.language, attributes, document.filename)
