"""The gate. Everything that can be hidden has a readership, and is read through `visible_to`."""

import json
from typing import Self, TypeAlias, TypeVar

from django.db import models
from django.db.models.expressions import RawSQL

from topictree_site.library.models.collections import Collection
from topictree_site.library.models.people import Viewer

Clause: TypeAlias = frozenset[int]
Clauses: TypeAlias = frozenset[Clause]
Model = TypeVar("Model", bound=models.Model)

# Written out because every page runs it several times, and the ORM takes longer to compile
# it than the database to answer.
_FOR_ADMINS = """
    SELECT r.id FROM library_readership r
    JOIN library_collection c ON c.id = r.collection_id WHERE NOT c.deleted"""
_FOR_MEMBERS = f"""{_FOR_ADMINS}
    AND c.id IN (
        SELECT s.collection_id FROM library_collection_reader_groups s
        JOIN library_user_groups m ON m.group_id = s.group_id WHERE m.user_id = %s)
    AND r.clause_count = (
        SELECT COUNT(DISTINCT u.clause) FROM library_readershiprule u
        JOIN library_user_groups m ON m.group_id = u.group_id
        WHERE u.readership_id = r.id AND m.user_id = %s)"""


def readable_sql(user: Viewer) -> tuple[str, list[int | None]]:
    """A subquery, with its parameters, for the ids of the readerships that `user` belongs to."""
    if not user.is_active:
        return f"{_FOR_ADMINS} AND 1 = 0", []
    if user.is_superuser:
        return _FOR_ADMINS, []
    return _FOR_MEMBERS, [user.pk, user.pk]


def readable(user: Viewer) -> RawSQL:
    """For `filter(readership__in=readable(user))`; it is asked anew by every query."""
    return RawSQL(*readable_sql(user))


class GatedQuerySet(models.QuerySet[Model]):
    """For any model with a `readership`."""

    def visible_to(self, user: Viewer) -> Self:
        return self.filter(readership__in=readable(user))


class ReadershipQuerySet(models.QuerySet["Readership"]):
    def visible_to(self, user: Viewer) -> Self:
        return self.filter(pk__in=readable(user))


class Readership(models.Model):
    """Those readers of a collection who are in at least one group of every clause.

    Each restricted folder on the way down adds a clause. Without clauses it is all the
    collection's readers; an empty clause leaves only admins. A readership never changes:
    documents move to another.
    """

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="readerships")
    key = models.TextField()  # the clauses as sorted JSON
    clause_count = models.PositiveSmallIntegerField()

    objects = ReadershipQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["collection", "key"], name="readership_key")]

    @property
    def clauses(self) -> Clauses:
        return frozenset(map(frozenset, json.loads(self.key)))

    @property
    def is_restricted(self) -> bool:
        return self.clause_count > 0


class ReadershipRule(models.Model):
    readership = models.ForeignKey(Readership, models.CASCADE, related_name="rules")
    clause = models.PositiveSmallIntegerField()
    # No foreign key: a deleted group admits nobody, and its clause goes on restricting.
    group_id = models.IntegerField()
