from collections import Counter
from typing import Annotated, Literal
from uuid import uuid4

from django.conf import settings
from django.utils.translation import gettext as _
from ninja import File, Form, Status, UploadedFile
from ninja.errors import HttpError
from pydantic import BaseModel, Field

from topictree_site.api.admission import ApiRequest, Bearer
from topictree_site.api.endpoints.collections import collection_of, folder_of
from topictree_site.api.endpoints.jobs import JobDetails
from topictree_site.api.routing import Endpoints, found
from topictree_site.api.values import Id, Name, Shown
from topictree_site.library.models import Document, Role
from topictree_site.readers.fields import clean_path
from topictree_site.throttling.limits import UPLOADS
from topictree_site.workflows.importing.models import Report
from topictree_site.workflows.importing.uploads import stage, start_upload

router = Endpoints(tags=["Uploads"])

Files = Annotated[list[UploadedFile], File(..., min_length=1)]
_MOST_PROBLEMS = 1000


class UploadOptions(BaseModel):
    folder_id: Id | None = Field(None, description="By default, the top folder")
    paths: Annotated[list[Name], Field(description="One for each file, such as `2024/March/notes.txt`")] = []
    as_list: bool = Field(False, description="The one file is a table, each row of which is a document")
    date_order: Literal["", "day-first", "month-first"] = Field("", description="For dates such as 01/02/2024")


class UploadProblem(Shown):
    where: str
    cause: str
    detail: str
    document_id: int | None


class Upload(Shown):
    id: int
    job: JobDetails | None
    added: int
    updated: int
    moved: int
    unchanged: int
    gone: int
    skipped: int
    document_ids: list[int] = Field(description="The first few new documents")
    problem_count: int
    problems: list[UploadProblem] = Field(description=f"The first {_MOST_PROBLEMS}")


@router.post(
    "/collections/{collection_id}/uploads",
    response={202: Upload},
    auth=Bearer(Role.EDITOR, UPLOADS, settings.LARGEST_UPLOAD),
)
def upload_files(request: ApiRequest, collection_id: Id, files: Files, options: Form[UploadOptions]) -> Status:
    """For editors. A worker reads the files. One with the path of an earlier upload is that document's new version."""
    collection = collection_of(request, collection_id)
    folder = folder_of(request, collection.pk, options.folder_id) if options.folder_id else collection.root
    batch = uuid4()
    for file, path in zip(files, _paths(files, options.paths), strict=True):
        stage(request.user, batch, file, path)
    report = start_upload(request.user, batch, folder, as_list=options.as_list, date_order=options.date_order)
    return Status(202, _described(request, report))


@router.get("/uploads/{upload_id}", response=Upload, auth=Bearer(Role.EDITOR))
def read_an_upload(request: ApiRequest, upload_id: Id) -> dict:
    """For editors. The counts are final once `job.state` is `done`."""
    reports = Report.objects.visible_to(request.user).filter(source__upload_folder__isnull=False)
    return _described(request, found(reports.select_related("job"), upload_id, _("upload")))


def _paths(files: list[UploadedFile], given: list[str]) -> list[str]:
    if given and len(given) != len(files):
        raise HttpError(422, _("paths: Give one for each file, or none."))
    pairs = zip(given or [""] * len(files), files, strict=True)
    paths = [clean_path(path) or clean_path(file.name or "") or "_" for path, file in pairs]
    path, count = Counter(paths).most_common(1)[0]
    if count > 1:
        raise HttpError(422, _("files: Two are called “%(name)s”. Tell them apart with `paths`.") % {"name": path})
    return paths


def _described(request: ApiRequest, report: Report) -> dict:
    arrivals = Document.objects.visible_to(request.user).filter(pk__in=report.arrivals).order_by("pk")
    problems = report.problems_for(request.user)
    return vars(report) | {
        "job": report.job,
        "document_ids": list(arrivals.values_list("pk", flat=True)),
        "problem_count": problems.count(),
        "problems": list(problems[:_MOST_PROBLEMS]),
    }
