"""Writing the index."""

from collections.abc import Iterable
from types import ModuleType
from typing import TYPE_CHECKING, Any

from django.db import connection, transaction

from topictree_site.library.search import postgresql, sqlite
from topictree_site.library.search.terms import spaced_terms

if TYPE_CHECKING:
    from topictree_site.library.models import Document

_IDS_A_STATEMENT = 500


def backend() -> ModuleType:
    return sqlite if connection.vendor == "sqlite" else postgresql


def create_index(apps: Any = None, schema_editor: Any = None) -> None:
    _execute(backend().CREATE)


def drop_index(apps: Any = None, schema_editor: Any = None) -> None:
    _execute(["DROP TABLE library_search"])


def index_documents(documents: Iterable["Document"], fields: Iterable[list[str]] | None = None) -> None:
    """Adds or replaces saved documents. Have their `text` loaded, or each costs a query.

    Their `search_fields` can be worked out beforehand, outside the write transaction.
    """
    documents = list(documents)
    index = backend()
    pairs = zip(documents, map(search_fields, documents) if fields is None else fields, strict=True)
    rows = [row for document, found in pairs for row in index.rows(document.pk, found)]
    with transaction.atomic(savepoint=False), connection.cursor() as cursor:
        unindex_documents(document.pk for document in documents)
        cursor.executemany(index.INSERT, rows)


def unindex_documents(ids: Iterable[int]) -> None:
    ids = list(ids)
    with connection.cursor() as cursor:
        for start in range(0, len(ids), _IDS_A_STATEMENT):
            batch = ids[start : start + _IDS_A_STATEMENT]
            marks = ", ".join(["%s"] * len(batch))
            cursor.execute(f"DELETE FROM library_search WHERE {backend().KEY} IN ({marks})", batch)


def compact_index() -> None:
    """Rewrites the index, so that no word of an erased document stays in the database's file."""
    _execute(backend().COMPACT)


def _execute(statements: Iterable[str]) -> None:
    with connection.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)


def search_fields(document: "Document") -> list[str]:
    """The terms of each of the index's fields. The document need not be saved."""

    def listed(*texts: str) -> str:
        # The spacer keeps a phrase within one name.
        return " _ ".join([spaced_terms(text, document.language) for text in texts if text])

    attributes = document.text.attributes.values()
    further = [text for value in attributes for text in ([value] if isinstance(value, str) else value)]
    return [
        listed(document.title),
        listed(*document.authors),
        listed(*document.tags),
        listed(document.text.content, document.filename, *further),
    ]
