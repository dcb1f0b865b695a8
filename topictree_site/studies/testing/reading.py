"""A frozen tree as one person sees it. Nothing in its rows says which tree it is."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from django.db.models import Case, Count, Exists, F, OuterRef, Q, When, Window
from django.db.models.functions import RowNumber
from django.utils.translation import gettext as _

from topictree_site.browse.levels import PAGE_ROWS
from topictree_site.browse.rows import Row, document_icon
from topictree_site.library.models import Folder, User
from topictree_site.library.models.readerships import readable
from topictree_site.studies.models import Attempt, FrozenDocument, FrozenTree
from topictree_site.studies.testing.freezing import MORE_TOPICS
from topictree_site.studies.wording import number

_NEWEST_FIRST = (F("document__modified").desc(nulls_last=True), "document_id")


class ShownFolder(NamedTuple):
    parent: int
    name: str
    terms: str
    size: int


class FrozenView:
    def __init__(self, tree: FrozenTree, user: User) -> None:
        self.tree, self.user = tree, user
        self.documents = FrozenDocument.objects.visible_to(user).filter(tree=tree)
        self._folders = tree.folders.visible_to(user)

    @property
    def is_being_labelled(self) -> bool:
        return self._folders.filter(stale=True).exists()

    def folders(self, **lookup: Iterable[int]) -> dict[int, ShownFolder]:
        """By number, in order. A folder has the name that its largest readable part gives it."""
        restricted = Folder.objects.filter(pk=OuterRef("source")).exclude(readership__in=readable(self.user))
        parts = self._folders.filter(**lookup).annotate(
            is_withheld=Case(When(Q(stale=True) | Q(name=""), then=True), default=Exists(restricted))
        )
        best_first: list[str] = ["number", "is_withheld", "-is_given", "-count", "readership"]
        shown: dict[int, ShownFolder] = {}
        fields = ("number", "parent", "name", "terms", "count", "is_withheld")
        for folder, parent, name, terms, size, is_withheld in parts.order_by(*best_first).values_list(*fields):
            if largest := shown.get(folder):
                shown[folder] = largest._replace(size=largest.size + size)
            elif is_withheld:
                shown[folder] = ShownFolder(parent, _("Unnamed"), "", size)
            else:
                shown[folder] = ShownFolder(parent, _(name) if name == MORE_TOPICS else name, ", ".join(terms), size)
        return shown

    def rows(self, attempt: Attempt) -> list[Row]:
        """The top level, with the one way open that leads to where the participant is."""
        trail = self.tree.trail(attempt.folder)
        levels: dict[int, list[Row]] = {folder: [] for folder in trail}
        for folder, (parent, name, terms, size) in self.folders(parent__in=trail).items():
            row = Row("folder", f"f{folder}", name, terms=terms, count=size, children=levels.get(folder, []))
            row.open = folder in levels
            levels[parent].append(row)
        limits = {folder: attempt.rows_shown.get(str(folder), PAGE_ROWS) for folder in trail}
        for folder, rows in self._entries(limits, (attempt.folder, attempt.entry)).items():
            levels[folder] += rows
        return levels[0]

    def _entries(self, limits: Mapping[int, int], opened: tuple[int, int | None]) -> dict[int, list[Row]]:
        """For each folder, the first so many of its documents and dossiers."""
        place = ("folder", "entry")
        listed = defaultdict(list)
        for folder, entry in (
            self.documents.filter(folder__in=list(limits)).values_list(*place).distinct().order_by(*place)
        ):
            listed[folder].append(entry)
        is_shown = Q(pk=None)
        for folder, entries in listed.items():
            is_shown |= Q(folder=folder, entry__lte=entries[: limits[folder]][-1])
        newest = self.documents.filter(is_shown, folder__in=list(listed)).annotate(
            age=Window(RowNumber(), partition_by=place, order_by=_NEWEST_FIRST),
            size=Window(Count("*"), partition_by=place),
        )
        fields = (*place, "size", "document", "document__title", "document__type", "document__dossier__name")
        levels: dict[int, list[Row]] = defaultdict(list)
        for folder, entry, size, pk, title, type_, name in newest.filter(age=1).order_by(*place).values_list(*fields):
            row = _document_row(pk, title, type_)
            if size > 1:
                row = Row("dossier", f"s{pk}", name or title, count=size, open=(folder, entry) == opened)
                row.children = self._members(folder, entry) if row.open else []
            levels[folder].append(row)
        for folder, entries in listed.items():
            if (rest := len(entries) - limits[folder]) > 0:
                more = _("Show more (%(count)s left)") % {"count": number(rest)}
                levels[folder].append(Row("more", f"m{folder}-{limits[folder]}", more))
        return levels

    def _members(self, folder: int, entry: int) -> list[Row]:
        members = self.documents.filter(folder=folder, entry=entry).order_by(*_NEWEST_FIRST)
        return [_document_row(*row) for row in members.values_list("document", "document__title", "document__type")]


def _document_row(pk: int, title: str, type_: str) -> Row:
    return Row("document", f"d{pk}", title, icon=document_icon(type_))
