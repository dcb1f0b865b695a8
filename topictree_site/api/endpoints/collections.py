from pydantic import Field

from topictree_site.api.admission import ApiRequest
from topictree_site.api.routing import Endpoints, found
from topictree_site.api.values import Id, Shown, TreeName
from topictree_site.browse.forest import Forest
from topictree_site.browse.state import TREE_NAMES
from topictree_site.library.models import Collection, Folder

router = Endpoints(tags=["Collections"])


class CollectionSummary(Shown):
    id: int
    name: str


class CollectionList(Shown):
    items: list[CollectionSummary]


class CollectionDetails(CollectionSummary):
    documents: int = Field(description="How many you may read")
    root_folder_id: int
    trees: list[TreeName] = Field(description="Those that have been built")


@router.get("/collections", response=CollectionList)
def list_collections(request: ApiRequest) -> dict:
    return {"items": list(Collection.objects.visible_to(request.user))}


@router.get("/collections/{collection_id}", response=CollectionDetails)
def read_a_collection(request: ApiRequest, collection_id: Id) -> dict:
    collection = collection_of(request, collection_id)
    forest = Forest(collection, request.user)
    return {
        "id": collection.pk,
        "name": collection.name,
        "documents": forest.manual.count,
        "root_folder_id": collection.root.pk,
        "trees": [tree for tree in TREE_NAMES if forest.source(tree)],
    }


def collection_of(request: ApiRequest, pk: int) -> Collection:
    return found(Collection.objects.visible_to(request.user), pk)


def folder_of(request: ApiRequest, collection_id: int, pk: int) -> Folder:
    return found(Folder.objects.visible_to(request.user).filter(collection=collection_id), pk)
