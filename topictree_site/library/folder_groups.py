"""The table of folders and groups that can be given with an import."""

import re
from collections.abc import Iterable, Sequence
from typing import TypeAlias

from django.contrib.auth.models import Group
from django.utils.translation import gettext as _

from topictree_site.library.errors import Refused
from topictree_site.library.names import clean_name, tidy

# By path, "" for the whole collection: group names, none for admins only, or None for no restriction.
FolderGroups: TypeAlias = dict[str, list[str] | None]

GROUP_SEPARATORS = re.compile(r"[,;|\n]")
_FOLDER_HEADINGS = {"folder", "folders", "path"}
_GROUP_HEADINGS = {"group", "groups"}
_EVERYONE, _ADMINS_ONLY = "*", "-"


def read_folder_groups(rows: Iterable[Sequence[object]]) -> FolderGroups:
    cells = ((number, ["" if cell is None else str(cell) for cell in row]) for number, row in enumerate(rows, 1))
    for _number, row in cells:
        headings = [tidy(cell).casefold() for cell in row]
        folder_columns = [index for index, heading in enumerate(headings) if heading in _FOLDER_HEADINGS]
        group_columns = [index for index, heading in enumerate(headings) if heading in _GROUP_HEADINGS]
        if folder_columns and group_columns:
            break
    else:
        raise Refused(_("The table of folders and groups needs the columns “folder” and “groups”."))
    # Groups typed with the table's own separator spill over the end of the header.
    last_heading = max(index for index, heading in enumerate(headings) if heading)
    spills = last_heading in group_columns

    named: dict[str, set[str]] = {}
    for number, row in cells:
        if not any(map(tidy, row)):
            continue
        row += [""] * (len(headings) - len(row))
        groups = [row[index] for index in group_columns] + (row[last_heading + 1 :] if spills else [])
        names = set(map(tidy, GROUP_SEPARATORS.split(";".join(groups)))) - {""}
        if not tidy(row[folder_columns[0]]):
            raise Refused(_("Row %(row)d names no folder. Write / for the whole collection.") % {"row": number})
        if not names:
            message = _("Row %(row)d names no group. Write * for no restriction, or - for admins only.")
            raise Refused(message % {"row": number})
        parts = map(tidy, re.split(r"[/\\]", row[folder_columns[0]]))
        named.setdefault("/".join(part for part in parts if part not in ("", ".")), set()).update(names)
    if not named:
        raise Refused(_("The table of folders and groups has no rows."))
    return {path: _groups(path, names) for path, names in named.items()}


def _groups(path: str, names: set[str]) -> list[str] | None:
    if names == {_EVERYONE} and path:
        return None
    if names == {_ADMINS_ONLY}:
        return []
    if names & {_EVERYONE, _ADMINS_ONLY}:
        message = _("For “%(path)s”, name its groups. * and - must stand alone, and * cannot stand for a collection.")
        raise Refused(message % {"path": path or "/"})
    return sorted(clean_name(name, Group) for name in names)
