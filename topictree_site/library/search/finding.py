"""Running a query among the documents that someone may read."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime, time
from functools import cached_property
from typing import Any

from django.db import connection
from django.db.models import Count, F
from django.db.models.expressions import RawSQL
from django.utils import timezone

from topictree_site.library.models import Collection, Document, DocumentQuerySet, Viewer
from topictree_site.library.search.index import backend
from topictree_site.library.search.query import Query
from topictree_site.library.search.terms import LANGUAGES, Clause, index_language

# Scoring costs more than finding, and a word that so many documents have tells them apart no more.
MOST_RANKED = 5000


class Hits:
    """The documents that match, best first. It can be counted and sliced, as a Paginator does.

    If nothing has the last word, that is taken as unfinished, and `unfinished` says so.
    """

    def __init__(self, collection: Collection, user: Viewer, query: Query) -> None:
        self.query = query
        self.unfinished = False
        self._allowed = _filtered(Document.objects.visible_to(user).filter(collection=collection), query)
        self._is_indexed = bool(query.text or query.author or query.tag)
        self._is_empty = self._is_indexed and not self._exists()
        if self._is_empty and query.text:
            self.unfinished = True
            self._is_empty = not self._exists()

    def count(self) -> int:
        return sum(count for _, _, count in self._tally)

    def types(self) -> Counter[str]:
        types: Counter[str] = Counter()
        for _, type_, count in self._tally:
            types[type_] += count
        return types

    def documents(self) -> DocumentQuerySet:
        """All hits, in no order."""
        if self._is_empty:
            return self._allowed.none()
        if not self._is_indexed:
            return self._allowed
        source, parameters = matching(self._allowed, self._clauses(LANGUAGES))
        return Document.objects.filter(pk__in=RawSQL(f"SELECT d.id {source}", parameters))

    def ids(self, start: int, stop: int) -> list[int]:
        """Those with every word in their title come first. Without words, the newest do."""
        if not self.text_clauses:
            newest = self.documents().order_by(F("modified").desc(nulls_last=True), "pk")
            return list(newest.values_list("pk", flat=True)[start:stop])
        clauses = self._clauses(list(self._languages))
        ids = self._ranked([*(replace(clause, field="title") for clause in self.text_clauses), *clauses], stop)
        if len(ids) < min(stop, self.count()):
            ids = list(dict.fromkeys([*ids, *self._ranked(clauses, stop)]))
        return ids[start:stop]

    def __getitem__(self, window: slice) -> list[Document]:
        return in_order(self.ids(window.start or 0, window.stop))

    @cached_property
    def text_clauses(self) -> list[Clause]:
        """What the text asked for, in the languages that have hits."""
        return self.query.text_clauses(list(self._languages), unfinished=self.unfinished)

    def _clauses(self, languages: Sequence[str]) -> list[Clause]:
        return [*self.query.text_clauses(languages, unfinished=self.unfinished), *self.query.name_clauses(languages)]

    def _exists(self) -> bool:
        clauses = self._clauses(LANGUAGES)
        has_only_signs = self.query.text and all(clause.field for clause in clauses)
        if has_only_signs or not all(clause.phrases for clause in clauses):
            return False
        source, parameters = matching(self._allowed, clauses)
        return bool(fetch(f"SELECT 1 {source} LIMIT 1", parameters))

    @cached_property
    def _tally(self) -> list[tuple[str, str, int]]:
        """The number of hits by language and type."""
        if self._is_empty or not self._is_indexed:
            return list(self.documents().order_by().values_list("language", "type").annotate(Count("pk")))
        source, parameters = matching(self._allowed, self._clauses(LANGUAGES))
        return fetch(f"SELECT d.language, d.type, COUNT(*) {source} GROUP BY 1, 2", parameters)

    @cached_property
    def _languages(self) -> Counter[str]:
        languages: Counter[str] = Counter()
        for language, _, count in self._tally:
            languages[index_language(language)] += count
        return languages

    def _ranked(self, clauses: Sequence[Clause], at_least: int) -> list[int]:
        """The MOST_RANKED that were added last, by score, and then as many others as are needed."""
        source, parameters = matching(self._allowed, clauses, scored=True)
        sql = f"SELECT d.id, d.language, m.score {source} ORDER BY m.id DESC LIMIT %s"
        rows = fetch(sql, [*parameters, max(at_least, MOST_RANKED)])
        # BM25 favours rare terms, and so would put every hit in a rare language first.
        most = max(self._languages.values())
        rarity = {language: 1 + math.log(most / count) for language, count in self._languages.items()}
        best = sorted(rows[:MOST_RANKED], key=lambda row: -row[2] / rarity.get(index_language(row[1]), 1))
        return [pk for pk, _, _ in best + rows[MOST_RANKED:]]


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
