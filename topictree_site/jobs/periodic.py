"""Functions that workers call now and then. Put them in an app's `schedules.py`."""

import logging
from collections.abc import Callable
from datetime import timedelta

from django.utils import timezone

from topictree_site.jobs.models import Tick

logger = logging.getLogger(__name__)

Hook = Callable[[], None]
_intervals: dict[Hook, timedelta] = {}


def periodic(*, seconds: float) -> Callable[[Hook], Hook]:
    """One worker calls the function this often. It should be quick, and enqueue anything long."""

    def register(hook: Hook) -> Hook:
        _intervals[hook] = timedelta(seconds=seconds)
        return hook

    return register


def run_due_hooks() -> None:
    now = timezone.now()
    last_run = dict(Tick.objects.values_list("name", "at"))
    for hook, interval in _intervals.items():
        name = f"{hook.__module__}.{hook.__qualname__}"
        if name not in last_run:
            is_ours = Tick.objects.get_or_create(name=name, defaults={"at": now})[1]
        elif abs(now - last_run[name]) >= interval:
            is_ours = bool(Tick.objects.filter(name=name, at=last_run[name]).update(at=now))
        else:
            continue
        if is_ours:
            try:
                hook()
            except Exception:
                logger.exception("%s failed", name)
