import sys
from argparse import ArgumentParser
from io import TextIOWrapper
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.utils import timezone
from django.utils.translation import gettext as _

from topictree_site.jobs.progress import JobFailed
from topictree_site.library.collections import choose_collection
from topictree_site.library.errors import Refused
from topictree_site.readers.dates import DAY_FIRST, MONTH_FIRST
from topictree_site.workflows.importing.models import Report, Schedule
from topictree_site.workflows.importing.running import checked_path, import_now

_SCHEDULES = {schedule.name.lower(): schedule.value for schedule in Schedule}


class Command(BaseCommand):
    help = "Store the documents of a source, and their folders. Run it again to take in changes."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("source", help="a folder, a ZIP file, a table or JSON Lines")
        parser.add_argument("--collection", metavar="NAME", help="made if it does not exist")
        parser.add_argument("--schedule", choices=list(_SCHEDULES), help="have the running site import it again")
        parser.add_argument("--shown-as", metavar="PATH", help=r"where people find the source, such as \\files\all")
        parser.add_argument("--dates", choices=[DAY_FIRST, MONTH_FIRST], help="how to read 01/02/2024 in a list")
        parser.add_argument("--groups", metavar="TABLE", help="a table of folders and the groups that may read them")
        parser.add_argument("--widen", action="store_true", help="let that table give stored documents more readers")
        parser.add_argument("--retry", action="store_true", help="read files that had a problem again")

    def handle(self, *args: Any, **options: Any) -> None:
        given = {
            "every_hours": _SCHEDULES.get(options["schedule"]),
            "shown_as": options["shown_as"],
            "date_order": options["dates"],
        }
        chosen = {name: value for name, value in given.items() if value is not None}
        started = timezone.now()
        try:
            path = checked_path(options["source"])
            wishes = {"retry": options["retry"], "widen": options["widen"]}
            if options["groups"]:
                from topictree_site.workflows.importing.access import read_access_table

                wishes["access"] = read_access_table(options["groups"])
            name = path.name if path.is_dir() else path.name.partition(".")[0]
            collection = choose_collection(options["collection"], create_as=name or _("Documents"))
        except Refused as error:
            raise CommandError(error) from error
        try:
            report = import_now(collection, path, wishes=wishes, **chosen)
        except (Refused, JobFailed) as error:
            if collection.created_at >= started and not collection.documents.exists():
                collection.delete()  # or later commands would have to be told which one is meant
            raise CommandError(error) from error
        self._print(report)

    def _print(self, report: Report) -> None:
        if isinstance(sys.stdout, TextIOWrapper):  # a terminal may lack a file name's letters
            sys.stdout.reconfigure(errors="backslashreplace")
        counts = [*report.counts, (_("with a problem"), report.problems.count())]
        summary = ", ".join(f"{count:,} {label}" for label, count in counts)
        self.stdout.write(f"{report.source.collection}: {summary}")
        for problem in report.problems.iterator():
            self.stdout.write(f"  {problem}")
