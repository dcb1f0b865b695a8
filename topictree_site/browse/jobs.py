"""The progress bar that "shared/job.html" shows, and its cancel button."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from topictree_site.jobs.models import Job
from topictree_site.library.guards import Request
from topictree_site.workflows.cancelling import cancel_for


def job_progress(request: Request, pk: int) -> HttpResponse:
    job = _own_job(request, pk)
    if not job.is_active:
        return HttpResponseClientRefresh()
    return render(request, "shared/job.html", {"job": job, "stages": request.GET.getlist("stage")})


@require_POST
def cancel_job(request: Request, pk: int) -> HttpResponse:
    cancel_for(request.user, _own_job(request, pk))
    page = request.headers.get("Referer", "")
    return redirect(page if url_has_allowed_host_and_scheme(page, request.get_host()) else "home")


def _own_job(request: Request, pk: int) -> Job:
    jobs = Job.objects.all()
    if not request.user.is_admin:
        jobs = jobs.filter(user_id=request.user.pk)
    return get_object_or_404(jobs, pk=pk)
