from collections.abc import Iterable
from typing import Annotated, Literal

from django.http.response import HttpResponseBase
from django.utils.translation import gettext as _
from ninja.errors import HttpError
from pydantic import Field

from topictree_site.api.admission import ApiRequest, Bearer
from topictree_site.api.endpoints.collections import collection_of
from topictree_site.api.endpoints.documents import document_of
from topictree_site.api.routing import Endpoints, file_answer
from topictree_site.api.values import Id, Offset, Shown, TreeName
from topictree_site.browse import exports
from topictree_site.browse.forest import Forest, labeller_of
from topictree_site.browse.levels import Entry
from topictree_site.browse.state import KEY, TOP
from topictree_site.library.folders import trails
from topictree_site.library.models import Document
from topictree_site.throttling.limits import EXPORTS
from topictree_site.trees.export.outline import live_build

router = Endpoints(tags=["Trees"])

NodeKey = Annotated[str, Field(pattern=f"^(?:{KEY.pattern})$")]


class Node(Shown):
    kind: Literal["folder", "topic", "dossier", "document"]
    key: str = Field(description="Send it as `node` to open anything but a document. A topic's lasts over rebuilds")
    name: str
    terms: list[str] = Field([], description="Further words of a topic's label")
    count: int | None = Field(None, description="The documents in it that you may read, at any depth")
    folder_id: int | None = None
    document_id: int | None = None
    closeness: float | None = Field(None, description="To the next topic; in the topological tree only")


class Level(Shown):
    items: list[Node]
    total: int
    next_offset: int | None


class Step(Shown):
    key: str
    name: str


Places = dict[TreeName, list[Step]]


class DocumentPlaces(Shown):
    places: Places = Field(description="For each tree that holds it, the way down from the top level")


@router.get("/collections/{collection_id}/trees/{tree}", response=Level)
def read_a_level(
    request: ApiRequest, collection_id: Id, tree: TreeName, node: NodeKey = TOP, offset: Offset = 0
) -> dict:
    """What lies directly in a node, 100 rows at a time: folders or topics first, then dossiers and documents."""
    collection = collection_of(request, collection_id)
    source = Forest(collection, request.user).source(tree)
    if not source:
        live_build(collection, tree)  # refuses, and says what to do
    if not (level := source and source.levels({node: offset}).get(node)):
        raise HttpError(404, _("There is no node %(key)s in this tree, or you may not see it.") % {"key": node})
    end = offset + len(level.entries)
    items = [_node(entry, tree) for entry in level.entries]
    return {"items": items, "total": level.total, "next_offset": end if end < level.total else None}


@router.get("/documents/{document_id}/places", response=DocumentPlaces)
def find_a_document_in_every_tree(request: ApiRequest, document_id: Id) -> dict:
    document = document_of(request, document_id)
    return {"places": places_of(Forest(document.collection, request.user), [document])[document.pk]}


@router.get(
    "/collections/{collection_id}/export",
    response=None,
    auth=Bearer(limit=EXPORTS),
    openapi_extra=file_answer(*(each[0].partition(";")[0] for each in exports.FORMATS.values())),
)
def export_a_tree(
    request: ApiRequest,
    collection_id: Id,
    tree: TreeName = "manual",
    format: Literal["json", "xml", "csv", "zip"] = "json",
) -> HttpResponseBase:
    """A whole tree. The ZIP file has the originals in real folders."""
    collection = collection_of(request, collection_id)
    if tree != "manual":
        live_build(collection, tree)
    return exports.download_tree(request, collection_id)


def places_of(forest: Forest, documents: Iterable[Document]) -> dict[int, dict[str, list[Step]]]:
    """Have their folders loaded."""
    folders = {document.pk: document.folder for document in documents}
    ways = trails(folders.values())
    places = {
        pk: {"manual": [Step(key=f"f{each.pk}", name=each.name) for each in ways[folder.pk]]}
        for pk, folder in folders.items()
    }
    for trees in (("se", "dscore"), ("topological",)):
        view = forest.view(trees[0])
        for pk, path in (view.paths(folders) if view else {}).items():
            for tree in trees:
                places[pk][tree] = [Step(key=f"t{each.key}", name=each.label(labeller_of(tree)).name) for each in path]
    return places


def _node(entry: Entry, tree: str) -> dict:
    node = {"kind": entry.kind, "key": entry.key, "name": entry.name, "count": entry.size}
    if entry.topic:
        label = entry.topic.label(labeller_of(tree))
        return node | {"kind": "topic", "name": label.name, "terms": label.terms, "closeness": entry.topic.closeness}
    return node if entry.kind == "dossier" else node | {f"{entry.kind}_id": int(entry.key[1:])}
