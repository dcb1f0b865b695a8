"""Writes one batch of arrivals: new documents, new versions and moves."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import reduce
from typing import Any

from django.db.models import Max
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from topictree_site.jobs.progress import Cancelled, JobFailed, this_attempt
from topictree_site.library.counts import Place, adjust
from topictree_site.library.models import Document, DocumentText, Version
from topictree_site.library.originals import settle_files
from topictree_site.library.readerships import Readerships
from topictree_site.library.search.index import add_to_index, unindex_documents
from topictree_site.library.turns import bulk_turn
from topictree_site.readers.problems import CAUSES
from topictree_site.trees.bulk import locked
from topictree_site.trees.origins import note_moves_in_source
from topictree_site.workflows.importing.arrivals import Arrival
from topictree_site.workflows.importing.comparing import Batch
from topictree_site.workflows.importing.destinations import Destination
from topictree_site.workflows.importing.mirror import Spot, remove_if_idle
from topictree_site.workflows.importing.models import Source
from topictree_site.workflows.importing.reporting import Reporter
from topictree_site.workflows.importing.rows import write_rows

_REMEMBERED_ARRIVALS = 20
_RESTRICTION_KEPT = gettext_noop(
    "It has fewer readers than its folder, because it has the name or the contents of a restricted document "
    "that was elsewhere before."
)


class Store:
    def __init__(self, reporter: Reporter, destination: Destination) -> None:
        self.reporter, self.destination = reporter, destination
        self.report, self.source = reporter.report, reporter.report.source
        self._readerships = Readerships(self.source.collection_id)
        self._count_changes: Counter[Place] = Counter()
        self._vacated: set[int] = set()

    def write(self, batch: Batch, also: Callable[[], None] = lambda: None) -> None:
        """Stores the batch in one transaction, in which it `also` calls that."""
        for arrival in batch.arrivals:
            arrival.analysed()
        if any(arrival.original for arrival in batch.arrivals):
            settle_files()
        drafts = [self._values(arrival) for arrival in batch.new]
        with bulk_turn(), locked(self.source.collection_id):
            self._check_still_wanted()
            self._count_changes.clear()
            self._add(batch, drafts)
            self._update(batch)
            adjust(self._count_changes)
            also()
            self.reporter.save()

    def _check_still_wanted(self) -> None:
        if not Source.objects.filter(pk=self.source.pk, collection__deleted=False).exists():
            raise JobFailed(_("The source or its collection has been removed."))
        # A worker that was taken for dead must not write beside its successor.
        if self.report.job and not this_attempt(self.report.job).exists():
            raise Cancelled

    def remove_vacated_folders(self) -> None:
        remove_if_idle(self.source.collection_id, self._vacated)

    def _values(self, arrival: Arrival) -> dict[str, Any]:
        record = arrival.record
        return {
            "title": record.title,
            "authors": list(record.authors),
            "tags": list(record.tags),
            "type": record.type,
            "modified": arrival.modified,
            "language": arrival.analysed().language,
            "problem": CAUSES.get(record.problem, ""),
            "original": arrival.original,
            "filename": record.filename,
            "size": arrival.size,
            "source": self.source.pk,
            "source_id": record.id,
            "source_path": self.destination.source_path(record.id),
            "fingerprint": arrival.fingerprint,
            "gone_at": None,
        }

    def _add(self, batch: Batch, drafts: list[dict[str, Any]]) -> None:
        if not (arrivals := batch.new):
            return
        narrowed = []
        spots = self.destination.folders(dict.fromkeys(arrival.record.folder for arrival in arrivals))
        for draft, arrival in zip(drafts, arrivals, strict=True):
            folder_id, readership_id, binned_at = spots[arrival.record.folder]
            if earlier := batch.earlier_readerships.get(arrival.record.id):
                readership_id = self._narrowest(readership_id, earlier)
                if readership_id != spots[arrival.record.folder].readership_id:
                    narrowed.append(arrival.record.id)
            draft.update(
                collection_id=self.source.collection_id,
                folder_id=folder_id,
                readership_id=readership_id,
                binned_at=binned_at,
            )
            if not binned_at:
                self._count_changes[folder_id, readership_id] += 1
        last = Document.objects.aggregate(last=Max("pk", default=0))["last"]
        write_rows(Document, drafts, numbered=False)
        ids = dict(Document.objects.filter(source=self.source.pk, pk__gt=last).values_list("source_id", "pk"))
        added = {ids[arrival.record.id]: arrival for arrival in arrivals}
        self._write_texts(added)
        for key in narrowed:
            self.reporter.note_message(key, _RESTRICTION_KEPT, "", ids[key])
        self.report.added += len(added)
        self.report.arrivals += list(added)[: _REMEMBERED_ARRIVALS - len(self.report.arrivals)]

    def _write_texts(self, arrivals: dict[int, Arrival]) -> None:
        texts = []
        for pk, arrival in arrivals.items():
            said = {"attributes": arrival.record.extra, "content": arrival.record.content}
            texts.append({"document_id": pk, "analysis": arrival.analysed().resource, **said})
            self.reporter.note_record(arrival.record, pk)
        write_rows(DocumentText, texts, numbered=True)
        add_to_index({pk: arrival.analysed().index_rows for pk, arrival in arrivals.items()})

    def _narrowest(self, readership_id: int, others: Iterable[int]) -> int:
        return reduce(self._readerships.narrowest, others, readership_id)

    def _update(self, batch: Batch) -> None:
        if not (arrivals := batch.changed):
            return
        # Read again under the lock: somebody may have edited them since they were sorted.
        documents = Document.objects.select_for_update().in_bulk(arrivals)
        old_texts = DocumentText.objects.in_bulk(documents)
        movable = {pk for pk, each in documents.items() if "folder" not in each.edited and not each.binned_at}
        # The others stay where they are, but take on the restrictions of their new place in the source.
        staying = () if self.source.is_upload else documents.keys() - movable
        displaced = note_moves_in_source({pk: arrivals[pk].record.folder for pk in staying})
        spots = self.destination.folders(sorted({arrivals[pk].record.folder for pk in movable | displaced}))
        versions = []
        rewritten, narrowed = set(), set()
        for pk, document in documents.items():
            arrival, old_text = arrivals[pk], old_texts[pk]
            standing = document.readership_id, document.binned_at
            is_moved = pk in movable and self._move(document, spots[arrival.record.folder])
            if pk in displaced:
                self._narrow(document, [spots[arrival.record.folder].readership_id])
            is_narrower = is_moved and document.readership_id != spots[arrival.record.folder].readership_id
            if self._narrow(document, batch.earlier_readerships.get(arrival.record.id, ())) or is_narrower:
                self.reporter.note_message(arrival.record.id, _RESTRICTION_KEPT, "", pk)
            if _is_new_version(document, old_text, arrival):
                versions.append(_version(document, old_text))
                self.report.updated += 1
            elif is_moved or document.source_id != arrival.record.id:
                self.report.moved += 1
            elif document.fingerprint != arrival.fingerprint or document.gone_at:
                self.report.updated += 1
            else:
                self.report.unchanged += 1
            _keep_edits(document, old_text, arrival)
            for name, value in self._values(arrival).items():
                if name not in document.edited:
                    setattr(document, name, value)
            if bytes(old_text.analysis) != arrival.analysed().resource:
                rewritten.add(pk)
            if standing != (document.readership_id, document.binned_at):
                narrowed.add(pk)
        Version.objects.bulk_create(versions)
        write_rows(Document, list(map(vars, documents.values())), numbered=True)
        unindex_documents(documents)
        self._write_texts({pk: arrivals[pk] for pk in sorted(documents)})
        for pks, edited in ((rewritten, True), (narrowed - rewritten, False)):
            if pks and self.source.collection.builds.exists():
                from topictree_site.workflows.filing import documents_changed  # loads the builder

                documents_changed(self.source.collection, sorted(pks), edited=edited)

    def _move(self, document: Document, spot: Spot) -> bool:
        if spot.folder_id == document.folder_id:
            return False
        self._count(document, -1)
        self._vacated.add(document.folder_id)
        document.folder_id, document.binned_at = spot.folder_id, spot.binned_at
        document.readership_id = self._readerships.narrowest(document.readership_id, spot.readership_id)
        self._count(document, +1)
        return True

    def _narrow(self, document: Document, earlier_readerships: Iterable[int]) -> bool:
        if (narrowest := self._narrowest(document.readership_id, earlier_readerships)) == document.readership_id:
            return False
        self._count(document, -1)
        document.readership_id = narrowest
        self._count(document, +1)
        return True

    def _count(self, document: Document, change: int) -> None:
        if not document.binned_at:
            self._count_changes[document.folder_id, document.readership_id] += change


def _is_new_version(document: Document, text: DocumentText, arrival: Arrival) -> bool:
    if document.original or arrival.original:
        return bool(document.original) and document.original != arrival.original
    return text.content != arrival.record.content


def _version(document: Document, text: DocumentText) -> Version:
    kept = ("title", "modified", "original", "filename", "size")
    values = {name: getattr(document, name) for name in kept}
    return Version(document_id=document.pk, content=text.content, **values)


def _keep_edits(document: Document, text: DocumentText, arrival: Arrival) -> None:
    """Lets what was edited on the site stand in for what the source says."""
    record = arrival.record
    for name in document.edited:
        field, _, attribute = name.partition(".")
        if attribute:
            record.extra.pop(attribute, None)
            if attribute in text.attributes:
                record.extra[attribute] = text.attributes[attribute]
        elif field == "modified":
            record.modified = document.modified.isoformat() if document.modified else ""
        elif field != "folder":
            setattr(record, field, getattr(document, field))
    if set(document.edited) - {"folder"}:
        arrival.analysis = None
