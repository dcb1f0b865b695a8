"""Erasure for good: of documents, and of whole collections."""

import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import chain

from django.db import connection, transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from topictree_site.jobs.models import Job
from topictree_site.jobs.progress import Progress
from topictree_site.jobs.running import cancel, enqueue
from topictree_site.library import log
from topictree_site.library.batches import batches
from topictree_site.library.models import Collection, Document, Dossier, Erasure, User, Version
from topictree_site.library.originals import discard_unused
from topictree_site.library.paths import line_down_to
from topictree_site.library.search import unindex_documents
from topictree_site.library.search.compacting import compact_index
from topictree_site.library.turns import bulk_turn
from topictree_site.trees.pruning import delete_builds
from topictree_site.workflows.filing import documents_changed
from topictree_site.workflows.importing.models import SourceFile
from topictree_site.workflows.importing.traces import stored_traces

ERASED_AT_ONCE = 2_000
_FILES_A_QUERY = 200
_JOURNAL_SECONDS = 30


def erase(collection: Collection, document_ids: Sequence[int]) -> None:
    """Erases a batch of binned documents, so that no import brings them back. Call it in a transaction."""
    documents = Document.objects.filter(pk__in=document_ids)
    Erasure.objects.bulk_create(_erasures(collection, document_ids))
    dossiers = set(documents.exclude(dossier=None).values_list("dossier", flat=True))
    _delete(document_ids)
    emptied = Dossier.objects.filter(pk__in=dossiers, documents=None)
    log.forget(Dossier, emptied.values_list("pk", flat=True))
    emptied.delete()
    documents_changed(collection, document_ids)


def _erasures(collection: Collection, document_ids: Sequence[int]) -> Iterator[Erasure]:
    imported = Document.objects.filter(pk__in=document_ids, source__in=collection.sources.filter(upload_folder=None))
    sources = {pk: source for pk, source in imported.values_list("pk", "source") if source}
    for batch in batches(stored_traces(sources), _FILES_A_QUERY):
        # The id of a part starts with the path of the file that holds it.
        lines = {each.pk: list(map(SourceFile.digest_of, line_down_to(each.trace.key))) for each in batch}
        files = SourceFile.objects.filter(source__in=set(sources.values()), path_digest__in={*chain(*lines.values())})
        known = set(files.values_list("source", "path_digest"))
        for pk, _readers, trace, is_gone in batch:
            yield Erasure(
                collection=collection,
                source=sources[pk],
                digest=Erasure.digest_of(trace.key),
                identity=trace.identity,
                file_digest=next((each for each in reversed(lines[pk]) if (sources[pk], each) in known), ""),
                state=Erasure.State.AWAY if is_gone else Erasure.State.IN_PLACE,
            )


def start_scrubbing() -> None:
    enqueue(scrub, {}, title=_("Clearing erased text from the disk"), lock="scrub")


def scrub(progress: Progress) -> None:
    """The job: the search index and SQLite's journal would both keep deleted words for a while."""
    compact_index()
    deadline = time.monotonic() + _JOURNAL_SECONDS
    while not empty_journal() and time.monotonic() < deadline:  # after that, it is left to the hourly tidying
        progress(_("Waiting for another job"), 0.5)
        time.sleep(1)


def empty_journal() -> bool:
    """False while somebody, such as a backup, still reads from SQLite's journal."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        return True
    # On a connection with little patience: every writer would wait for as long as this does.
    with closing(sqlite3.connect(connection.settings_dict["NAME"], timeout=0.2)) as own:
        is_busy, *_pages = own.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    return not is_busy


@transaction.atomic
def delete_collection(user: User, collection: Collection) -> Job:
    """It is gone for everybody at once; the job that is returned removes what it held."""
    collection.deleted = True
    collection.save(update_fields=["deleted"])
    for job in Job.objects.active().filter(collection_id=collection.pk):
        cancel(job)
    log.record(user, gettext_noop("Deleted a collection"), collection)
    return start_purging(collection)


def start_purging(collection: Collection) -> Job:
    title = _("Deleting %(collection)s") % {"collection": collection}
    return enqueue(purge, {"collection_id": collection.pk}, title=title, lock=f"purge:{collection.pk}")


def purge(progress: Progress, collection_id: int) -> None:
    """The job. It works a batch at a time, so that others can write in between."""
    if not (collection := Collection.objects.filter(pk=collection_id, deleted=True).first()):
        return
    jobs = Job.objects.filter(collection_id=collection_id)
    while running := list(jobs.active()):
        progress(_("Waiting for another job"), 0)
        for job in running:
            cancel(job)
        time.sleep(0.2)
    delete_builds(collection)
    total, done = collection.documents.count(), 0
    while batch := list(collection.documents.values_list("pk", flat=True)[:ERASED_AT_ONCE]):
        progress(_("Erasing"), done / max(total, done + 1))
        with bulk_turn(), transaction.atomic():
            _delete(batch)
        done += len(batch)
    with transaction.atomic():
        jobs.delete()
        log.forget_contents(collection)
        collection.delete()
    scrub(progress)


def _delete(document_ids: Sequence[int]) -> None:
    documents = Document.objects.filter(pk__in=document_ids)
    originals = {
        *documents.values_list("original", flat=True),
        *Version.objects.filter(document__in=document_ids).values_list("original", flat=True),
    }
    unindex_documents(document_ids)
    documents.only("pk").delete()
    log.forget(Document, document_ids)
    discard_unused(originals)
