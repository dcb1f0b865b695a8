"""Tells the arrivals that were erased from those that only share a place or their contents with an erased one."""

from topictree_site.library.models import Document
from topictree_site.readers.problems import PASSING_CAUSES
from topictree_site.workflows.importing.arrivals import Arrival, drop_original
from topictree_site.workflows.importing.awaited import Turn
from topictree_site.workflows.importing.ledger import Ledger
from topictree_site.workflows.importing.models import Report
from topictree_site.workflows.importing.traces import Trace, stored_traces, trace_of


class Screen:
    def __init__(self, report: Report, ledger: Ledger) -> None:
        self._ledger, self._awaited, self._erasures = ledger, ledger.awaited, ledger.erasures
        self._earlier = Document.objects.filter(source=report.source.pk, added_at__lt=report.created_at)

    def passes(self, arrival: Arrival, document_id: int | None, moved: dict[int, Arrival]) -> bool:
        """If not, it is kept out, or waits, or is entered in `moved`. `document_id` is the document in its place."""
        trace = trace_of(arrival)
        has_erased_contents = self._erasures.have_contents_of(trace)
        if not (has_erased_contents or self._erasures.hold_place_of(trace)):
            return True
        file_digest = self._ledger.file_digest_of(trace.key)
        if self._erasures.meet(trace, file_digest, is_readable=arrival.record.problem not in PASSING_CAUSES):
            drop_original(arrival)
            return False
        stored = next(stored_traces([document_id]), None) if document_id else None
        has_them_already = stored is not None and stored.trace.identity == trace.identity
        if stored and has_them_already and not stored.is_gone:
            return True
        if not self._awaited.is_settled:
            rival = trace if has_erased_contents and not stored else None
            self._awaited.let_wait(arrival, Turn.FIRST if has_erased_contents else Turn.AFTER_MOVES, rival)
            return False
        if not has_erased_contents:
            if self._was_stored_elsewhere(arrival, trace):
                return True
            self._erasures.add_edit(trace, file_digest)
        elif not stored and (pk := self._awaited.take_moved(trace, even_gone=False)):
            moved[pk] = arrival
            return False
        elif not self._erasures.have_lost_contents_of(trace) and (
            # A copy from before the erasure has come back, has made way for a file, or has replaced one.
            has_them_already or self._awaited.has_replaced(trace) or (stored and self._awaited.misses(trace))
        ):
            return True
        else:
            self._erasures.follow(trace, file_digest)
        drop_original(arrival)
        return False

    def _was_stored_elsewhere(self, arrival: Arrival, trace: Trace) -> bool:
        """Then it was moved or copied over the erased file, and is no edit of it."""
        if self._awaited.misses(trace) or self._awaited.has_replaced(trace):
            return True
        return bool(arrival.size) and self._earlier.filter(original=arrival.original, original__gt="").exists()
