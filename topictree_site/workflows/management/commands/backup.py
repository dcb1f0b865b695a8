import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.utils.translation import gettext as _

from topictree_site.workflows.backup.terminal import reporting
from topictree_site.workflows.backup.writing import back_up, back_up_to


class Command(BaseCommand):
    help = "Write the database, the originals and the secret key into one archive. The site can keep running."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", help="a tar file; - is standard output")
        parser.add_argument("--replace", action="store_true", help="replace an earlier backup, once this one is whole")

    def handle(self, *args: Any, **options: Any) -> None:
        is_piped = options["file"] == "-"
        if is_piped and sys.stdout.isatty():
            raise CommandError(_("A backup is not written to a terminal. Name a file, or use a pipe."))
        with reporting(_("No backup was made.")) as progress:
            if is_piped:
                summary = back_up(sys.stdout.buffer, progress)
                sys.stdout.buffer.flush()
            else:
                summary = back_up_to(Path(options["file"]), progress, replace=options["replace"])
        if not is_piped:
            line = _("Backed up to %(path)s. Documents: %(documents)s. Files: %(files)s.")
            counts = {"documents": f"{summary.documents:,}", "files": f"{summary.files:,}"}
            self.stdout.write(line % {"path": summary.path, **counts})
        if summary.faulty:
            warning = _(
                "The backup was made, but originals are missing or damaged in the storage: %(count)d. "
                "Keep your earlier backups, and run `topictree verify`."
            )
            raise CommandError(warning % {"count": summary.faulty}, returncode=3)
