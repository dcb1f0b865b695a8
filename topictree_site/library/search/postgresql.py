"""The index as tsvectors, whose four weights stand for the four fields.

A tsvector forgets a term's positions after the 256th and all after 16,383, which would break
phrases late in a text. So a document is stored as overlapping passages.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from topictree_site.library.search.query import LONGEST_QUERY
from topictree_site.library.search.terms import FIELDS, Clause

CREATE = [
    "CREATE TABLE library_search (document_id bigint NOT NULL, passage tsvector NOT NULL)",
    "CREATE INDEX library_search_document ON library_search (document_id)",
    "CREATE INDEX library_search_passage ON library_search USING gin (passage)",
]
INSERT = "INSERT INTO library_search VALUES (%s, %s::tsvector)"
KEY = "document_id"

_IDS = "SELECT DISTINCT document_id AS id FROM library_search WHERE"
_WEIGHTS = dict(zip(FIELDS, "ACBD", strict=True))
_PASSAGE_TERMS = 3000
_MOST_POSITIONS = 255
_OVERLAP = LONGEST_QUERY  # so that any phrase lies whole in one passage


def rows(document_id: int, fields: Sequence[str]) -> Iterator[tuple[int | str, ...]]:
    weighted = [
        (term, weight)
        for weight, terms in zip(_WEIGHTS.values(), fields, strict=True)
        for term in (*terms.split(), "_")  # the spacer keeps a phrase within one field
    ]
    start = 0
    while True:
        places: defaultdict[str, list[str]] = defaultdict(list)
        for length, (term, weight) in enumerate(weighted[start : start + _PASSAGE_TERMS], 1):
            places[term].append(f"{length}{weight}")
            if len(places[term]) == _MOST_POSITIONS:
                break
        yield document_id, " ".join([f"'{term}':{','.join(at)}" for term, at in places.items()])
        if start + length == len(weighted):
            return
        start += length - _OVERLAP


def matches(clauses: Sequence[Clause]) -> tuple[str, list[str]]:
    """A query for the `id` of each document that meets all clauses."""
    return " INTERSECT ".join(f"{_IDS} {_condition(clause)}" for clause in clauses), list(map(_expression, clauses))


def matches_nearby(clauses: Iterable[Clause]) -> tuple[str, list[str]]:
    """As `matches`, but it may miss words that lie pages apart. The rarest word then decides the cost."""
    return f"{_IDS} passage @@ %s::tsquery", [" & ".join(f"({_expression(clause)})" for clause in clauses)]


def scores(clause: Clause) -> tuple[str, list[str]]:
    """A query for the `id` of each document that meets the clause, and a `score` for how prominently."""
    sql = f"""SELECT document_id AS id, MAX(ts_rank(passage, %s::tsquery, 1)) AS score
        FROM library_search WHERE {_condition(clause)} GROUP BY document_id"""
    return sql, [_expression(clause)] * 2


def _condition(clause: Clause) -> str:
    # The planner takes each language's spelling for a word that some documents have. With all of them it expects
    # so many hits that it reads the whole table, unless a subquery hides the words from it.
    return "passage @@ (SELECT %s::tsquery)" if len(clause.phrases) > 2 else "passage @@ %s::tsquery"


def _expression(clause: Clause) -> str:
    # Terms hold no quotation marks or backslashes, and within them nothing else is syntax.
    weight = _WEIGHTS.get(clause.field, "ABCD")
    choices = [" <-> ".join(f"'{term}':{weight}" for term in phrase) for phrase in clause.phrases]
    if clause.beginning:
        choices.append(f"'{clause.beginning}':*{weight}")
    return " | ".join(choices)
