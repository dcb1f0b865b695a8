"""What every import does, whether it reads a list (`lists`) or files (`files`)."""

from collections.abc import Callable, Iterator
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _

from topictree_site.library.batches import IDS_A_QUERY, batches
from topictree_site.library.models import Document
from topictree_site.library.turns import bulk_turn
from topictree_site.workflows.importing.arrivals import Arrival
from topictree_site.workflows.importing.awaited import Fate
from topictree_site.workflows.importing.comparing import Batch, Comparison
from topictree_site.workflows.importing.destinations import Destination
from topictree_site.workflows.importing.ledger import Ledger
from topictree_site.workflows.importing.models import Report
from topictree_site.workflows.importing.reporting import Reporter
from topictree_site.workflows.importing.storing import Store
from topictree_site.workflows.importing.succession import Succession

# A batch holds the write lock for about a tenth of a second.
BATCH_DOCUMENTS = 1000
BATCH_CHARACTERS = 2_000_000


class Importer:
    """Every batch is committed as it fills, so that an interrupted import resumes."""

    def __init__(self, report: Report, destination: Destination, progress: Callable[..., None]) -> None:
        self.report, self.source, self.progress = report, report.source, progress
        succession = Succession(self.source)
        self.ledger = Ledger(self.source, succession)
        self.reporter = Reporter(report)
        self.comparison = Comparison(self.reporter, destination, self.ledger, succession)
        self.store = Store(self.reporter, destination)
        self._gathered: list[Arrival] = []
        self._characters = 0
        self._received = 0

    def close(self) -> None:
        self.ledger.close()

    def _gather(self, arrival: Arrival) -> bool:
        """Whether the batch is full with it."""
        self._gathered.append(arrival)
        self._characters += len(arrival.record.content)
        self._received += 1
        return len(self._gathered) >= BATCH_DOCUMENTS or self._characters >= BATCH_CHARACTERS

    def _sort_gathered(self) -> Batch:
        arrivals, self._gathered, self._characters = self._gathered, [], 0
        return self.comparison.sort(arrivals)

    def _batches_that_waited(self) -> Iterator[Batch]:
        for arrival in self.comparison.settle():
            if self._gather(arrival):
                self.progress(_("Comparing with the last import"), 1)
                yield self._sort_gathered()
        if self._gathered:
            yield self._sort_gathered()

    def _advance(self, fraction: float) -> None:
        self.progress(_("Reading documents"), fraction, f"{self._received:,}")

    def _stored(self, *fields: str) -> Iterator[list[Any]]:
        """The source's documents, a page at a time. An upload makes no claim on earlier ones."""
        if self.source.is_upload:
            return
        # By id alone: the index on the collection would have every page sorted afresh.
        documents = Document.objects.filter(source=self.source.pk).order_by("pk")
        last = 0
        while rows := list(documents.filter(pk__gt=last).values_list("pk", *fields)[:IDS_A_QUERY]):
            self.progress(_("Comparing with the last import"), 0)
            yield rows
            last = rows[-1][0]

    def _mark_gone(self) -> None:
        for pks in batches(self.ledger.awaited.with_fate(Fate.EXPECTED, Fate.MISSING), BATCH_DOCUMENTS):
            with bulk_turn():
                self.report.gone += Document.objects.filter(pk__in=pks, gone_at=None).update(gone_at=timezone.now())
        for pks in batches(self.ledger.awaited.with_fate(Fate.UNSEEN)):
            self.report.unchanged += Document.objects.filter(pk__in=pks, gone_at=None).count()

    def _save_erasures(self) -> None:
        self.report.kept_out = self.ledger.erasures.save()

    def _finish(self) -> None:
        self.store.remove_vacated_folders()
        self.reporter.save()
