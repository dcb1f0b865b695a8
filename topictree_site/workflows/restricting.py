"""Who may read a collection or a folder. For admins; every change holds from the next request on."""

from collections import defaultdict
from collections.abc import Iterable

from django.contrib.auth.models import Group
from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop, ngettext

from topictree_site.library import log
from topictree_site.library.errors import Refused
from topictree_site.library.folder_groups import FolderGroups
from topictree_site.library.folders import add_path_rule
from topictree_site.library.inheritance import Inheritance, carried_by
from topictree_site.library.models import Collection, Document, Folder, PathRule, User
from topictree_site.library.models.readerships import Clauses
from topictree_site.library.readerships import OPEN, Readerships, clauses_of, describe
from topictree_site.trees.bulk import locked
from topictree_site.trees.origins import FormerContents, adopted_from, digests_down_to, narrow_by_source, source_paths
from topictree_site.workflows.filing import documents_changed
from topictree_site.workflows.people import group_named


class WouldWiden(Refused):
    """More people could read something afterwards. Confirm by calling again with `widen`."""


@transaction.atomic
def share_collection(user: User | None, collection: Collection, groups: Iterable[Group]) -> None:
    groups = set(groups)
    if groups != set(collection.reader_groups.all()):
        collection.reader_groups.set(groups)
        readers = describe(clauses_of(group.pk for group in groups))
        log.record(user, gettext_noop("Changed who reads a collection"), collection, readers)


def restrict_folder(
    user: User | None,
    folder: Folder,
    groups: Iterable[Group] | None,
    *,
    widen: bool = False,
    drop_carried: bool = False,
) -> None:
    """Narrows a folder to these groups: to admins if there are none, and not at all with None.

    The documents that an adoption took from it follow.
    """
    with locked(folder.collection_id):
        is_changed = _restrict(user, folder.pk, _ids(groups), widen, drop_carried)
        folder.refresh_from_db()
        if is_changed:
            inside = Document.objects.filter(folder__in=Folder.objects.within(folder))
            ids = {*inside.values_list("pk", flat=True), *adopted_from(folder).values_list("pk", flat=True)}
            documents_changed(folder.collection, sorted(ids))
            folder.refresh_from_db()  # one that an adoption made may have followed its documents


def apply_folder_groups(
    collection: Collection, table: FolderGroups, user: User | None = None, *, widen: bool = False
) -> None:
    """Call it before the import, so that no folder is ever open for a moment. Missing groups are made."""
    with locked(collection.pk):
        readerships, folders = Readerships(collection.pk), _folders_by_digest(collection)
        earlier = dict(collection.path_rules.values_list("digest", "group_ids"))
        # Only these reach what was moved, so that a repeated table leaves alone what an admin has opened since.
        new_rules: defaultdict[str, Clauses] = defaultdict(frozenset)
        changed = False
        for path, names in table.items():
            if not path:
                continue
            group_ids = _ids(None if names is None else map(group_named, names))
            add_path_rule(collection.pk, path, group_ids, readerships.id_of(clauses_of(group_ids)))
            digest = PathRule.digest_of(path)
            found = list(Folder.objects.filter(pk__in=folders[digest]))
            is_new = earlier.get(digest) != group_ids or any(folder.group_ids != group_ids for folder in found)
            if is_new and group_ids is not None:
                for source_path in {path, *(folder.source_path for folder in found)} - {""}:
                    new_rules[PathRule.digest_of(source_path)] |= clauses_of(group_ids)
            for folder in found:
                changed |= _restrict(user, folder.pk, group_ids, widen, drop_carried=False)
        if new_rules:
            changed |= narrow_by_source(collection.pk, new_rules)
        if "" in table:
            # Whoever the table leaves out loses access now; whoever it adds waits for `finish_folder_groups`.
            named, sharing = set(map(group_named, table[""] or ())), set(collection.reader_groups.all())
            if named - sharing and not widen and collection.documents.exists():
                message = _("The table shares the collection with more groups: %(groups)s.")
                raise WouldWiden(message % {"groups": ", ".join(sorted(map(str, named - sharing)))})
            share_collection(user, collection, named & sharing)
        if changed:
            documents_changed(collection)


def finish_folder_groups(collection: Collection, table: FolderGroups, user: User | None = None) -> None:
    """Call it after the import. The table's groups get the collection only if no folder's name was mistyped."""
    known = set(_folders_by_digest(collection)).union(*map(digests_down_to, source_paths(collection.pk)))
    if unknown := [path for path in table if path and PathRule.digest_of(path) not in known]:
        message = _(
            "The documents were imported, but the collection was not shared with anyone new, because the table "
            "of folders and groups names folders that are not there: %(paths)s. Correct it and import again."
        )
        raise Refused(message % {"paths": ", ".join(unknown)})
    if "" in table:
        share_collection(user, collection, map(group_named, table[""] or ()))


def _restrict(user: User | None, folder_id: int, group_ids: list[int] | None, widen: bool, drop_carried: bool) -> bool:
    folder = Folder.objects.select_related("readership", "parent__readership").get(pk=folder_id)
    if folder.parent is None:
        raise Refused(_("The top folder has the readers of its collection."))
    if group_ids == folder.group_ids and not drop_carried:
        return False
    clauses = folder.parent.readership.clauses | clauses_of(group_ids) | (OPEN if drop_carried else carried_by(folder))
    inheritance = Inheritance(folder, clauses, drop_carried=drop_carried)
    former_contents = FormerContents(folder, inheritance, clauses_of(group_ids))
    if (inheritance.widens or former_contents.wider_documents) and not widen:
        count = inheritance.wider_documents + former_contents.wider_documents
        message = ngettext(
            "This opens “%(folder)s” and %(count)d document in it to people who cannot read it now.",
            "This opens “%(folder)s” and %(count)d documents in it to people who cannot read them now.",
            count,
        )
        raise WouldWiden(message % {"folder": folder, "count": count})
    folder.group_ids = group_ids
    folder.save(update_fields=["group_ids"])
    log.record(user, gettext_noop("Changed who reads a folder"), folder, describe(clauses))
    return inheritance.apply() | former_contents.apply()


def _ids(groups: Iterable[Group] | None) -> list[int] | None:
    return None if groups is None else sorted({group.pk for group in groups})


def _folders_by_digest(collection: Collection) -> defaultdict[str, set[int]]:
    """A table may name a folder as the source has it, or as the site shows it."""
    found: defaultdict[str, set[int]] = defaultdict(set)
    paths: dict[int, str] = {}
    rows = collection.folders.exclude(parent=None).values_list("ancestry", "pk", "parent", "name", "source_path")
    for _ancestry, pk, parent, name, source_path in sorted(rows, key=lambda row: len(row[0])):
        paths[pk] = name if parent not in paths else f"{paths[parent]}/{name}"
        for path in {paths[pk], source_path} - {""}:
            found[PathRule.digest_of(path)].add(pk)
    return found
