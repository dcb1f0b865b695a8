from datetime import datetime

from pydantic import Field

from topictree_site.api.admission import ApiRequest, Bearer
from topictree_site.api.routing import Endpoints, found, page_after
from topictree_site.api.values import Id, PageSize, Shown
from topictree_site.jobs.models import Job, JobQuerySet, State
from topictree_site.library.models import Collection
from topictree_site.throttling.limits import CHANGES
from topictree_site.workflows.cancelling import cancel_for

router = Endpoints(tags=["Jobs"])


class JobDetails(Shown):
    id: int
    title: str
    collection_id: int | None
    state: State
    stage: str
    fraction: float = Field(description="From 0 to 1")
    error: str
    cancel_requested: bool
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None


class JobPage(Shown):
    items: list[JobDetails]
    next_cursor: int | None


@router.get("/jobs", response=JobPage)
def list_jobs(request: ApiRequest, state: State | None = None, cursor: Id | None = None, limit: PageSize = 100) -> dict:
    """Your own, newest first. Admins see everybody's."""
    jobs = _jobs(request).filter(state=state) if state else _jobs(request)
    return page_after(jobs, cursor, limit, newest_first=True)


@router.get("/jobs/{job_id}", response=JobDetails)
def read_a_job(request: ApiRequest, job_id: Id) -> Job:
    return found(_jobs(request), job_id)


@router.post("/jobs/{job_id}/cancel", response=JobDetails, auth=Bearer(limit=CHANGES))
def cancel_a_job(request: ApiRequest, job_id: Id) -> Job:
    """A waiting job ends at once, and a running one at its next step. One that has ended stays as it is."""
    job = found(_jobs(request), job_id)
    cancel_for(request.user, job)
    job.refresh_from_db()
    return job


def _jobs(request: ApiRequest) -> JobQuerySet:
    user = request.user
    if user.is_admin:
        return Job.objects.all()
    return Job.objects.filter(user_id=user.pk, collection_id__in=Collection.objects.visible_to(user).values("pk"))
