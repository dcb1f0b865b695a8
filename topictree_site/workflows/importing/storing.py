"""Writes one batch of arrivals: new documents, new versions and moves."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import Exists, F, Max, OuterRef
from django.utils.translation import gettext as _

from topictree_site.jobs.progress import Cancelled, JobFailed, this_attempt
from topictree_site.library.batches import batches
from topictree_site.library.counts import Place, adjust
from topictree_site.library.models import Document, DocumentText, Dossier, Folder, Version
from topictree_site.library.originals import discard_unused, settle_files
from topictree_site.library.readerships import Readerships
from topictree_site.library.search.index import add_to_index, unindex_documents
from topictree_site.library.turns import bulk_turn
from topictree_site.readers.problems import CAUSES, PASSING_CAUSES, Problem
from topictree_site.trees.bulk import locked
from topictree_site.workflows.importing.arrivals import Arrival
from topictree_site.workflows.importing.destinations import Destination
from topictree_site.workflows.importing.ledger import Ledger
from topictree_site.workflows.importing.mirror import Spot
from topictree_site.workflows.importing.models import Report, ReportedProblem, Source
from topictree_site.workflows.importing.rows import write_rows

_REMEMBERED_ARRIVALS = 20
_PROBLEMS_A_WRITE = 1000


class Batch(NamedTuple):
    new: list[Arrival]
    changed: dict[int, Arrival]  # by the id of the stored document

    @property
    def arrivals(self) -> list[Arrival]:
        return [*self.new, *self.changed.values()]


class Store:
    def __init__(self, report: Report, destination: Destination, ledger: Ledger) -> None:
        self.report, self.destination, self.ledger = report, destination, ledger
        self.source = report.source
        self.problems: list[ReportedProblem] = []
        self._readerships = Readerships(self.source.collection_id)
        self._count_changes: Counter[Place] = Counter()
        self._vacated: set[int] = set()
        # Imports that could add candidates run in turn, so a first import need not look for any.
        self._is_first = not destination.candidates().exists()

    def note(self, problem: Problem, document_id: int | None = None) -> None:
        self.note_message(problem.where, CAUSES[problem.cause], problem.detail, document_id)

    def note_message(self, where: str, message: str, detail: str, document_id: int | None) -> None:
        self.problems.append(
            ReportedProblem(
                report=self.report,
                document_id=document_id,
                where=where,
                message=message,
                detail=detail.replace("\0", "")[:200],
            )
        )
        if len(self.problems) >= _PROBLEMS_A_WRITE:
            self.save_report()

    def sort(self, arrivals: Sequence[Arrival]) -> Batch:
        """Counts the arrivals that change nothing, and gives the others, less those that were erased."""
        erased = self.destination.erased([arrival.record.id for arrival in arrivals])
        for arrival in arrivals:
            if arrival.original and (arrival.record.id in erased or arrival.record.problem == "in_use"):
                discard_unused([arrival.original])
                arrival.original, arrival.size = "", 0
        wanted = [each for each in arrivals if each.record.id not in erased]
        return Batch(wanted, {}) if self._is_first else self._compare(wanted)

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
            self._add(batch.new, drafts)
            self._update(batch.changed)
            adjust(self._count_changes)
            also()
            self.save_report()

    def _check_still_wanted(self) -> None:
        if not Source.objects.filter(pk=self.source.pk, collection__deleted=False).exists():
            raise JobFailed(_("The source or its collection has been removed."))
        # A worker that was taken for dead must not write beside its successor.
        if self.report.job and not this_attempt(self.report.job).exists():
            raise Cancelled

    def save_report(self) -> None:
        mentioned = {problem.document_id for problem in self.problems} - {None}
        with transaction.atomic():
            # A document can be erased at any moment, and its name must go with it.
            kept = {None, *Document.objects.only("pk").in_bulk(mentioned)}
            ReportedProblem.objects.bulk_create(p for p in self.problems if p.document_id in kept)
            self.report.save(update_fields=[*Report.COUNTS, "arrivals", "finished_at"])
        self.problems.clear()

    def remove_vacated_folders(self) -> None:
        """Folders that moves in the source left empty, unless somebody has made something of them."""
        idle = Folder.objects.exclude(source_path="").filter(group_ids__isnull=True, binned_at=None)
        for model, field in ((Folder, "parent"), (Document, "folder"), (Dossier, "folder"), (Source, "upload_folder")):
            idle = idle.exclude(Exists(model._default_manager.filter(**{field: OuterRef("pk")})))
        while self._vacated:
            vacated, self._vacated = self._vacated, set()
            for pks in batches(vacated, 200):
                with bulk_turn(), locked(self.source.collection_id):
                    folders = idle.filter(pk__in=pks, readership=F("parent__readership"))
                    self._vacated.update(folders.values_list("parent", flat=True))
                    folders.delete()

    def _compare(self, arrivals: Sequence[Arrival]) -> Batch:
        rows = (
            self.destination.candidates()
            .filter(source_id__in=[arrival.record.id for arrival in arrivals])
            .values_list("source_id", "pk", "source", "fingerprint", "gone_at", "source_path")
        )
        own, foreign = {}, {}
        for key, pk, source, fingerprint, gone_at, source_path in rows:
            if source == self.source.pk:
                own[key] = pk, (fingerprint, gone_at, source_path)
            else:
                foreign[key, fingerprint] = pk
        self.ledger.arrived(pk for pk, _ in own.values())
        new, changed = [], {}
        for arrival in arrivals:
            record = arrival.record
            if record.id in own:
                pk, state = own[record.id]
                current = arrival.fingerprint, None, self.destination.source_path(record.id)
                if state == current or record.problem in PASSING_CAUSES:
                    self.report.unchanged += 1
                    self._note_problem(arrival, pk)
                else:
                    changed[pk] = arrival
            elif match := foreign.get((record.id, arrival.fingerprint)) or self._moved(arrival):
                # The very same document from another path: the drive was mounted elsewhere.
                changed[match] = arrival
            else:
                new.append(arrival)
        return Batch(new, changed)

    def _moved(self, arrival: Arrival) -> int | None:
        if not arrival.original:
            return None
        return self.ledger.take_moved(arrival.original, arrival.record.filename)

    def _note_problem(self, arrival: Arrival, document_id: int) -> None:
        record = arrival.record
        if record.problem:
            self.note(Problem(record.id, record.problem, record.detail), document_id)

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

    def _add(self, arrivals: Sequence[Arrival], drafts: list[dict[str, Any]]) -> None:
        if not arrivals:
            return
        spots = self.destination.folders(dict.fromkeys(arrival.record.folder for arrival in arrivals))
        for draft, arrival in zip(drafts, arrivals, strict=True):
            folder_id, readership_id, binned_at = spots[arrival.record.folder]
            readership_id = self._readership_of_new(arrival, readership_id)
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
        self.report.added += len(added)
        self.report.arrivals += list(added)[: _REMEMBERED_ARRIVALS - len(self.report.arrivals)]

    def _write_texts(self, arrivals: dict[int, Arrival]) -> None:
        texts = []
        for pk, arrival in arrivals.items():
            said = {"attributes": arrival.record.extra, "content": arrival.record.content}
            texts.append({"document_id": pk, "analysis": arrival.analysed().resource, **said})
            self._note_problem(arrival, pk)
        write_rows(DocumentText, texts, numbered=True)
        add_to_index({pk: arrival.analysed().index_rows for pk, arrival in arrivals.items()})

    def _readership_of_new(self, arrival: Arrival, readership: int) -> int:
        """A file that was both moved and edited looks new, but must not gain readers by that."""
        if arrival.record.filename and not self._is_first:
            for earlier in self.ledger.readerships_of_missing(arrival.record.filename):
                readership = self._readerships.narrowest(readership, earlier)
        return readership

    def _update(self, arrivals: dict[int, Arrival]) -> None:
        if not arrivals:
            return
        # Read again under the lock: somebody may have edited them since they were sorted.
        documents = Document.objects.select_for_update().in_bulk(arrivals)
        old_texts = DocumentText.objects.in_bulk(documents)
        movable = {pk for pk, each in documents.items() if "folder" not in each.edited and not each.binned_at}
        spots = self.destination.folders(sorted({arrivals[pk].record.folder for pk in movable}))
        versions = []
        rewritten, narrowed = set(), set()
        for pk, document in documents.items():
            arrival, old_text = arrivals[pk], old_texts[pk]
            standing = document.readership_id, document.binned_at
            is_moved = pk in movable and self._move(document, spots[arrival.record.folder])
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
