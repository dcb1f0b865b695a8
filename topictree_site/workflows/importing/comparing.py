"""Compares arrivals with what is stored: each is unchanged, changed, moved, erased or new.

Whether a document has moved out of a list, a ZIP file or a mailbox is known only when all of the source has
been read. An arrival for which that matters waits in the ledger, and is compared again at the end.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from django.db import transaction

from topictree_site.library.models import Document
from topictree_site.library.originals import discard_unused
from topictree_site.library.turns import bulk_turn
from topictree_site.readers.problems import PASSING_CAUSES
from topictree_site.readers.record import Record
from topictree_site.trees.bulk import update_rows
from topictree_site.workflows.importing.arrivals import Arrival
from topictree_site.workflows.importing.awaited import Fate
from topictree_site.workflows.importing.destinations import Destination
from topictree_site.workflows.importing.erasures import Erasures
from topictree_site.workflows.importing.ledger import Ledger
from topictree_site.workflows.importing.reporting import Reporter
from topictree_site.workflows.importing.stamps import forget_files
from topictree_site.workflows.importing.succession import Succession
from topictree_site.workflows.importing.traces import Trace, stored_traces, trace_of

_OPENED_ALL_THE_SAME = ("no_text", "needs_ocr", "cut")

_Stored = tuple[int, str, datetime | None, str]  # the id, the fingerprint, since when it is gone, the source path
_Twin = tuple[int, int, datetime | None, int]  # the id, the source, since when it is gone, the readership


@dataclass(slots=True)
class Batch:
    new: list[Arrival] = field(default_factory=list)
    changed: dict[int, Arrival] = field(default_factory=dict)  # by the id of the stored document
    # By an arrival's id: of the stored documents that it may stem from, and whose readers it must not exceed.
    earlier_readerships: defaultdict[str, set[int]] = field(default_factory=lambda: defaultdict(set))

    @property
    def arrivals(self) -> list[Arrival]:
        return [*self.new, *self.changed.values()]


class Comparison:
    def __init__(self, reporter: Reporter, destination: Destination, ledger: Ledger) -> None:
        self._reporter, self._destination, self._ledger = reporter, destination, ledger
        self._source, self._awaited = destination.source, ledger.awaited
        self._succession = Succession(self._source)
        self.erasures = Erasures(self._source, ledger, self._succession)
        # Imports that could add candidates run in turn, so a first import need not look for any.
        self._is_first = not (self._source.is_upload or destination.candidates().exists() or self.erasures.exist())
        self._is_settled = False

    def sort(self, arrivals: Sequence[Arrival]) -> Batch:
        """Counts the arrivals that change nothing, and gives those that are to be written now."""
        has_erasures = not self._is_first and self.erasures.exist()
        erased = self.erasures.in_their_place(arrivals) if has_erasures else set()
        for arrival in arrivals:
            if arrival.record.problem and not self._is_first:
                self._spare_parts(arrival)
            if arrival.record.id in erased or arrival.record.problem == "in_use":
                _drop_original(arrival)
        wanted = [each for each in arrivals if each.record.id not in erased]
        if self._is_first:
            return Batch(wanted)
        batch = Batch()
        own, twins = self._counterparts(wanted)
        self._sort_known([(each, own[each.record.id]) for each in wanted if each.record.id in own], batch)
        unknown = self._take_over([each for each in wanted if each.record.id not in own], twins, batch)
        if has_erasures or self._awaited.has_any():
            self._sort_unknown(unknown, batch, has_erasures)
        else:
            batch.new += unknown
        return batch

    def settle(self) -> Iterator[Arrival]:
        """Call it when the whole source has been sorted. It gives the arrivals that waited, to be sorted again."""
        self._is_settled = True
        if self._awaited.has_waiting():
            if self.erasures.exist():
                self._ledger.note_unchanged_files_as_met()
            yield from self._awaited.settle()

    def _spare_parts(self, arrival: Arrival) -> None:
        """What cannot be seen is not gone."""
        record = arrival.record
        was_emptied = record.problem == "empty" and arrival.size  # a sound archive with nothing in it
        if record.filename and record.problem not in _OPENED_ALL_THE_SAME and not was_emptied:
            self._awaited.spare_parts_of(record.id)

    def _counterparts(self, arrivals: Sequence[Arrival]) -> tuple[dict[str, _Stored], dict[str, list[_Twin]]]:
        """By id: this source's documents, and the very same ones of other sources."""
        fingerprints = {arrival.record.id: arrival.fingerprint for arrival in arrivals}
        rows = (
            self._destination.candidates()
            .filter(source_id__in=list(fingerprints))
            .values_list("source_id", "pk", "source", "fingerprint", "gone_at", "source_path", "readership")
        )
        own: dict[str, _Stored] = {}
        twins = defaultdict(list)
        for key, pk, source, fingerprint, gone_at, source_path, readership in rows:
            if source == self._source.pk:
                own[key] = pk, fingerprint, gone_at, source_path
            elif source and fingerprint == fingerprints[key]:
                twins[key].append((pk, source, gone_at, readership))
        return self._with_namesakes(arrivals, own) if self._source.is_upload else own, twins

    def _with_namesakes(self, arrivals: Sequence[Arrival], own: dict[str, _Stored]) -> dict[str, _Stored]:
        """The file of the same name in the same folder goes before one that was moved away from there."""
        namesakes = self._destination.namesakes(arrivals)
        found: dict[str, _Stored] = {}
        for arrival in sorted(arrivals, key=lambda each: each.record.id not in namesakes):
            key = arrival.record.id
            stored, namesake = own.get(key), namesakes.get(key)
            if namesake and not (stored and stored[0] == namesake.pk):
                # Its fingerprint tells of the way it came, so only the bytes can be compared.
                fingerprint = arrival.fingerprint if namesake.original == arrival.original else ""
                stored = namesake.pk, fingerprint, None, self._destination.source_path(key)
            # Two files of one upload must not become versions of each other. No file's id starts with a slash.
            if stored and (not arrival.record.filename or self._ledger.claim(f"/{stored[0]}") == 1):
                found[key] = stored
        return found

    def _sort_known(self, pairs: list[tuple[Arrival, _Stored]], batch: Batch) -> None:
        self._awaited.arrived(stored[0] for _arrival, stored in pairs)
        changed, misdirected = {}, []
        for arrival, (pk, fingerprint, gone_at, source_path) in pairs:
            record = arrival.record
            if (fingerprint == arrival.fingerprint and not gone_at) or record.problem in PASSING_CAUSES:
                self._count_unchanged(arrival, pk)
                if source_path != self._destination.source_path(record.id):
                    misdirected.append((record.id, pk))
            else:
                changed[pk] = arrival
        self._redirect(misdirected)
        if not self._source.is_upload:
            self._note_replaced(changed, batch)
        batch.changed |= changed

    def _note_replaced(self, changed: dict[int, Arrival], batch: Batch) -> None:
        """A file may have been moved over another, or have made way for one. Takes out those that must wait."""
        traces = {pk: trace_of(arrival) for pk, arrival in changed.items()}
        replaced = [row for row in stored_traces(changed) if row[2].contents != traces[row[0]].contents]
        self._awaited.note(replaced, Fate.REPLACED)
        # Rows share texts too often for that to say where a known row's new text comes from.
        for pk in (pk for pk, _readership, trace in replaced if trace.is_file):
            if self._awaited.expects_contents_of(traces[pk]):
                self._awaited.let_wait(changed.pop(pk))
            else:
                batch.earlier_readerships[traces[pk].key] |= self._awaited.readerships_like(traces[pk], by_name=False)

    def _take_over(self, arrivals: list[Arrival], twins: dict[str, list[_Twin]], batch: Batch) -> list[Arrival]:
        """Takes the very same documents from a source that no longer has them. Gives the other arrivals."""
        rest, taken, keys_by_source = [], [], defaultdict(list)
        for arrival in arrivals:
            key = arrival.record.id
            for pk, source, gone_at, readership in twins.get(key, ()):
                if gone_at:
                    batch.changed[pk] = arrival
                elif source not in self._succession.others:
                    self._count_unchanged(arrival, pk)
                    taken.append((key, pk))
                else:
                    batch.earlier_readerships[key].add(readership)
                    continue
                keys_by_source[source].append(key)
                break
            else:
                rest.append(arrival)
        for source, keys in keys_by_source.items():
            forget_files(source, keys)  # should it come back, it must bring them again
        self._redirect(taken)
        return rest

    def _sort_unknown(self, arrivals: list[Arrival], batch: Batch, has_erasures: bool) -> None:
        traces = list(map(trace_of, arrivals))
        like_erased = self.erasures.alike(traces) if has_erasures and traces else set()
        added = []
        for arrival, trace in zip(arrivals, traces, strict=True):
            if _is_damaged_message(arrival.record):  # it may be what is left of the mailbox's other messages
                self._awaited.spare_parts_of(trace.key.rpartition("/")[0])
            if trace.key in like_erased and not self._is_settled:
                self._awaited.let_wait(arrival, rival=trace)
            elif pk := self._awaited.take_moved(trace):
                batch.changed[pk] = arrival
            elif not self._is_settled and self._may_have_moved(trace):
                self._awaited.let_wait(arrival)
            elif trace.key in like_erased and self.erasures.has_moved_to(trace):
                _drop_original(arrival)
            else:
                batch.new.append(arrival)
                added.append(trace)
        # A document that was both moved and edited looks new, but must not gain readers by that.
        for trace in added if self._is_settled else ():
            batch.earlier_readerships[trace.key] |= self._awaited.readerships_like(trace, by_name=True)

    def _may_have_moved(self, trace: Trace) -> bool:
        # The rows that have yet to come are not traced, so a new row could be any of them.
        return self._awaited.resembles(trace) if trace.is_file else self._awaited.has_any()

    def _count_unchanged(self, arrival: Arrival, document_id: int) -> None:
        self._reporter.report.unchanged += 1
        self._reporter.note_record(arrival.record, document_id)

    def _redirect(self, documents: list[tuple[str, int]]) -> None:
        """They are only reached by another path, so their text and its index stay as they are."""
        if documents:
            rows = [(self._source.pk, self._destination.source_path(key), pk) for key, pk in documents]
            with bulk_turn(), transaction.atomic():
                update_rows(Document, ["source", "source_path"], rows)


def _is_damaged_message(record: Record) -> bool:
    """Unlike a file, a mailbox's message has an id that does not end with its name."""
    return record.problem == "damaged" and record.type == "eml" and not record.id.endswith(record.filename)


def _drop_original(arrival: Arrival) -> None:
    if arrival.original:
        discard_unused([arrival.original])
        arrival.original, arrival.size = "", 0
