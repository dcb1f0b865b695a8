from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.utils.translation import gettext as _

from clustering.settings import METHODS
from topictree_site.jobs.progress import JobFailed
from topictree_site.library.collections import choose_collection
from topictree_site.library.errors import Refused
from topictree_site.trees.drift import document_count
from topictree_site.trees.export.outline import operator
from topictree_site.trees.report import orphans
from topictree_site.workflows.rebuilding import last_settings, rebuild_now


class Command(BaseCommand):
    help = "Build a collection's tree, with the settings last used, and make it live."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--collection", metavar="NAME", help="needed if there are several")
        parser.add_argument("--method", choices=METHODS, help="default: that of the live tree")
        parser.add_argument("--afresh", action="store_true", help="do not start from the live tree")

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            collection = choose_collection(options["collection"])
            settings = last_settings(collection, options["method"])
            build = rebuild_now(collection, settings, afresh=options["afresh"])
        except (Refused, JobFailed) as error:
            raise CommandError(error) from error
        summary = _(
            "{collection}: build {number} is live. "
            "Documents: {documents:,}. Topics: {topics:,}. Seconds: {seconds:.1f}."
        )
        self.stdout.write(
            summary.format(
                collection=collection,
                number=build.number,
                documents=document_count(build),
                topics=build.topics.exclude(parent=None).count(),
                seconds=build.duration.total_seconds(),
            )
        )
        if count := orphans(collection, operator()).count():
            warning = _("Corrections whose topic is gone: {count}. See the Corrections page.")
            self.stderr.write(warning.format(count=count))
