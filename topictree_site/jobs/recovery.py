"""Finds the jobs whose process has died, and tries them again or marks them failed."""

import os
import socket
from contextlib import suppress
from datetime import timedelta
from functools import cache
from pathlib import Path

from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _

from topictree_site.jobs.models import Job, State

MAX_CRASHES = 3
SILENCE_ELSEWHERE = timedelta(minutes=2)
# A live process of this machine can be silent for long, behind its own write lock.
SILENCE_HERE = timedelta(minutes=15)


@cache
def this_host() -> str:
    """Names the place in which a process id means something. Machines and containers may share a host name."""
    with suppress(OSError):  # only Linux has these
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return f"{socket.gethostname()} {boot} {os.stat('/proc/self/ns/pid').st_ino}"
    return socket.gethostname()


def recover_jobs() -> None:
    held = Job.objects.active().filter(Q(state=State.RUNNING) | Q(in_foreground=True))
    for job in filter(_is_abandoned, held):
        unchanged = Job.objects.filter(pk=job.pk, state=job.state, heartbeat_at=job.heartbeat_at)
        if job.cancel_requested:
            unchanged.update(state=State.CANCELLED, finished_at=timezone.now())
        elif job.crashes + 1 < MAX_CRASHES and not job.in_foreground:
            unchanged.requeue(crashes=job.crashes + 1)
        else:
            unchanged.update(
                state=State.FAILED,
                finished_at=timezone.now(),
                error=_("The process stopped before the work was done, perhaps short of memory."),
            )


def hand_back_own_jobs() -> None:
    """For a worker between two jobs. It may hold one unawares, if its claim was stored but the answer was lost."""
    held = Job.objects.filter(state=State.RUNNING, host=this_host(), pid=os.getpid(), in_foreground=False)
    if held.exists():
        held.requeue()


def _is_abandoned(job: Job) -> bool:
    silence = timezone.now() - (job.heartbeat_at or job.created_at)
    if job.host != this_host() or job.pid is None or os.name != "posix":
        return silence > SILENCE_ELSEWHERE
    try:
        os.kill(job.pid, 0)  # sends nothing; only asks whether the process exists
    except ProcessLookupError:
        return True
    except PermissionError:
        pass
    return silence > SILENCE_HERE
