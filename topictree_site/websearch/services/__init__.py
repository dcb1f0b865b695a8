"""Asking a search service for a number of results."""

from datetime import timedelta

from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from topictree_site.websearch.models import Kind, Service
from topictree_site.websearch.services.base import Client, Found, ServiceError
from topictree_site.websearch.services.brave import Brave
from topictree_site.websearch.services.mediawiki import MediaWiki
from topictree_site.websearch.services.searxng import Searxng

CLIENTS: dict[str, type[Client]] = {Kind.MEDIAWIKI: MediaWiki, Kind.SEARXNG: Searxng, Kind.BRAVE: Brave}


def ask(service: Service, query: str, wanted: int) -> tuple[list[Found], list[str]]:
    """Distinct results, and warnings about them. Raises ServiceError if a failure left none."""
    client = CLIENTS[service.kind](service)
    if not service.is_on:
        raise client.error(_("%(service)s is turned off."))
    if service.is_resting:
        until = date_format(timezone.localtime(service.resting_until) + timedelta(minutes=1), "DATETIME_FORMAT")
        raise client.error(_("%(service)s has asked for a pause. Try again from %(detail)s"), until)
    results: dict[str, Found] = {}
    try:
        for page in client.pages(query, wanted):
            known = len(results)
            for found in page:
                if found.title:
                    results.setdefault(found.url.partition("#")[0] or found.title, found)
            # Brave's pages may overlap wholly, and it says itself when there are no more.
            if len(results) >= wanted or (len(results) == known and service.kind != Kind.BRAVE):
                break
    except ServiceError as error:
        if error.rest:
            Service.objects.filter(pk=service.pk).update(resting_until=timezone.now() + timedelta(seconds=error.rest))
        if not results:
            raise
        client.warnings.append(_("Only the first results arrived. %(cause)s") % {"cause": error})
    return list(results.values())[:wanted], client.warnings
