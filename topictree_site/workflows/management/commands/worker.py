from argparse import SUPPRESS, ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand
from django.utils.module_loading import autodiscover_modules

from topictree_site.jobs.worker import work
from topictree_site.workflows import housekeeping  # noqa: F401 (registers itself, and loads the builder early)
from topictree_site.workflows.serving import stop_with


class Command(BaseCommand):
    help = "Run background jobs and schedules. `serve` starts workers by itself."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--parent", type=int, help=SUPPRESS)

    def handle(self, *args: Any, **options: Any) -> None:
        autodiscover_modules("schedules")
        if options["parent"]:
            stop_with(options["parent"])
        work()
