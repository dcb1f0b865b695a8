"""Compares arrivals with what is stored: each is unchanged, changed, moved, erased or new.

Whether a document has moved out of a list, a ZIP file or a mailbox is known only when all of the source has
been read. An arrival for which that matters waits in the ledger, and is compared again at the end.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from django.db import transaction
from django.db.models import Max

from topictree_site.library.models import Document
from topictree_site.library.turns import bulk_turn
from topictree_site.readers.problems import PASSING_CAUSES
from topictree_site.readers.record import Record
from topictree_site.trees.bulk import update_rows
from topictree_site.workflows.importing.arrivals import Arrival, drop_original
from topictree_site.workflows.importing.awaited import Turn
from topictree_site.workflows.importing.destinations import Destination
from topictree_site.workflows.importing.ledger import Ledger
from topictree_site.workflows.importing.reporting import Reporter
from topictree_site.workflows.importing.screening import Screen
from topictree_site.workflows.importing.stamps import forget_files
from topictree_site.workflows.importing.succession import Succession
from topictree_site.workflows.importing.traces import Trace, replaced_traces, stored_traces, trace_of

_OPENED_ALL_THE_SAME = ("no_text", "needs_ocr", "cut")

_Stored = tuple[int, str, datetime | None, str]  # the id, the fingerprint, since when it is gone, the source path
_Twin = tuple[int, int, datetime | None, int]  # the id, the source, since when it is gone, the readership
_Doubtful = tuple[Trace, bool]  # an arrival that may stem from elsewhere, and whether it looks like an edit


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
    def __init__(self, reporter: Reporter, destination: Destination, ledger: Ledger, succession: Succession) -> None:
        self._reporter, self._destination, self._ledger = reporter, destination, ledger
        self._source, self._awaited = destination.source, ledger.awaited
        self._succession = succession
        self._erasures, self._screen = ledger.erasures, Screen(reporter.report, ledger)
        # Imports that could add candidates run in turn, so a first import need not look for any.
        self._is_first = not (self._source.is_upload or destination.candidates().exists() or self._erasures.exist)
        if not (self._is_first or self._source.is_upload):
            # An import that was interrupted may have replaced contents, and not got to where they went.
            finished = self._source.reports.aggregate(last=Max("finished_at"))["last"]
            self._awaited.note_replaced(replaced_traces(self._source.pk, since=finished))

    def sort(self, arrivals: Sequence[Arrival]) -> Batch:
        """Counts the arrivals that change nothing, and gives those that are to be written now."""
        for arrival in arrivals:
            if arrival.record.problem and not self._is_first:
                self._spare_parts(arrival)
            if arrival.record.problem == "in_use":
                drop_original(arrival)
        if self._is_first:
            return Batch(list(arrivals))
        batch = Batch()
        own, twins = self._counterparts(arrivals)
        rest = self._take_over(arrivals, {key: twins[key] for key in twins.keys() - own.keys()}, batch)
        self._erasures.catch_up()
        if self._erasures.exist:
            rest = self._without_erased(rest, own, batch)
        changed = self._sort_known([(each, own[each.record.id]) for each in rest if each.record.id in own])
        doubtful = self._sort_changed(changed, batch)
        doubtful += self._sort_unknown([each for each in rest if each.record.id not in own], batch)
        # What looks new or edited may have been moved as well, and must not gain readers by that.
        for trace, is_edit in doubtful:
            batch.earlier_readerships[trace.key] |= self._awaited.readerships_like(trace, is_edit=is_edit)
        return batch

    def settle(self) -> Iterator[Arrival]:
        """Call it when the whole source has been sorted. It gives the arrivals that waited, to be sorted again."""
        if self._awaited.has_waiting():
            yield from self._awaited.settle()

    def _spare_parts(self, arrival: Arrival) -> None:
        """What cannot be seen is not gone."""
        record = arrival.record
        was_emptied = record.problem == "empty" and arrival.size  # a sound archive with nothing in it
        if record.filename and record.problem not in _OPENED_ALL_THE_SAME and not was_emptied:
            self._awaited.spare_parts_of(record.id)
            if self._erasures.exist:
                self._erasures.spare(self._ledger.file_digest_of(record.id))

    def _without_erased(self, arrivals: list[Arrival], own: dict[str, _Stored], batch: Batch) -> list[Arrival]:
        """A document that has moved away, while the arrival in its place waited, is taken out of `own`."""

        def document_in_place(key: str) -> int | None:
            if key in own and self._awaited.was_taken(own[key][0]):
                del own[key]
            return own[key][0] if key in own else None

        rest = [
            each for each in arrivals if self._screen.passes(each, document_in_place(each.record.id), batch.changed)
        ]
        for arrival in rest:  # one that came later may have taken it
            document_in_place(arrival.record.id)
        return rest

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

    def _sort_known(self, pairs: list[tuple[Arrival, _Stored]]) -> dict[int, Arrival]:
        """Gives those that have changed, by the id of their document."""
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
        return changed

    def _sort_changed(self, changed: dict[int, Arrival], batch: Batch) -> list[_Doubtful]:
        """A file may have been moved over another, or have made way for one."""
        traces = {} if self._source.is_upload else {pk: trace_of(arrival) for pk, arrival in changed.items()}
        replaced = [each for each in stored_traces(traces) if each.trace.contents != traces[each.pk].contents]
        self._awaited.note_replaced(replaced)
        doubtful = []
        for pk, _readership, _former, is_gone in replaced:
            if _is_known_by_place(changed[pk].record) and self._awaited.may_be_origin_of(traces[pk]):
                if self._awaited.is_settled:
                    doubtful.append((traces[pk], not is_gone))
                else:
                    self._awaited.let_wait(changed.pop(pk), Turn.AFTER_MOVES)
        batch.changed |= changed
        return doubtful

    def _take_over(self, arrivals: Sequence[Arrival], twins: dict[str, list[_Twin]], batch: Batch) -> list[Arrival]:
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

    def _sort_unknown(self, arrivals: list[Arrival], batch: Batch) -> list[_Doubtful]:
        if not self._awaited.has_any():
            batch.new += arrivals
            return []
        doubtful = []
        for arrival in arrivals:
            trace = trace_of(arrival)
            if _is_damaged_message(arrival.record):  # it may be what is left of the mailbox's other messages
                self._awaited.spare_parts_of(trace.key.rpartition("/")[0])
            if pk := self._awaited.take_moved(trace):
                batch.changed[pk] = arrival
            elif not self._awaited.may_be_origin_of(trace):
                batch.new.append(arrival)
            elif self._awaited.is_settled:
                batch.new.append(arrival)
                doubtful.append((trace, False))
            else:
                self._awaited.let_wait(arrival, Turn.FIRST)
        return doubtful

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


def _is_known_by_place(record: Record) -> bool:
    """Unlike a row with an id of its own, it cannot be told from another that takes its place."""
    return bool(record.filename) or record.id.startswith(f"{record.folder}/{record.title}".lstrip("/"))
