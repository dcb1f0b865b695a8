from typing import Annotated

from django.utils.translation import gettext as _
from ninja import Query as InQuery
from ninja.errors import HttpError
from pydantic import BaseModel, Field

from topictree_site.api.admission import ApiRequest, Bearer
from topictree_site.api.endpoints.collections import collection_of
from topictree_site.api.endpoints.documents import DocumentSummary
from topictree_site.api.endpoints.trees import Places, places_of
from topictree_site.api.routing import Endpoints
from topictree_site.api.values import Day, Id, Shown, Word, Words
from topictree_site.browse.forest import Forest
from topictree_site.browse.search import snippets_of
from topictree_site.library.search.finding import Hits
from topictree_site.library.search.query import Query
from topictree_site.throttling.limits import SEARCHES

router = Endpoints(tags=["Search"])

LAST_OFFSET = 10_000  # every page ranks the hits before it again


class Asked(BaseModel):
    q: Words = Field("", description='Words, and "phrases" in quotation marks. Other punctuation is just text')
    author: Words = ""
    tag: Words = ""
    type: Word = ""
    since: Day | None = None
    until: Day | None = None
    offset: Annotated[int, Field(ge=0, le=LAST_OFFSET)] = 0
    limit: Annotated[int, Field(ge=1, le=100)] = 20


class Hit(Shown):
    document: DocumentSummary
    snippet_html: str = Field(description="Escaped text, with the words that were found in `<mark>`")
    places: Places


class HitPage(Shown):
    items: list[Hit]
    total: int
    total_is_capped: bool = Field(description="There are more hits than `total`; counting stopped there")
    unfinished: bool = Field(description="Nothing has the last word, so it was taken as the beginning of one")
    next_offset: int | None


@router.get("/collections/{collection_id}/search", response=HitPage, auth=Bearer(limit=SEARCHES))
def search_documents(request: ApiRequest, collection_id: Id, asked: InQuery[Asked]) -> dict:
    """The best hits first; with filters alone, the newest."""
    collection = collection_of(request, collection_id)
    query = Query(text=asked.q.strip(), **asked.model_dump(exclude={"q", "offset", "limit"}))
    if not query:
        raise HttpError(422, _("Give words in `q`, or a filter."))
    hits, end = Hits(collection, request.user, query), asked.offset + asked.limit
    documents = hits[asked.offset : end]
    places, snippets = places_of(Forest(collection, request.user), documents), snippets_of(documents, hits)
    return {
        "items": [
            {"document": each, "snippet_html": snippets[each.pk], "places": places[each.pk]} for each in documents
        ],
        "total": hits.count(),
        "total_is_capped": hits.is_capped,
        "unfinished": hits.unfinished and hits.count() > 0,
        "next_offset": end if end < hits.count() and end <= LAST_OFFSET else None,
    }
