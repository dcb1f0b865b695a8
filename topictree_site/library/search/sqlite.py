"""The index as an FTS5 table, whose rowid is the document's id."""

from collections.abc import Iterable, Iterator, Sequence

from topictree_site.library.search.terms import FIELDS, Clause

CREATE = [
    f"""CREATE VIRTUAL TABLE library_search
        USING fts5({", ".join(FIELDS)}, tokenize = "ascii tokenchars '_+#.'")"""
]
INSERT = f"INSERT INTO library_search (rowid, {', '.join(FIELDS)}) VALUES (%s, %s, %s, %s, %s)"
KEY = "rowid"
COMPACT = ["INSERT INTO library_search (library_search) VALUES ('optimize')"]


def rows(document_id: int, fields: Sequence[str]) -> Iterator[tuple[int | str, ...]]:
    yield (document_id, *fields)


def matches(clauses: Iterable[Clause], *, scored: bool = False) -> tuple[str, list[str]]:
    """A query for the `id` of each document that meets all clauses, and its `score` if asked."""
    score = ", -bm25(library_search, 8, 2, 4, 1) AS score" if scored else ""
    sql = f"SELECT rowid AS id{score} FROM library_search WHERE library_search MATCH %s"
    return sql, [" AND ".join(map(_expression, clauses))]


def _expression(clause: Clause) -> str:
    # Terms hold no quotation marks, and within them nothing else is syntax.
    choices = [f'"{" ".join(phrase)}"' for phrase in clause.phrases]
    if clause.beginning:
        choices.append(f'"{clause.beginning}"*')
    either = f"({' OR '.join(choices)})"
    return f"{clause.field} : {either}" if clause.field else either
