"""Keeps erased documents out of later imports, wherever they move in their source."""

from collections.abc import Sequence
from functools import cached_property

from django.db.models import QuerySet

from topictree_site.library.models import Erasure
from topictree_site.readers.problems import PASSING_CAUSES
from topictree_site.workflows.importing.arrivals import Arrival
from topictree_site.workflows.importing.ledger import Ledger
from topictree_site.workflows.importing.models import Source, SourceFile
from topictree_site.workflows.importing.succession import Succession
from topictree_site.workflows.importing.traces import Trace, trace_of


class Erasures:
    """One erasure stands for one file or row: while that is in its place, another with its contents is a copy."""

    def __init__(self, source: Source, ledger: Ledger, succession: Succession) -> None:
        self._source, self._ledger, self._succession = source, ledger, succession
        self._all = Erasure.objects.filter(collection=source.collection_id)
        self._own = self._all.filter(source=source.pk)

    def exist(self) -> bool:
        """Never for an upload: whoever uploads an erased file again wants it back."""
        return not self._source.is_upload and self._all.exists()

    def in_their_place(self, arrivals: Sequence[Arrival]) -> set[str]:
        """The ids of the arrivals that were erased where they are."""
        by_digest = {Erasure.digest_of(arrival.record.id): arrival for arrival in arrivals}
        met = set()
        for erasure in self._own.filter(digest__in=by_digest):
            met.add(erasure.digest)
            if (arrival := by_digest[erasure.digest]).record.problem not in PASSING_CAUSES:
                self._follow(erasure, trace_of(arrival))
        self._ledger.note_met(met)
        return {by_digest[digest].record.id for digest in met}

    def alike(self, traces: Sequence[Trace]) -> set[str]:
        """The ids of those that have the contents of an erased document."""
        found = self._all.filter(identity__in={trace.identity for trace in traces})
        identities = set(found.values_list("identity", flat=True).distinct())
        return {trace.key for trace in traces if trace.identity in identities}

    def has_moved_to(self, trace: Trace) -> bool:
        """Whether this is an erased document that has left its place. Ask once the whole source is read."""
        digest = Erasure.digest_of(trace.key)
        if moved := self._absent(trace.identity):
            # Its old place stays barred, but no longer answers for these contents.
            self._own.filter(pk=moved).update(identity="", file_digest="")
        elif not self._inherited.filter(digest=digest, identity=trace.identity).exists():
            return False
        self._follow(Erasure(collection_id=self._source.collection_id, source=self._source.pk, digest=digest), trace)
        self._ledger.note_met([digest])
        return True

    def note_changed_files(self, path_digests: list[str]) -> None:
        """What was erased of them is in its place only if reading them gives it again."""
        if path_digests and self.exist():
            self._own.filter(file_digest__in=path_digests).update(file_digest="")

    def _absent(self, identity: str) -> int | None:
        rows = self._own.filter(identity=identity).order_by("pk").values_list("pk", "digest", "file_digest")
        return next((pk for pk, *digests in rows.iterator(20) if not self._ledger.has_met(*digests)), None)

    @cached_property
    def _inherited(self) -> QuerySet[Erasure]:
        return self._all.exclude(source__in=[self._source.pk, *self._succession.others])

    def _follow(self, erasure: Erasure, trace: Trace) -> None:
        file = self._ledger.files_of([trace.key]).get(trace.key)
        now = trace.identity, SourceFile.digest_of(file[0]) if file else ""
        if (erasure.identity, erasure.file_digest) != now:
            erasure.identity, erasure.file_digest = now
            erasure.save()
