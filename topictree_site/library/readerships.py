"""Finding and comparing readerships."""

import json
from collections.abc import Iterable

from django.contrib.auth.models import Group
from django.db import transaction
from django.utils.translation import gettext as _

from topictree_site.library.models import Readership, ReadershipRule
from topictree_site.library.models.readerships import Clauses

OPEN: Clauses = frozenset()


class Readerships:
    """The readerships of one collection, read once and made as they are needed."""

    def __init__(self, collection_id: int) -> None:
        self.collection_id = collection_id
        stored = Readership.objects.filter(collection=collection_id)
        self._clauses = {readership.pk: readership.clauses for readership in stored}
        self._ids = {clauses: pk for pk, clauses in self._clauses.items()}

    def clauses(self, readership_id: int) -> Clauses:
        if readership_id not in self._clauses:
            self._clauses[readership_id] = Readership.objects.get(pk=readership_id).clauses
        return self._clauses[readership_id]

    def id_of(self, clauses: Clauses) -> int:
        if clauses not in self._ids:
            self._ids[clauses] = self._create(clauses)
        return self._ids[clauses]

    def is_within(self, inner_id: int, outer_id: int) -> bool:
        """Whether everybody in one readership is in the other."""
        return not is_wider(self.clauses(inner_id), self.clauses(outer_id))

    def narrowest(self, first_id: int, second_id: int) -> int:
        """Those who are in both. A document gets this when it moves, so that no move widens it."""
        return self.id_of(self.clauses(first_id) | self.clauses(second_id))

    @transaction.atomic
    def _create(self, clauses: Clauses) -> int:
        ordered = sorted(map(sorted, clauses))
        readership, is_new = Readership.objects.get_or_create(
            collection_id=self.collection_id,
            key=json.dumps(ordered),
            defaults={"clause_count": len(ordered)},
        )
        if is_new:
            ReadershipRule.objects.bulk_create(
                ReadershipRule(readership=readership, clause=number, group_id=group_id)
                for number, clause in enumerate(ordered)
                for group_id in clause
            )
        return readership.pk


def clauses_of(group_ids: Iterable[int] | None) -> Clauses:
    """What a folder's own groups add to its parent's readership."""
    return OPEN if group_ids is None else frozenset({frozenset(group_ids)})


def is_wider(new: Clauses, old: Clauses) -> bool:
    """Whether somebody could be in `new` without being in `old`."""
    return not all(any(clause <= kept for clause in new) for kept in old)


def describe(clauses: Clauses, group_names: dict[int, str] | None = None) -> str:
    """In words, such as "Finance or Board; and also Zurich"."""
    if not clauses:
        return _("Everyone who can read the collection")
    if group_names is None:
        group_names = dict(Group.objects.values_list("pk", "name"))
    named = sorted(sorted(group_names[pk] for pk in c if pk in group_names) for c in clauses)
    if not all(named):
        return _("Admins only")
    return _("; and also ").join(_(" or ").join(names) for names in named)
