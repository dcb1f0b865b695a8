from django.utils.translation import gettext_noop

from topictree_site.jobs.models import Job
from topictree_site.jobs.running import cancel
from topictree_site.library import log
from topictree_site.library.models import User


def cancel_for(user: User, job: Job) -> None:
    """A person cancels a job, which is logged."""
    if job.is_active:
        cancel(job)
        log.record(user, gettext_noop("Cancelled a job"), job.title)
