from datetime import datetime
from typing import Annotated, Any, Literal

from ninja import Status
from ninja.errors import HttpError
from pydantic import Field

from clustering.settings import TreeSettings
from topictree_site.api.admission import ApiRequest, Bearer
from topictree_site.api.endpoints.collections import collection_of
from topictree_site.api.endpoints.jobs import JobDetails
from topictree_site.api.routing import Endpoints
from topictree_site.api.values import Id, Sent, Shown, Word
from topictree_site.library.models import Role
from topictree_site.throttling.limits import REBUILDS
from topictree_site.trees.drift import document_counts
from topictree_site.workflows.rebuilding import check_weights, last_settings, start_rebuild

router = Endpoints(tags=["Builds"])

Share = Annotated[float, Field(ge=0, le=1)]
Weight = Annotated[float, Field(ge=0, le=1000)]


class RebuildWishes(Sent):
    """What is left out is as in the last build of the method."""

    method: Literal["browsing", "published", "topological"] | None = None
    weights: Annotated[dict[Word, Weight], Field(min_length=1, max_length=100)] | None = Field(
        default=None, description="By attribute; one that is not named weighs nothing, and an unknown one is refused"
    )
    dossier_threshold: Share | None = None
    theta: Share | None = None
    seed: Annotated[int, Field(ge=0, le=2**31 - 1)] | None = None
    afresh: bool = Field(default=False, description="Ignore the shape of the live tree")


class BuildDetails(Shown):
    id: int
    number: int
    is_live: bool
    topological: bool
    afresh: bool
    settings: dict[str, Any]
    documents: int
    started_at: datetime
    seconds: float


class BuildList(Shown):
    items: list[BuildDetails]


@router.post("/collections/{collection_id}/rebuild", response={202: JobDetails}, auth=Bearer(Role.ADMIN, REBUILDS))
def rebuild_the_tree(request: ApiRequest, collection_id: Id, wishes: RebuildWishes = RebuildWishes()) -> Status:  # noqa: B008
    """For admins. The live tree stays until the job is done. If the same rebuild is waiting, that is the answer."""
    collection = collection_of(request, collection_id)
    changed = wishes.model_dump(exclude_none=True, exclude={"afresh"})
    try:
        if wishes.weights:
            check_weights(collection, wishes.weights)
        settings = TreeSettings.from_dict(last_settings(collection, wishes.method).to_dict() | changed)
    except ValueError as error:
        raise HttpError(422, str(error)) from None
    return Status(202, start_rebuild(collection, settings, afresh=wishes.afresh, user=request.user))


@router.get("/collections/{collection_id}/builds", response=BuildList, auth=Bearer(Role.ADMIN))
def list_builds(request: ApiRequest, collection_id: Id) -> dict:
    """For admins. Those that are kept, newest first."""
    builds = list(collection_of(request, collection_id).builds.ready())
    counts = document_counts(builds)
    return {"items": [vars(b) | {"documents": counts[b.pk], "seconds": b.duration.total_seconds()} for b in builds]}
