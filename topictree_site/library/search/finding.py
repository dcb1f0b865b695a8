"""Running a query among the documents that someone may read."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime, time
from typing import Any

from django.db import connection
from django.db.models import Count, F
from django.db.models.expressions import RawSQL
from django.utils import timezone
from django.utils.functional import cached_property

from topictree_site.library.models import Collection, Document, DocumentQuerySet, Viewer
from topictree_site.library.search.index import backend
from topictree_site.library.search.query import Query
from topictree_site.library.search.terms import LANGUAGES, Clause, index_language


class Hits:
    """The documents that match, best first. It can be counted and sliced, as a Paginator does.

    If nothing has the last word, that is taken as unfinished, and `unfinished` says so.
    """

    def __init__(self, collection: Collection, user: Viewer, query: Query) -> None:
        self.query = query
        self.unfinished = False
        self._allowed = _filtered(Document.objects.visible_to(user).filter(collection=collection), query)
        self._indexed = bool(query.text or query.author or query.tag)
        self._tally = self._count()
        if not self._tally and query.text_clauses(unfinished=True) != query.text_clauses():
            self.unfinished = True
            self._tally = self._count()

    def count(self) -> int:
        return sum(count for _, _, count in self._tally)

    def types(self) -> Counter[str]:
        types: Counter[str] = Counter()
        for _, type_, count in self._tally:
            types[type_] += count
        return types

    def documents(self) -> DocumentQuerySet:
        """All hits, in no order."""
        if not self._tally:
            return Document.objects.none()
        if not self._indexed:
            return self._allowed
        source, parameters = matching(self._allowed, self._clauses(self._languages))
        return Document.objects.filter(pk__in=RawSQL(f"SELECT d.id {source}", parameters))

    def ids(self, start: int, stop: int) -> list[int]:
        if not (self._tally and self.text_clauses):
            newest = self.documents().order_by(F("modified").desc(nulls_last=True), "pk")
            return list(newest.values_list("pk", flat=True)[start:stop])
        source, parameters = matching(self._allowed, self._clauses(self._languages), scored=True)
        in_title, title_parameters = backend().matches(replace(clause, field="title") for clause in self.text_clauses)
        weight, weights = self._language_weight()
        sql = f"""SELECT d.id {source}
            ORDER BY d.id IN ({in_title}) DESC, m.score * {weight} DESC, d.id LIMIT %s OFFSET %s"""
        rows = fetch(sql, [*parameters, *title_parameters, *weights, stop - start, start])
        return [pk for (pk,) in rows]

    def __getitem__(self, window: slice) -> list[Document]:
        return in_order(self.ids(window.start or 0, window.stop))

    @cached_property
    def text_clauses(self) -> list[Clause]:
        """What the text asked for, in the languages that have hits."""
        return self.query.text_clauses(self._languages, unfinished=self.unfinished)

    @cached_property
    def _languages(self) -> list[str]:
        return sorted({index_language(language) for language, _, _ in self._tally})

    def _clauses(self, languages: Sequence[str]) -> list[Clause]:
        text = self.query.text_clauses(languages, unfinished=self.unfinished)
        return [*text, *self.query.name_clauses(languages)]

    def _count(self) -> list[tuple[str, str, int]]:
        """Hits by language and type."""
        if not self._indexed:
            kinds = self._allowed.order_by().values_list("language", "type")
            return list(kinds.annotate(Count("pk")))
        clauses = self._clauses(LANGUAGES)
        wordless = self.query.text and not any(not clause.field for clause in clauses)
        if wordless or not all(clause.phrases for clause in clauses):
            return []
        source, parameters = matching(self._allowed, clauses)
        return fetch(f"SELECT d.language, d.type, COUNT(*) {source} GROUP BY 1, 2", parameters)

    def _language_weight(self) -> tuple[str, list[Any]]:
        """BM25 favours rare terms, and so would put every hit in a rare language first."""
        counts: Counter[str] = Counter()
        for language, _, count in self._tally:
            counts[index_language(language)] += count
        most = max(counts.values())
        weights = [
            value
            for language in {language for language, _, _ in self._tally}
            for value in (language, 1 / (1 + math.log(most / counts[index_language(language)])))
        ]
        return f"CASE d.language {'WHEN %s THEN %s ' * (len(weights) // 2)}END", weights


def matching(documents: DocumentQuerySet, clauses: Sequence[Clause], *, scored: bool = False) -> tuple[str, list[Any]]:
    """FROM and WHERE of a query for those `documents` (d) that meet the clauses (m)."""
    found, found_parameters = backend().matches(clauses, scored=scored)
    allowed, parameters = documents.values("id", "language", "type").query.sql_with_params()
    # CROSS JOIN has SQLite start from the index, instead of trying it on every document.
    sql = f"FROM ({found}) m CROSS JOIN ({allowed}) d WHERE d.id = m.id"
    return sql, [*found_parameters, *parameters]


def fetch(sql: str, parameters: Sequence[Any]) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        return list(cursor.fetchall())


def in_order(ids: Sequence[int]) -> list[Document]:
    found = Document.objects.select_related("folder").in_bulk(ids)
    return [found[pk] for pk in ids if pk in found]


def _filtered(documents: DocumentQuerySet, query: Query) -> DocumentQuerySet:
    def moment(day: date, at: time) -> datetime:
        return timezone.make_aware(datetime.combine(day, at))

    if query.type:
        documents = documents.filter(type=query.type)
    if query.since:
        documents = documents.filter(modified__gte=moment(query.since, time.min))
    if query.until:
        documents = documents.filter(modified__lte=moment(query.until, time.max))
    return documents
