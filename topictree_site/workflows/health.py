"""What the site says about itself when something that it needs is away."""

import logging
import os
import shutil
import sys
import threading
import time
from collections.abc import Callable
from datetime import timedelta
from functools import lru_cache

from django.conf import settings
from django.core.files.storage import default_storage
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.http.response import HttpResponseBase
from django.template.loader import render_to_string
from django.utils import timezone
from django.views import defaults

from topictree_site.jobs.models import Tick
from topictree_site.jobs.queues import open_queue
from topictree_site.jobs.troubles import passing_trouble
from topictree_site.library.models import Document
from topictree_site.library.originals import storage_name

logger = logging.getLogger(__name__)

PATHS = ("/health/", "/health")
REMEMBERED_SECONDS = 2  # anybody may ask, so asking often must cost nothing
LEAST_FREE_BYTES = 2**28
WORKERS_SILENCE = timedelta(minutes=3)  # each minute one of them runs the schedules
SECONDS_TO_ANSWER = 1

Handler = Callable[[HttpRequest], HttpResponseBase]


class _Probe:
    """Asks something that may hang, as a bucket or a share does, without holding up the request."""

    def __init__(self) -> None:
        self._thread: threading.Thread | None = None
        self._turn = threading.Lock()
        self._answer = False

    def ask(self, question: Callable[[], bool]) -> bool:
        def note_answer() -> None:
            self._answer = _passes(question)

        with self._turn:
            if not (self._thread and self._thread.is_alive()):
                self._thread = threading.Thread(target=note_answer, daemon=True)
                self._thread.start()
        self._thread.join(SECONDS_TO_ANSWER)
        return self._answer and not self._thread.is_alive()


_disk, _storage = _Probe(), _Probe()


def health_middleware(get_response: Handler) -> Handler:
    """Not a view: a load balancer asks by any host name, over plain HTTP, and without a session."""

    def answer(request: HttpRequest) -> HttpResponseBase:
        if request.path_info not in PATHS:
            return get_response(request)
        checks = _checks(int(time.monotonic() / REMEMBERED_SECONDS))
        status = "ok" if all(checks.values()) else "degraded" if checks["database"] else "down"
        return JsonResponse(
            {"status": status, "checks": checks},
            status=503 if status == "down" else 200,
            headers={"Cache-Control": "no-store"},
        )

    return answer


def server_error(request: HttpRequest) -> HttpResponse:
    """The page for an exception. One that will pass is named."""
    if trouble := passing_trouble(sys.exception()):
        return HttpResponse(render_to_string("503.html", {"trouble": trouble}), status=503, headers={"Retry-After": 30})
    return defaults.server_error(request)


@lru_cache(maxsize=1)
def _checks(_moment: int) -> dict[str, bool]:
    return {
        "database": _passes(Tick.objects.exists, for_its_answer=False),
        "disk": _disk.ask(_has_room),
        "files": _passes(_finds_an_original),
        "queue": _passes(lambda: open_queue().has_messages(), for_its_answer=False),
        "workers": _passes(Tick.objects.filter(at__gt=timezone.now() - WORKERS_SILENCE).exists),
    }


def _passes(check: Callable[[], bool], *, for_its_answer: bool = True) -> bool:
    try:
        return check() or not for_its_answer
    except Exception as error:
        logger.warning("A health check failed: %r", error)
        return False


def _has_room() -> bool:
    folders = [folder for folder in (settings.DATA_DIR, settings.MEDIA_ROOT) if os.path.isdir(folder)]
    return all(shutil.disk_usage(folder).free >= LEAST_FREE_BYTES for folder in folders)


def _finds_an_original() -> bool:
    """A machine that was given another folder or bucket than the others does not."""
    digest = Document.objects.filter(original__gt="").order_by("original").values_list("original", flat=True).first()
    return _storage.ask(lambda: default_storage.exists(storage_name(digest or "none")) or not digest)
