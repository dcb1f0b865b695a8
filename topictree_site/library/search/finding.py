"""Running a query among the documents that someone may read."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime, time
from functools import cached_property
from typing import Any

from django.db import connection
from django.db.models import F
from django.db.models.expressions import RawSQL
from django.utils import timezone

from topictree_site.library.batches import batches
from topictree_site.library.models import Collection, Document, DocumentQuerySet, Viewer
from topictree_site.library.search.index import backend
from topictree_site.library.search.query import Query
from topictree_site.library.search.terms import LANGUAGES, Clause, index_language

# Beyond these, the hits that were added last stand for all: a word so common tells documents apart no more.
MOST_COUNTED = 10_000
MOST_RANKED = 5000
_COUNTS_A_QUERY = 200
# Beyond these, a change of time zone can leave the calendar.
_FIRST_DAY, _LAST_DAY = date(1, 1, 2), date(9999, 12, 30)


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
        return min(len(self._counted), MOST_COUNTED)

    @property
    def is_capped(self) -> bool:
        """Whether there are more than `count` and `types` say."""
        return len(self._counted) > MOST_COUNTED

    def types(self) -> Counter[str]:
        return Counter(type_ for _, _, type_ in self._counted[:MOST_COUNTED])

    def documents(self) -> DocumentQuerySet:
        """All hits, in no order."""
        if self._is_empty:
            return self._allowed.none()
        if not self._is_indexed:
            return self._allowed
        return self._allowed.filter(pk__in=RawSQL(*backend().matches(self._clauses(LANGUAGES))))

    def ids(self, start: int, stop: int) -> list[int]:
        """Those with every word in their title come first. Without words, the newest do."""
        if not self.text_clauses:
            newest = self.documents().order_by(F("modified").desc(nulls_last=True), "pk")
            return list(newest.values_list("pk", flat=True)[start:stop])
        in_title = [replace(clause, field="title") for clause in self.text_clauses]
        titled = self._added_last([*in_title, *self.query.name_clauses(self._languages)], max(stop, MOST_RANKED))
        ids = self._ranked([pk for pk, _, _ in titled])
        if len(ids) < stop:
            taken = set(ids)
            ids += self._ranked([pk for pk, _, _ in self._counted if pk not in taken])
        return ids[start:stop]

    def __getitem__(self, window: slice) -> list[Document]:
        return in_order(self.ids(window.start or 0, window.stop))

    @cached_property
    def text_clauses(self) -> list[Clause]:
        """What the text asked for, in the languages that have hits."""
        return self.query.text_clauses(self._languages, unfinished=self.unfinished)

    def _clauses(self, languages: Sequence[str]) -> list[Clause]:
        return [*self.query.text_clauses(languages, unfinished=self.unfinished), *self.query.name_clauses(languages)]

    def _exists(self) -> bool:
        clauses = self._clauses(LANGUAGES)
        has_only_signs = self.query.text and all(clause.field for clause in clauses)
        if has_only_signs or not all(clause.phrases for clause in clauses):
            return False
        return any(count_matches(self._allowed, [clauses], 1))

    @cached_property
    def _counted(self) -> list[tuple[int, str, str]]:
        if self._is_empty or not self._is_indexed:
            return list(self.documents().order_by("-pk").values_list("pk", "language", "type")[: MOST_COUNTED + 1])
        return self._added_last(self._clauses(LANGUAGES), MOST_COUNTED + 1)

    @cached_property
    def _languages(self) -> Sequence[str]:
        if self.is_capped:
            return LANGUAGES
        return sorted(set(map(index_language, {language for _, language, _ in self._counted})))

    def _added_last(self, clauses: Sequence[Clause], limit: int) -> list[tuple[int, str, str]]:
        """The id, language and type of so many hits."""
        source, parameters = among(self._allowed, *backend().matches(clauses))
        return fetch(f"SELECT d.id, d.language, d.type {source} ORDER BY m.id DESC LIMIT %s", [*parameters, limit])

    def _ranked(self, ids: list[int]) -> list[int]:
        """The first MOST_RANKED by score, then the others. Every hit has every word, so each counts the same."""
        totals = dict.fromkeys(ids[:MOST_RANKED], 0.0)
        if len(totals) < 2:
            return ids
        # The plus has SQLite read the index once, instead of once for each id.
        wanted = f"m.id BETWEEN {min(totals)} AND {max(totals)} AND +m.id IN ({','.join(map(str, totals))})"
        for clause in self.text_clauses:
            scores, parameters = backend().scores(clause)
            for pk, score in fetch(f"SELECT m.id, m.score FROM ({scores}) m WHERE {wanted}", parameters):
                totals[pk] -= round(score, 6)
        return sorted(totals, key=totals.__getitem__) + ids[MOST_RANKED:]


def among(documents: DocumentQuerySet, found: str, found_parameters: Sequence[Any]) -> tuple[str, list[Any]]:
    """FROM and WHERE of a query for those `documents` (d) whose `id` a query of the index (m) gives."""
    allowed, parameters = documents.values("id", "language", "type").query.sql_with_params()
    # CROSS JOIN has SQLite start from the index, instead of trying it on every document.
    return f"FROM ({found}) m CROSS JOIN ({allowed}) d WHERE d.id = m.id", [*found_parameters, *parameters]


def count_matches(documents: DocumentQuerySet | None, questions: Sequence[Sequence[Clause]], most: int) -> list[int]:
    """For each list of clauses, how many of the documents (or of the whole index) meet it, up to `most`."""
    source, allowed = ("FROM ({}) m", []) if documents is None else among(documents, "{}", [])
    counts: list[int] = []
    for batch in batches(map(backend().matches, questions), _COUNTS_A_QUERY):
        columns = [f"(SELECT COUNT(*) FROM (SELECT 1 {source.format(sql)} LIMIT {most}) c)" for sql, _ in batch]
        parameters = [value for _, values in batch for value in (*values, *allowed)]
        counts += fetch(f"SELECT {', '.join(columns)}", parameters)[0]
    return counts


def fetch(sql: str, parameters: Sequence[Any]) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        return list(cursor.fetchall())


def in_order(ids: Sequence[int]) -> list[Document]:
    found = Document.objects.select_related("folder").in_bulk(ids)
    return [found[pk] for pk in ids if pk in found]


def _filtered(documents: DocumentQuerySet, query: Query) -> DocumentQuerySet:
    def moment(day: date, at: time) -> datetime:
        return timezone.make_aware(datetime.combine(min(max(day, _FIRST_DAY), _LAST_DAY), at))

    if query.type:
        documents = documents.filter(type=query.type)
    if query.since:
        documents = documents.filter(modified__gte=moment(query.since, time.min))
    if query.until:
        documents = documents.filter(modified__lte=moment(query.until, time.max))
    return documents
