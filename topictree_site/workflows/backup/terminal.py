"""What the three commands share."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from django.core.management.base import CommandError
from django.db import DatabaseError

from topictree_site.jobs.progress import Progress
from topictree_site.jobs.terminal import progress_bar
from topictree_site.library.errors import Refused


@contextmanager
def reporting(failure: str) -> Iterator[Progress]:
    """Shows progress, and turns whatever goes wrong into one line that begins with `failure`."""
    before = signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # so that drafts are cleared away
    try:
        with progress_bar() as watcher:
            yield Progress(watcher=watcher)
    except (Refused, DatabaseError) as error:
        raise CommandError(f"{failure} {error}") from error
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        raise CommandError(f"{failure} {place}{error.strerror or error}.") from error
    except Exception as error:
        if not type(error).__module__.startswith("boto"):  # S3's client, which is an extra
            raise
        raise CommandError(f"{failure} {error}") from error
    finally:
        signal.signal(signal.SIGTERM, before)
