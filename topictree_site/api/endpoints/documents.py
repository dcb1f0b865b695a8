from datetime import datetime
from typing import Annotated

from django.db import transaction
from django.db.models.functions import Length
from django.http import FileResponse
from ninja import Status
from pydantic import Field

from topictree_site.api.admission import ApiRequest, Bearer
from topictree_site.api.endpoints.collections import collection_of, folder_of
from topictree_site.api.routing import Endpoints, file_answer, found, page_after
from topictree_site.api.values import Id, Moment, Name, Names, PageSize, Sent, Shown, Text, Word
from topictree_site.browse import files
from topictree_site.browse.details import DOSSIER_ROWS, dossier_facts
from topictree_site.browse.forest import Forest
from topictree_site.library.models import Document, DocumentText, Role
from topictree_site.library.search.similar import similar_documents
from topictree_site.throttling.limits import CHANGES, SEARCHES
from topictree_site.workflows import binning
from topictree_site.workflows.editing import edit_document
from topictree_site.workflows.moving import move_documents

router = Endpoints(tags=["Documents"])
EDITORS = Bearer(Role.EDITOR, CHANGES)


class DocumentSummary(Shown):
    id: int
    collection_id: int
    folder_id: int
    source_id: str = Field(description="Its id or path in the source or upload; exports name it so")
    title: str
    authors: list[str]
    tags: list[str]
    type: str
    modified: datetime | None
    language: str
    filename: str
    size: int
    original: str = Field(description="The SHA-256 of the original file; empty if there is only text")
    added_at: datetime


class DocumentList(Shown):
    items: list[DocumentSummary]


class DocumentPage(DocumentList):
    next_cursor: int | None = Field(description="The `cursor` of the next page; null on the last")


class EarlierVersion(Shown):
    id: int
    title: str
    modified: datetime | None
    filename: str
    size: int
    replaced_at: datetime


class DossierOfDocument(Shown):
    name: str
    size: int
    document_ids: list[int] = Field(description=f"The newest {DOSSIER_ROWS}")
    newer_id: int | None = Field(description="Set if a newer version exists")


class DocumentDetails(DocumentSummary):
    attributes: dict[str, str | list[str]]
    characters: int = Field(description="The length of its text")
    problem: str = Field(description="Why it has no text")
    versions: list[EarlierVersion]
    dossier: DossierOfDocument | None


class DocumentContent(Shown):
    text: str


class DocumentChanges(Sent):
    """What is left out stays as it is."""

    title: Name | None = None
    authors: Names | None = None
    tags: Names | None = None
    type: Word | None = None
    modified: Moment | None = Field(None, description="null removes the date")
    attributes: Annotated[dict[Word, Text | Names], Field(max_length=100)] | None = Field(
        None, description="Replaces all further attributes"
    )
    folder_id: Id | None = Field(None, description="Moves it. It keeps its restrictions")


@router.get("/collections/{collection_id}/documents", response=DocumentPage)
def list_documents(
    request: ApiRequest,
    collection_id: Id,
    folder_id: Id | None = None,
    cursor: Id | None = None,
    limit: PageSize = 100,
) -> dict:
    """In the order in which they were added. With `folder_id`, only those directly in that folder."""
    collection = collection_of(request, collection_id)
    where = {"folder": folder_of(request, collection.pk, folder_id)} if folder_id else {"collection": collection}
    return page_after(Document.objects.visible_to(request.user).filter(**where), cursor, limit)


@router.get("/documents/{document_id}", response=DocumentDetails)
def read_a_document(request: ApiRequest, document_id: Id) -> dict:
    documents = (
        Document.objects.visible_to(request.user)
        .select_related("collection", "text", "dossier")
        .defer("text__analysis", "text__content")
        .annotate(characters=Length("text__content"))
    )
    document = found(documents, document_id)
    facts = dossier_facts(document, Forest(document.collection, request.user))
    dossier = facts and {
        "name": facts.name,
        "size": facts.size,
        "document_ids": [member.pk for member in facts.documents],
        "newer_id": facts.newer and facts.newer.pk,
    }
    versions = list(document.versions.defer("content"))
    return vars(document) | {"attributes": document.text.attributes, "versions": versions, "dossier": dossier}


@router.patch("/documents/{document_id}", response=DocumentDetails, auth=EDITORS)
def edit_a_document(request: ApiRequest, document_id: Id, changes: DocumentChanges) -> dict:
    """For editors. The original stays as it is, and later imports keep these changes."""
    document = document_of(request, document_id)
    with transaction.atomic():
        if changes.folder_id and changes.folder_id != document.folder_id:
            move_documents(request.user, [document], folder_of(request, document.collection_id, changes.folder_id))
        edit_document(request.user, document, **changes.model_dump(exclude_unset=True, exclude={"folder_id"}))
    return read_a_document(request, document_id)


@router.delete("/documents/{document_id}", response={204: None}, auth=EDITORS)
def put_a_document_in_the_bin(request: ApiRequest, document_id: Id) -> Status:
    """For editors. It can be restored."""
    binning.bin_documents(request.user, [document_of(request, document_id)])
    return Status(204, None)


@router.get("/documents/{document_id}/text", response=DocumentContent)
def read_the_text(request: ApiRequest, document_id: Id) -> dict:
    document = document_of(request, document_id)
    return {"text": DocumentText.objects.values_list("content", flat=True).get(pk=document.pk)}


@router.get("/documents/{document_id}/download", response=None, openapi_extra=file_answer("application/octet-stream"))
def download_a_document(request: ApiRequest, document_id: Id, version_id: Id | None = None) -> FileResponse:
    """The original or, where there is none, the text. With `version_id`, an earlier version."""
    return files.download(request, document_id, version_id)


@router.get("/documents/{document_id}/similar", response=DocumentList, auth=Bearer(limit=SEARCHES))
def find_similar_documents(request: ApiRequest, document_id: Id) -> dict:
    return {"items": similar_documents(document_of(request, document_id), request.user)}


@router.get("/collections/{collection_id}/bin", response=DocumentPage, auth=Bearer(Role.EDITOR))
def list_the_bin(request: ApiRequest, collection_id: Id, cursor: Id | None = None, limit: PageSize = 100) -> dict:
    """For editors."""
    binned = Document.objects.binned_for(request.user).filter(collection=collection_of(request, collection_id))
    # Apart from the order by id, for which SQLite would read the whole collection instead of the bin's index.
    return page_after(Document.objects.filter(pk__in=binned.values("pk")), cursor, limit)


@router.post("/bin/{document_id}/restore", response=DocumentDetails, auth=EDITORS)
def restore_a_document(request: ApiRequest, document_id: Id) -> dict:
    """For editors. Folders above it that are in the bin come back too."""
    binning.restore_documents(request.user, [found(Document.objects.binned_for(request.user), document_id)])
    return read_a_document(request, document_id)


def document_of(request: ApiRequest, pk: int) -> Document:
    return found(Document.objects.visible_to(request.user).select_related("collection", "folder"), pk)
