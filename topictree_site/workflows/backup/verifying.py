"""Checks the stored originals against the hashes that they are named after."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from django.core.files.storage import default_storage
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from topictree_site.library.batches import batches
from topictree_site.library.models import Document, Version
from topictree_site.library.originals import digest_in, digest_of, storage_name
from topictree_site.workflows.backup.threads import for_each_file

_PREFIXES = [f"{number:02x}" for number in range(256)]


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
    return _digests().count()


def faults(progress: Callable[..., None]) -> Iterator[tuple[str, str]]:
    """The name in the storage and the fault of each original that is not sound."""
    for number, prefix in enumerate(_PREFIXES):
        progress(_("Checking the originals"), number / len(_PREFIXES))
        names = [storage_name(digest) for digest in _digests(prefix)]
        yield from ((name, fault) for name, fault in zip(names, for_each_file(fault_of, names), strict=True) if fault)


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


def _digests(prefix: str = "") -> "QuerySet[Document, str]":
    # A range, which an index serves in both databases. "g" follows every hexadecimal digit.
    within = Q(original__gt="") & Q(original__gte=prefix, original__lt=f"{prefix}g")
    documents = Document.objects.filter(within).values_list("original", flat=True)
    return documents.union(Version.objects.filter(within).order_by().values_list("original", flat=True))
