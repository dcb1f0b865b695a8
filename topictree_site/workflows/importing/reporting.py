"""Keeps an import's report, and writes its problems a batch at a time."""

from django.db import transaction

from topictree_site.library.models import Document
from topictree_site.readers.problems import CAUSES, Problem
from topictree_site.readers.record import Record
from topictree_site.workflows.importing.models import Report, ReportedProblem

_PROBLEMS_A_WRITE = 1000


class Reporter:
    def __init__(self, report: Report) -> None:
        self.report = report
        self._problems: list[ReportedProblem] = []

    def note(self, problem: Problem, document_id: int | None = None) -> None:
        self.note_message(problem.where, CAUSES[problem.cause], problem.detail, document_id)

    def note_record(self, record: Record, document_id: int) -> None:
        if record.problem:
            self.note(Problem(record.id, record.problem, record.detail), document_id)

    def note_message(self, where: str, message: str, detail: str, document_id: int | None) -> None:
        self._problems.append(
            ReportedProblem(
                report=self.report,
                document_id=document_id,
                where=where,
                message=message,
                detail=detail.replace("\0", "")[:200],
            )
        )
        if len(self._problems) >= _PROBLEMS_A_WRITE:
            self.save()

    def save(self) -> None:
        mentioned = {problem.document_id for problem in self._problems} - {None}
        with transaction.atomic():
            # A document can be erased at any moment, and its name must go with it.
            kept = {None, *Document.objects.only("pk").in_bulk(mentioned)}
            ReportedProblem.objects.bulk_create(p for p in self._problems if p.document_id in kept)
            self.report.save(update_fields=[*Report.COUNTS, "arrivals", "finished_at"])
        self._problems.clear()
