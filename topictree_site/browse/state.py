"""Everything that the main page shows, as its URL holds it."""

import re
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self
from urllib.parse import urlencode

from django.http import Http404, QueryDict
from django.utils.translation import gettext_lazy as _

TREE_NAMES = {
    "manual": _("Manual folders"),
    "se": _("SE labels"),
    "dscore": _("DScore labels"),
    "topological": _("Topological"),
}
STANDARD_TREES = ("manual", "se", "dscore")
SEARCH_PARAMETERS = ("q", "author", "tag", "type", "since", "until")
DETAILS = "details"

# A row's key is one of these letters and an id. "s" is a dossier that a build has proposed.
KEY_LETTERS = {"document": "d", "folder": "f", "dossier": "c", "topic": "t"}
KINDS = {letter: kind for kind, letter in KEY_LETTERS.items()}
TOP = "top"
KEY = re.compile(r"top|[fcts][0-9]{1,18}")
_OPEN = re.compile(rf"({KEY.pattern})(?:~([0-9]{{1,9}}))?")
_MOST_OPEN = 100


class Selection(NamedTuple):
    kind: str
    id: int
    tree: str = "se"  # for a topic: whose label to show, and in which build to look

    @property
    def key(self) -> str:
        return f"{KEY_LETTERS[self.kind]}{self.id}"

    @property
    def parameters(self) -> dict[str, object]:
        return {self.kind: self.id} | ({"tree": self.tree} if self.kind == "topic" else {})


@dataclass(frozen=True)
class State:
    trees: tuple[str, ...] = STANDARD_TREES
    pane: str = ""  # the one that a phone shows: a tree, or DETAILS
    selection: Selection | None = None
    # By tree: the keys of the open rows, and the row at which each one's list starts. A tree that
    # is missing here opens the way to the selection.
    open: dict[str, dict[str, int]] = field(default_factory=dict)
    search: dict[str, str] = field(default_factory=dict)
    moving: Selection | None = None  # what an editor is choosing a folder for

    @classmethod
    def read(cls, parameters: QueryDict) -> Self:
        selection = read_selection(parameters)
        trees = tuple(dict.fromkeys(parameters.get("trees", "").split(",")))
        if len(trees) != len(STANDARD_TREES) or not set(trees) <= set(TREE_NAMES):
            trees = STANDARD_TREES
        if selection and selection.kind == "topic" and "trees" not in parameters:
            trees = trees if selection.tree in trees else (*trees[:-1], selection.tree)
        pane = parameters.get("pane", "")
        return cls(
            trees=trees,
            pane=pane if pane in (*trees, DETAILS) else "",
            selection=selection,
            moving=_moving(parameters.get("moving", "")),
            open={
                tree: _open_rows(parameters.getlist(f"open-{tree}")) for tree in trees if f"open-{tree}" in parameters
            },
            search={name: parameters.get(name, "") for name in SEARCH_PARAMETERS if parameters.get(name)},
        )

    def query_string(self) -> str:
        parameters: dict[str, object] = dict(self.search)
        if self.trees != STANDARD_TREES:
            parameters["trees"] = ",".join(self.trees)
        if self.selection:
            parameters |= self.selection.parameters
        if self.moving:
            parameters["moving"] = self.moving.key
        if self.pane:
            parameters["pane"] = self.pane
        for tree, starts in self.open.items():
            rows = [f"{key}~{at}" if at else key for key, at in starts.items() if at or key != TOP]
            parameters[f"open-{tree}"] = ".".join(rows)
        return urlencode(parameters, safe=",")

    def showing(self, tree: str, instead_of: str) -> Self:
        """With `tree` in that pane. If another pane has it, the two change places."""
        exchange = {instead_of: tree, tree: instead_of}
        return replace(self, trees=tuple(exchange.get(t, t) for t in self.trees), pane=tree)


def read_selection(parameters: QueryDict) -> Selection | None:
    for kind in KEY_LETTERS:
        if kind in parameters:
            tree = parameters.get("tree", "se")
            return Selection(kind, id_in(parameters, kind), tree if tree in TREE_NAMES else "se")
    return None


def _moving(key: str) -> Selection | None:
    return Selection(KINDS[key[0]], int(key[1:])) if re.fullmatch("[dfc][0-9]{1,18}", key) else None


def id_in(parameters: QueryDict, name: str) -> int:
    value = parameters.get(name, "")
    if not re.fullmatch("[0-9]{1,18}", value):
        raise Http404
    return int(value)


def _open_rows(lists: list[str]) -> dict[str, int]:
    """Reads "f3.f8~100". A later "-f3" closes that row again, which keeps links quick to write."""
    starts: dict[str, int] = {}
    for entry in ".".join(lists).split("."):
        if match := _OPEN.fullmatch(entry):
            starts[match[1]] = int(match[2] or 0)
        else:
            starts.pop(entry.removeprefix("-"), None)
    return dict(list(starts.items())[-_MOST_OPEN:])
