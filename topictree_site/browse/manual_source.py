"""The manual tree, for the panes."""

from collections import Counter, defaultdict
from collections.abc import Collection as Keys
from collections.abc import Mapping
from functools import cached_property

from django.db.models import Count, Q, Value
from django.db.models.functions import Lower
from django.db.models.lookups import Exact, LessThanOrEqual

from topictree_site.browse.levels import NOWHERE, Entry, Source, Way, document_entry, ids_of
from topictree_site.browse.state import TOP, Selection
from topictree_site.library.models import (
    Collection,
    Document,
    DocumentQuerySet,
    Dossier,
    Folder,
    FolderCount,
    Viewer,
)
from topictree_site.library.models.folders import ids_in


class ManualSource(Source):
    """Branches are folders and the dossiers that lie in them; leaves are the other documents."""

    def __init__(self, collection: Collection, user: Viewer, hits: DocumentQuerySet | None = None) -> None:
        self.collection, self.user, self.hits = collection, user, hits
        self.documents = Document.objects.visible_to(user) if hits is None else hits
        self.folders = Folder.objects.visible_to(user)
        self._totals: Counter[int] = Counter()
        self._direct: Counter[int] = Counter()
        self._dossiers: dict[int, list[int]] = {}  # by folder
        self._loose: dict[str, int] = {}  # the number of leaves, by level

    @property
    def count(self) -> int:
        if self._root not in self._totals:
            self._count([self._root])
        return self._totals[self._root]

    @cached_property
    def _root(self) -> int:
        return self.collection.root.pk

    def way_to(self, selection: Selection) -> Way:
        if selection.kind == "document":
            return self._way_to_document(selection)
        folders = {"folder": Q(pk=selection.id), "dossier": Q(dossiers=selection.id)}
        if selection.kind in folders:
            found = self.folders.filter(folders[selection.kind])
            for pk, ancestry in found.values_list("pk", "ancestry"):
                below = [selection.key] if selection.kind == "dossier" else []
                return Way([*_keys_down_to(pk, ancestry), *below])
        return NOWHERE

    def branches(self, keys: Keys[str]) -> dict[str, list[Entry]]:
        wanted = [pk for pk in ids_of("f", keys) if pk != self._root] + ([self._root] if TOP in keys else [])
        near = self.folders.filter(Q(pk__in=wanted) | Q(parent__in=wanted)).by_name()
        rows = list(near.values_list("pk", "parent", "collection", "name", "readership", "is_former"))
        readerships = {row[0]: row[4] for row in rows if row[2] == self.collection.pk}
        opened = [pk for pk in wanted if pk in readerships]
        self._count(opened)
        branches: dict[int, list[Entry]] = {pk: [] for pk in opened}
        for pk, parent, _, name, readership, is_former in rows:
            is_listed_empty = self.hits is None and (self.user.is_superuser or not is_former)
            if parent in branches and (is_listed_empty or self._totals[pk]):
                narrower = readership != readerships[parent]
                entry = Entry("folder", f"f{pk}", name, self._totals[pk], restricted=narrower)
                branches[parent].append(entry)
        self._loose = {self._key(pk): self._direct[pk] for pk in opened}
        self._dossiers = defaultdict(list)
        for pk, folder, name, size in self._case_files(opened, ids_of("c", keys)):
            if f"c{pk}" in keys:
                self._loose[f"c{pk}"] = size
            if folder in branches:
                branches[folder].append(Entry("dossier", f"c{pk}", name, size))
                self._dossiers[folder].append(pk)
                self._loose[self._key(folder)] -= size
        return {key: [] for key in self._loose} | {self._key(pk): branches[pk] for pk in opened}

    def leaves(self, windows: Mapping[str, slice]) -> dict[str, tuple[list[Entry], int]]:
        wanted = Q(pk__in=[])
        for key, window in windows.items():
            if window.start == 0 and window.stop >= self._loose[key] > 0:
                wanted |= self._directly_in(key)
            elif window.start < min(window.stop, self._loose[key]):
                listed = self.documents.filter(self._directly_in(key)).by_title()
                wanted |= Q(pk__in=listed.values("pk")[window])
        filed = {pk for dossiers in self._dossiers.values() for pk in dossiers}
        leaves: dict[str, list[Entry]] = {key: [] for key in windows}
        rows = self.documents.filter(wanted).by_title()
        for folder, dossier, pk, title, type_ in rows.values_list("folder", "dossier", "pk", "title", "type"):
            key = f"c{dossier}" if dossier in filed or f"c{dossier}" in leaves else self._key(folder)
            if key in leaves:
                leaves[key].append(document_entry(pk, title, type_))
        return {key: (entries, self._loose[key]) for key, entries in leaves.items()}

    def _key(self, folder: int) -> str:
        return TOP if folder == self._root else f"f{folder}"

    def _directly_in(self, key: str) -> Q:
        if key[0] == "c":
            return Q(dossier=int(key[1:]))
        folder = self._root if key == TOP else int(key[1:])
        dossiers = self._dossiers[folder]
        return Q(folder=folder) & ~Q(dossier__in=dossiers) if dossiers else Q(folder=folder)

    def _case_files(self, folders: list[int], ids: list[int]) -> list[tuple[int, int, str, int]]:
        """The id, folder, name and size of the dossiers in these folders or with these ids."""
        near = Dossier.objects.filter(Q(folder__in=folders) | Q(pk__in=ids, folder__isnull=False))
        rows = list(near.order_by(Lower("name"), "pk").values_list("pk", "folder", "name"))
        if not rows:
            return []
        visible = near.visible_to(self.user).filter(collection=self.collection)
        shown = set(visible.values_list("pk", flat=True))
        members = self.documents.filter(dossier__in=near).order_by()
        sizes = dict(members.values_list("dossier").annotate(Count("pk")))
        return [
            (pk, folder, name, sizes.get(pk, 0))
            for pk, folder, name in rows
            if pk in shown and (self.hits is None or pk in sizes)
        ]

    def _count(self, folders: list[int]) -> None:
        """Finds how many documents these folders and their children hold."""
        if self.hits is not None:
            self._direct, self._totals = self._hit_counts
            return
        near = Folder.objects.filter(Q(pk__in=folders) | Q(parent__in=folders))
        counts = FolderCount.objects.visible_to(self.user).filter(folder__in=near)
        self._direct, self._totals = Counter(), Counter()
        for folder, direct, total in counts.values_list("folder", "direct", "total"):
            self._direct[folder] += direct
            self._totals[folder] += total

    @cached_property
    def _hit_counts(self) -> tuple[Counter[int], Counter[int]]:
        direct: Counter[int] = Counter()
        totals: Counter[int] = Counter()
        places = self.documents.order_by().values_list("folder", "folder__ancestry")
        for folder, ancestry, count in places.annotate(Count("pk")):
            direct[folder] = count
            totals.update(dict.fromkeys([*ids_in(ancestry), folder], count))
        return direct, totals

    def _way_to_document(self, selection: Selection) -> Way:
        found = self.documents.filter(pk=selection.id)
        fields = ("folder", "folder__ancestry", "dossier", "dossier__folder", "title")
        for folder, ancestry, dossier, dossier_folder, title in found.values_list(*fields):
            keys = _keys_down_to(folder, ancestry)
            self._root = [*ids_in(ancestry), folder][0]
            if dossier_folder:
                keys.append(f"c{dossier}")
                siblings = Q(dossier=dossier)
            else:
                siblings = Q(folder=folder, dossier__folder=None)
            theirs, own = Lower("title"), Lower(Value(title))
            # One range less its ties is counted in the index alone; an OR takes four times as long.
            later_ties = Document.objects.filter(Exact(theirs, own), folder=folder, pk__gte=selection.id)
            index = self.documents.filter(siblings, LessThanOrEqual(theirs, own)).exclude(pk__in=later_ties).count()
            return Way([*keys, selection.key], (keys[-1], index))
        return NOWHERE


def _keys_down_to(folder: int, ancestry: str) -> list[str]:
    return [TOP, *(f"f{pk}" for pk in [*ids_in(ancestry), folder][1:])]
