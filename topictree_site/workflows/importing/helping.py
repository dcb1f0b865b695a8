"""The job in which a free worker reads shares of another's import. See `sharing`."""

import os
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing
from datetime import timedelta

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from topictree_site.jobs.models import Job, State
from topictree_site.jobs.progress import Progress
from topictree_site.library.originals import keeping_files, settle_files
from topictree_site.readers.entries import Entry
from topictree_site.workflows.importing.arrivals import Step, take_in
from topictree_site.workflows.importing.models import Delivery, Share, ShareState
from topictree_site.workflows.importing.packing import pack_steps, unpack_entries
from topictree_site.workflows.importing.staging import LocalCopies, is_staged

IDLE_SECONDS = 2.0
_POLL_SECONDS = 0.1
# By then, a worker that is really free would have started the job.
_OTHERS_WAIT = timedelta(seconds=0.5)


def help_import(progress: Progress, report_id: int) -> dict[str, int]:
    """Ends when nothing is on offer, and as soon as other work waits."""
    helper = _Helper(progress, report_id)
    helper.hand_back()  # what an earlier attempt of this job left
    try:
        with keeping_files(), closing(LocalCopies()) as copies:
            helper.work(copies)
    finally:
        helper.hand_back()
    return {"files": helper.files_read}


class _Helper:
    def __init__(self, progress: Progress, report_id: int) -> None:
        self.files_read = 0
        self._progress, self._job = progress, progress.job
        self._shares = Share.objects.filter(report=report_id)
        self._mine = self._shares.filter(helper=self._job, state=ShareState.TAKEN)
        self._share_of: dict[str, int] = {}  # by the path of each file under way
        self._unread: Counter[int] = Counter()
        self._sees_the_files = True

    def hand_back(self) -> None:
        self._mine.update(state=ShareState.RETURNED)

    def work(self, copies: LocalCopies) -> None:
        busy_at = time.monotonic()
        while self._sees_the_files and self._is_wanted() and time.monotonic() - busy_at < IDLE_SECONDS:
            with closing(take_in(self._entries(), copies)) as groups:
                for steps in groups:
                    self._deliver(steps)
                    if not self._is_wanted():
                        return
                    busy_at = time.monotonic()
            time.sleep(_POLL_SECONDS)

    def _is_wanted(self) -> bool:
        self._progress(_("Reading documents"), 0, f"{self.files_read:,}")
        waiting = Job.objects.ready().filter(created_at__lt=timezone.now() - _OTHERS_WAIT)
        is_running = self._shares.filter(report__job__state=State.RUNNING).exists()
        return is_running and not waiting.exclude(function=f"{__name__}.{help_import.__name__}").exists()

    def _entries(self) -> Iterator[Entry]:
        on_offer = self._shares.filter(state=ShareState.OPEN)
        while share := on_offer.first():
            entries = unpack_entries(share.entries)
            if not all(map(_is_here, entries)):
                self._sees_the_files = False
                return
            if on_offer.filter(pk=share.pk).update(state=ShareState.TAKEN, helper=self._job):
                self._share_of |= {entry.path: share.pk for entry in entries}
                self._unread[share.pk] = len(entries)
                yield from entries

    def _deliver(self, steps: list[Step]) -> None:
        by_share = defaultdict(list)
        for step in steps:
            by_share[self._share_of[step.path]].append(step)
            if step.finished:
                self._unread[self._share_of.pop(step.path)] -= 1
                self.files_read += 1
        for pk, delivered in by_share.items():
            is_whole = not self._unread[pk]
            if is_whole:
                del self._unread[pk]
                settle_files()
            share = self._mine.filter(pk=pk)
            with transaction.atomic():
                if share.update(state=ShareState.DELIVERED if is_whole else ShareState.TAKEN):
                    Delivery.objects.create(share_id=pk, steps=pack_steps(delivered))


def _is_here(entry: Entry) -> bool:
    """Whether this machine has the file that was listed: the drive may not be mounted, or not in the same place."""
    if is_staged(entry):
        return True
    try:
        status = os.stat(entry.location)
    except OSError:
        return False
    # A member of a ZIP file is checked when it is unpacked. Mounts differ in how finely they give times.
    is_same = entry.member >= 0 or (status.st_size == entry.size and abs(status.st_mtime - float(entry.modified)) < 2)
    return is_same and os.access(entry.location, os.R_OK)
