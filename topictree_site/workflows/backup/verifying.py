"""Checks the stored originals against the hashes that they are named after."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from django.core.files.storage import default_storage
from django.utils.translation import gettext as _

from topictree_site.library.batches import batches
from topictree_site.library.models import Document, Version
from topictree_site.library.originals import digest_in, digest_of
from topictree_site.workflows.backup.files import for_each_file, noted, original_names


class Finding(NamedTuple):
    fault: str
    document: Document
    version: Version | None


def fault_of(name: str) -> str:
    """Blank if the stored original is sound."""
    try:
        with default_storage.open(name) as file:
            return "" if digest_of(file) == digest_in(name) else _("damaged")
    except FileNotFoundError:
        return _("missing")
    except OSError as error:
        return _("unreadable (%(cause)s)") % {"cause": error.strerror or error}


def count_originals() -> int:
    return sum(1 for _name in original_names())


def faults(progress: Callable[..., None]) -> Iterator[tuple[str, str]]:
    """The name in the storage and the fault of each original that is not sound."""
    stage = _("Checking the originals")
    with noted(original_names()) as (names, total):
        for done, (name, fault) in enumerate(for_each_file(lambda name: (name, fault_of(name)), names)):
            progress(stage, done / total)
            if fault:
                yield name, fault


def findings(progress: Callable[..., None]) -> Iterator[Finding]:
    """Asked after the file was read, so that one that was erased meanwhile is not reported."""
    for batch in batches(faults(progress), 200):
        yield from _holders({digest_in(name): fault for name, fault in batch})


def _holders(fault_by_digest: dict[str, str]) -> Iterator[Finding]:
    holding = {"original__in": fault_by_digest, "original__gt": ""}
    for document in Document.objects.filter(**holding).select_related("collection").order_by("pk"):
        yield Finding(fault_by_digest[document.original], document, None)
    for version in Version.objects.filter(**holding).select_related("document__collection").defer("content"):
        yield Finding(fault_by_digest[version.original], version.document, version)
