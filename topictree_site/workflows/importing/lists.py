"""Imports a table or JSON Lines."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path

from django.db import connection

from topictree_site.readers.children import Children, Lost, core_count
from topictree_site.readers.limits import DEFAULT_LIMITS
from topictree_site.readers.problems import Problem
from topictree_site.readers.record import Record
from topictree_site.readers.sources import read_list
from topictree_site.workflows.importing.analysis import analyse_batch
from topictree_site.workflows.importing.arrivals import receive
from topictree_site.workflows.importing.comparing import Batch
from topictree_site.workflows.importing.importer import Importer

_LOST_LINES = ("bad_line", "extra_cells")
_BATCHES_ALONE = 2  # a short list is done before a child would have started
_MOST_CHILDREN = 3  # more would only wait for the writing


class ListImporter(Importer):
    def import_list(self, path: Path) -> None:
        for rows in self._stored():
            self.ledger.awaited.expect_untraced(pk for (pk,) in rows)
        is_whole = True

        def note(problem: Problem) -> None:
            nonlocal is_whole
            if is_whole and problem.cause in _LOST_LINES:
                is_whole = False
                self.ledger.erasures.spare()
            self.reporter.note(problem)

        records = read_list(path, note, self.source.date_order, self._advance, self.ledger.claim)
        for batch in _analysed(batch for batch in self._batches(records) if batch.arrivals):
            self.store.write(batch)
        # A line that could not be read may be one of the documents that seem to be gone.
        if is_whole:
            self._mark_gone()
        self._save_erasures()
        self._finish()

    def _batches(self, records: Iterable[Record]) -> Iterator[Batch]:
        for record in records:
            if self._gather(receive(record)):
                yield self._sort_gathered()
        yield self._sort_gathered()
        yield from self._batches_that_waited()


def _analysed(batches: Iterator[Batch]) -> Iterator[Batch]:
    """Children analyse the next batches while the caller writes this one. What they miss, `Store.write` does."""
    yield from islice(batches, _BATCHES_ALONE if core_count() > 1 else None)
    under_way: dict[int, Batch] = {}

    def tasks() -> Iterator[tuple[int, list[Record]]]:
        for number, batch in enumerate(batches):
            under_way[number] = batch
            yield number, [arrival.record for arrival in batch.arrivals]

    work = partial(analyse_batch, connection.vendor)
    with closing(Children(work, DEFAULT_LIMITS, min(core_count() - 1, _MOST_CHILDREN))) as children:
        for answers in children.answers(tasks()):
            for (number, _records), analyses in answers:
                batch = under_way.pop(number)
                if not isinstance(analyses, Lost):
                    for arrival, analysis in zip(batch.arrivals, analyses, strict=True):
                        arrival.analysis = analysis
                yield batch
