"""Offers shares of a long import's files to the free workers, and collects what they have read.

The import alone writes documents, so there is one report and nothing arrives twice. It never depends
on a helper: whatever is not delivered, it takes back and reads itself.
"""

import time
from collections.abc import Iterator
from datetime import timedelta
from itertools import islice

from django.db import connection, transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from topictree_site.jobs.models import Job, State
from topictree_site.jobs.running import cancel, enqueue
from topictree_site.readers.entries import Entry
from topictree_site.workflows.importing.arrivals import Step
from topictree_site.workflows.importing.helping import help_import
from topictree_site.workflows.importing.models import Delivery, Report, Share, ShareState
from topictree_site.workflows.importing.packing import pack_entries, unpack_entries, unpack_steps

ALONE_SECONDS = 2.0  # a shorter import would be over before a helper had started
ROUND_SECONDS = 0.25
_SHARE_SECONDS = 1.0
_LARGEST_SHARE = 500
_LONGEST_PAUSE_SECONDS = 60  # between calls for help that bring nobody who can see the files
_SILENCE = timedelta(seconds=30)


def is_worth_sharing() -> bool:
    """SQLite means one machine, and one import already uses all of its cores."""
    return connection.vendor != "sqlite"


class Sharing:
    def __init__(self, report: Report) -> None:
        self._report = report
        self._shares = Share.objects.filter(report=report)
        self._started = time.monotonic()
        self._next_round = self._next_call = self._started + ALONE_SECONDS
        self._pause = ROUND_SECONDS
        self._call: Job | None = None
        self._most_helpers = 0
        self._has_offered = False

    def close(self) -> None:
        if self._call:
            cancel(self._call)
        if self._has_offered:
            withdraw(self._shares)

    def exchange(self, entries: Iterator[Entry], files_done: int) -> Iterator[Step]:
        """Call it often. It takes some of the entries, and gives the steps that helpers have delivered."""
        now = time.monotonic()
        if now < self._next_round or not is_worth_sharing():
            return
        self._next_round = now + ROUND_SECONDS
        yield from self.collect()
        helpers = self._shares.filter(state=ShareState.TAKEN).values("helper").distinct().count()
        rate = files_done / (time.monotonic() - self._started) / (helpers + 1)
        size = min(max(int(rate * _SHARE_SECONDS), 1), _LARGEST_SHARE)
        on_offer = self._shares.filter(state=ShareState.OPEN).count()
        while on_offer < 2 * (helpers + 1) and (share := list(islice(entries, size))):
            self._has_offered, on_offer = True, on_offer + 1
            Share.objects.create(report=self._report, entries=pack_entries(share))
        if on_offer:
            self._call_for_help(helpers)

    def collect(self) -> Iterator[Step]:
        """Only whole shares count: half of one could not be told from its repetition."""
        for pk in list(self._shares.filter(state=ShareState.DELIVERED).values_list("pk", flat=True)):
            deliveries = Delivery.objects.filter(share=pk).order_by("pk")
            for delivery in list(deliveries.values_list("pk", flat=True)):
                yield from unpack_steps(deliveries.get(pk=delivery).steps)
            withdraw(self._shares.filter(pk=pk))

    def taken_back(self) -> Iterator[Entry]:
        """The files of the shares on which nobody is at work, one share at a time."""
        is_alive = Q(helper__state=State.RUNNING, helper__heartbeat_at__gt=timezone.now() - _SILENCE)
        idle = self._shares.exclude(state=ShareState.DELIVERED).exclude(is_alive, state=ShareState.TAKEN)
        while self._has_offered and (share := idle.first()):
            withdraw(self._shares.filter(pk=share.pk))
            yield from unpack_entries(share.entries)

    def is_awaited(self) -> bool:
        return self._has_offered and self._shares.exists()

    def _call_for_help(self, helpers: int) -> None:
        """Keeps one job waiting, for the next worker that is free."""
        if helpers > self._most_helpers:
            self._most_helpers, self._pause, self._next_call = helpers, ROUND_SECONDS, 0
        if time.monotonic() >= self._next_call:
            call = enqueue(help_import, {"report_id": self._report.pk}, title=_("Help with an import"))
            if call != self._call:
                self._call, self._pause = call, min(2 * self._pause, _LONGEST_PAUSE_SECONDS)
            self._next_call = time.monotonic() + self._pause


@transaction.atomic
def withdraw(shares: QuerySet[Share]) -> None:
    # Locked first, so that no helper adds a delivery to a share that is going.
    Share.objects.filter(pk__in=list(shares.select_for_update().values_list("pk", flat=True))).delete()
