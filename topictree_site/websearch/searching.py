"""A web search: a tree from the snippets at once, and better ones as the pages arrive."""

import time
from collections.abc import Sequence
from contextlib import closing

from django.db import transaction
from django.db.models import F
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from topictree_site.jobs.models import Job
from topictree_site.jobs.progress import Cancelled, Progress
from topictree_site.jobs.running import cancel, enqueue
from topictree_site.library.errors import Refused
from topictree_site.library.models import User
from topictree_site.throttling.limits import MINUTE, Limit, TooOften, spend
from topictree_site.websearch.fetching import fetch_pages
from topictree_site.websearch.models import Hit, Outcome, Search, Service
from topictree_site.websearch.outline import Heading, as_outline
from topictree_site.websearch.services import ask
from topictree_site.websearch.services.base import ServiceError
from topictree_site.websearch.transport import user_agent

WEB_SEARCHES = Limit("web", 12, MINUTE, gettext_lazy("You have searched the web very often in a short time."))
#: A tree that changed more often could not be read.
REVISION_SECONDS = 2.5


def start_search(user: User, service: Service, query: str, wanted: int) -> Search:
    """Raises Refused if the service fails; nothing is stored then, so the next try asks it again."""
    try:
        spend(user, WEB_SEARCHES)
        found, warnings = ask(service, query, wanted)
    except (ServiceError, TooOften) as error:
        raise Refused(str(error)) from None
    search = Search(user=user, service=service, query=query, wanted=wanted, warnings=warnings)
    hits = [Hit(search=search, rank=rank, **result._asdict()) for rank, result in enumerate(found, 1)]
    search.outline = _outline(hits, query)
    for earlier in Job.objects.active().filter(pk__in=Search.objects.visible_to(user).values("fetching")):
        cancel(earlier)
    with transaction.atomic():
        search.save()
        Hit.objects.bulk_create(hits)
        if hits and service.fetches_pages:
            # One lock for all: the limit a host then holds across users, and a worker stays free for other jobs.
            title = _("Read the pages of a web search")
            search.fetching = enqueue(read_pages, {"search_id": search.pk}, title=title, lock="web", user_id=user.pk)
            search.save(update_fields=["fetching"])
    return search


def read_pages(progress: Progress, search_id: int) -> None:
    """The job. It stops when the search is deleted or its service is turned off."""
    wanted = Search.objects.filter(pk=search_id, service__is_on=True, service__fetches_pages=True)
    search = wanted.select_related("service").first()
    if not search or not search.service:
        raise Cancelled
    hits = {hit.rank: hit for hit in search.hits.all()}
    waiting = {rank: hit.url for rank, hit in hits.items() if not hit.outcome}
    arrived: list[Hit] = []
    done, revised = len(hits) - len(waiting), time.monotonic()
    try:
        with closing(fetch_pages(waiting, user_agent(search.service.contact))) as batches:
            for batch in batches:
                for rank, (outcome, page) in batch.items():
                    hit = hits[rank]
                    hit.outcome, (hit.text, hit.description, hit.keywords) = outcome, page
                    arrived.append(hit)
                done += len(batch)
                progress(_("Reading pages"), done / len(hits))
                if not wanted.exists():
                    raise Cancelled
                if arrived and time.monotonic() - revised > REVISION_SECONDS:
                    _revise(search, list(hits.values()), arrived)
                    arrived, revised = [], time.monotonic()
    finally:
        _revise(search, list(hits.values()), arrived)


def _revise(search: Search, hits: Sequence[Hit], arrived: Sequence[Hit]) -> None:
    has_news = any(hit.outcome == Outcome.READ for hit in arrived)
    outline = _outline(hits, search.query) if has_news else search.outline
    with transaction.atomic():
        Hit.objects.bulk_update(arrived, ["outcome", "text", "description", "keywords"], batch_size=50)
        if arrived:
            Search.objects.filter(pk=search.pk).update(outline=outline, revision=F("revision") + 1)
    search.outline = outline


def _outline(hits: Sequence[Hit], query: str) -> list[Heading]:
    # Imported here, so that starting the site or a command does not load the builder.
    from clustering.topological_results import Result, organise

    results = [
        Result(str(hit.rank), hit.title, hit.snippet, [*hit.keywords, hit.description], hit.text) for hit in hits
    ]
    organised = organise(results, query)
    return as_outline(organised.tree, organised.near)
