"""The main page: three trees side by side, and the details of what is selected."""

from dataclasses import dataclass, field, replace
from typing import Any

from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from topictree_site.browse.details import describe
from topictree_site.browse.forest import Forest, open_collection
from topictree_site.browse.home import LAST_COLLECTION
from topictree_site.browse.levels import NOWHERE, Level, Source, Way
from topictree_site.browse.pane_rows import PaneRows
from topictree_site.browse.rows import render_rows, render_tree
from topictree_site.browse.search_form import SearchForm
from topictree_site.browse.state import DETAILS, KEY, SEARCH_PARAMETERS, TOP, TREE_NAMES, State, id_in
from topictree_site.library.guards import Request
from topictree_site.library.search.finding import Hits
from topictree_site.throttling.limits import NARROWED_STEPS, SEARCHES
from topictree_site.throttling.pages import throttled

_ONE_YEAR = 365 * 24 * 3600
_TAB_NAMES = {
    "manual": _("Folders"),
    "se": _("SE"),
    "dscore": _("DScore"),
    "topological": _("Topological"),
    DETAILS: _("Details"),
}
TREE_DESCRIPTIONS = {
    "manual": _("As people filed the documents"),
    "se": _("Topics, named by what their documents share"),
    "dscore": _("The same topics, named by what sets them apart"),
    "topological": _("Topics in a row, related ones next to each other"),
}


@dataclass
class Pane:
    tree: str
    source: Source | None  # None if the tree has not been built
    levels: dict[str, Level] = field(default_factory=dict)
    selected: str = ""
    html: str = ""

    @property
    def name(self) -> StrOrPromise:
        return TREE_NAMES[self.tree]

    def render(self, collection_id: int, state: State) -> None:
        if TOP in self.levels and self.levels[TOP].total:
            rows = PaneRows(collection_id, self.tree, state, self.levels, self.selected)
            self.html = render_tree(rows.of(), str(self.name))


@throttled(SEARCHES, given=SEARCH_PARAMETERS)
def browse(request: Request, collection_id: int) -> HttpResponse:
    state, forest = _read(request, collection_id)
    context = describe(forest, state)
    panes = _panes(forest, state, state.trees, whole_page=True)
    state = replace(
        state,
        pane=state.pane or _first_pane(forest, state),
        open={p.tree: {key: level.start for key, level in p.levels.items()} for p in panes},
    )
    for pane in panes:
        pane.render(collection_id, state)
    context |= {
        "state": state,
        "panes": [(pane, _choices(forest, state, pane.tree)) for pane in panes],
        "tabs": [(tab, _TAB_NAMES[tab], replace(state, pane=tab).query_string()) for tab in (*state.trees, DETAILS)],
        "search_string": State(search=state.search).query_string(),
    }
    response = render(request, "browse/panes.html", context)
    response.set_cookie(LAST_COLLECTION, str(collection_id), _ONE_YEAR, samesite="Lax", httponly=True)
    return response


@throttled(NARROWED_STEPS, given=SEARCH_PARAMETERS)
def selection(request: Request, collection_id: int) -> HttpResponse:
    """The details, and the way to the selection in each tree but the one that it was made in."""
    state, forest = _read(request, collection_id)
    context = describe(forest, state)
    trees = tuple(tree for tree in state.trees if tree != request.GET.get("from"))
    panes = _panes(forest, state, trees, whole_page=False)
    for pane in panes:
        pane.render(collection_id, state)
    return render(request, "browse/selection.html", context | {"panes": panes})


@throttled(NARROWED_STEPS, given=SEARCH_PARAMETERS)
def level(request: Request, collection_id: int, tree: str) -> HttpResponse:
    """One page of the rows in a folder, topic or dossier."""
    state, forest = _read(request, collection_id)
    key, side = request.GET.get("key", TOP), request.GET.get("side")
    source = forest.source(tree) if tree in TREE_NAMES and KEY.fullmatch(key) else None
    start = id_in(request.GET, "start") if side else 0
    levels = source.levels({key: start}) if source else {}
    if key not in levels:
        raise Http404
    rows = PaneRows(collection_id, tree, state, levels)
    return HttpResponse(render_rows(rows.of(key, earlier=side != "later", later=side != "earlier")))


def _read(request: Request, collection_id: int) -> tuple[State, Forest]:
    collection = open_collection(request.user, collection_id)
    state = State.read(request.GET)
    if state.search and (query := SearchForm(state.search).query()):
        hits = Hits(collection, request.user, query).documents()
        return state, Forest(collection, request.user, hits)
    return replace(state, search={}), Forest(collection, request.user)


def _panes(forest: Forest, state: State, trees: tuple[str, ...], *, whole_page: bool) -> list[Pane]:
    # The SE and the DScore pane have one source, and often the same rows open.
    ways: dict[Source, Way] = {}
    read: dict[tuple[Any, ...], dict[str, Level]] = {}
    panes = [Pane(tree, forest.source(tree)) for tree in trees]
    for pane in panes:
        if not (source := pane.source):
            continue
        if source not in ways:
            ways[source] = source.way_to(state.selection) if state.selection else NOWHERE
        way = ways[source]
        if not (whole_page or way.keys):
            continue
        pane.selected = way.keys[-1] if way.keys else ""
        starts = {TOP: 0} | state.open.get(pane.tree, {})
        if pane.tree in state.open:
            way = NOWHERE
        elif whole_page and KEY.fullmatch(pane.selected):
            starts[pane.selected] = 0
        asked = (source, bool(way.keys), *starts.items())
        if asked not in read:
            read[asked] = source.levels(starts, way)
        pane.levels = read[asked]
    return panes


def _choices(forest: Forest, state: State, shown: str) -> list[dict[str, Any]]:
    return [
        {
            "tree": tree,
            "name": TREE_NAMES[tree],
            "description": TREE_DESCRIPTIONS[tree],
            "trees": ",".join((changed := state.showing(tree, shown)).trees),
            "query_string": changed.query_string(),
        }
        for tree in forest.trees
    ]


def _first_pane(forest: Forest, state: State) -> str:
    if state.selection and state.selection.kind == "document":
        return DETAILS
    if state.selection:
        wanted = state.selection.tree if state.selection.kind == "topic" else "manual"
    else:
        wanted = "se" if forest.view() else "manual"
    return wanted if wanted in state.trees else state.trees[0]
