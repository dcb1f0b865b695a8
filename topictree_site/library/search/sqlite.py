"""The index as an FTS5 table, whose rowid is the document's id."""

from collections.abc import Iterable, Iterator, Sequence

from topictree_site.library.search.terms import FIELDS, Clause

CREATE = [
    f"""CREATE VIRTUAL TABLE library_search
        USING fts5({", ".join(FIELDS)}, tokenize = "ascii tokenchars '_+#.'")"""
]
INSERT = f"INSERT INTO library_search (rowid, {', '.join(FIELDS)}) VALUES (%s, %s, %s, %s, %s)"
KEY = "rowid"
_MATCHING = "FROM library_search WHERE library_search MATCH %s"


def rows(document_id: int, fields: Sequence[str]) -> Iterator[tuple[int | str, ...]]:
    yield (document_id, *fields)


def matches(clauses: Iterable[Clause]) -> tuple[str, list[str]]:
    """A query for the `id` of each document that meets all clauses."""
    return f"SELECT rowid AS id {_MATCHING}", [" AND ".join(map(_expression, clauses))]


matches_nearby = matches  # here that is no quicker


def scores(clause: Clause) -> tuple[str, list[str]]:
    """A query for the `id` of each document that meets the clause, and a `score` for how prominently.

    BM25 multiplies by the word's rarity in the whole index, hidden documents included. Under huge
    weights that rarity is all that is left of it, so the division takes it out.
    """
    score = "bm25(library_search, 8, 2, 4, 1) / bm25(library_search, 1e9, 1e9, 1e9, 1e9)"
    return f"SELECT rowid AS id, {score} AS score {_MATCHING}", [_expression(clause)]


def _expression(clause: Clause) -> str:
    # Terms hold no quotation marks, and within them nothing else is syntax.
    choices = [f'"{" ".join(phrase)}"' for phrase in clause.phrases]
    if clause.beginning:
        choices.append(f'"{clause.beginning}"*')
    either = f"({' OR '.join(choices)})"
    return f"{clause.field} : {either}" if clause.field else either
