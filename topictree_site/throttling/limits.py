"""How often one person may ask for something costly, through pages and the API together."""

import math
import time
from typing import NamedTuple

from django.conf import settings
from django.db import connection
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext
from django_stubs_ext import StrOrPromise

from topictree_site.library.models import User
from topictree_site.throttling.bookkeeping import unless_busy
from topictree_site.throttling.models import Allowance

MINUTE, HOUR = 60, 3600

# One statement, so that two processes cannot both take the last request.
_SPEND = """
    INSERT INTO throttling_allowance AS a (user_id, "limit", full_at) VALUES (%s, %s, %s)
    ON CONFLICT (user_id, "limit") DO UPDATE SET full_at = CASE WHEN a.full_at > %s THEN a.full_at ELSE %s END + %s
    WHERE a.full_at <= %s"""
# While the database is too busy to be told, each process counts for itself: `full_at`, by person and limit.
_unwritten: dict[tuple[int, str], float] = {}


class Limit(NamedTuple):
    """All its requests may come at once; they then grow back evenly over its seconds."""

    name: str
    requests: int
    seconds: int
    complaint: StrOrPromise


SEARCHES = Limit("searches", 300, MINUTE, _("You have searched very often in a short time."))
# Each row that is opened or selected in trees narrowed by a search runs that search again.
NARROWED_STEPS = Limit("narrowed", 1200, MINUTE, SEARCHES.complaint)
CHANGES = Limit("changes", 600, MINUTE, _("You have changed very many things in a short time."))
UPLOADS = Limit("uploads", 120, MINUTE, _("You have sent very many uploads in a short time."))
REPORTS = Limit("reports", 120, MINUTE, _("You have asked for many reports in a short time."))
EXPORTS = Limit("exports", 30, HOUR, _("You have exported many trees in a short time."))
REBUILDS = Limit("rebuilds", 30, HOUR, _("You have asked for many rebuilds in a short time."))
PASSWORD_CHANGES = Limit("passwords", 10, HOUR, _("You have tried very often to change your password."))


class TooOften(Exception):
    def __init__(self, limit: Limit, seconds: int) -> None:
        advice = ngettext("Try again in %(count)d second.", "Try again in %(count)d seconds.", seconds)
        super().__init__(f"{limit.complaint} {advice % {'count': seconds}}")
        self.seconds = seconds


def spend(user: User, limit: Limit) -> None:
    """Counts one request, or raises TooOften. A request that is refused costs nothing."""
    now = time.time()
    requests = max(int(limit.requests * settings.RATE_FACTOR), 1)
    step = limit.seconds / requests
    latest = now + step * (requests - 1)
    key = user.pk, limit.name
    full_at = max(now, _unwritten.get(key, 0))
    if full_at <= latest:
        with unless_busy(), connection.cursor() as cursor:
            cursor.execute(_SPEND, [*key, full_at + step, full_at, full_at, step, latest])
            if cursor.rowcount:
                _unwritten.pop(key, None)
                return
    full_at = max([full_at, *Allowance.objects.filter(user=user, limit=limit.name).values_list("full_at", flat=True)])
    if full_at > latest:
        raise TooOften(limit, math.ceil(full_at - latest))
    _unwritten[key] = full_at + step
