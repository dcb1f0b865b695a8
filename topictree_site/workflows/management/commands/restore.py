from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.utils import timezone
from django.utils.translation import gettext as _

from topictree_site.workflows.backup.archive import Manifest
from topictree_site.workflows.backup.restoring import check, mend_originals, restore
from topictree_site.workflows.backup.terminal import reporting
from topictree_site.workflows.database import prepare_database


class Command(BaseCommand):
    help = "Bring everything back from a backup, into the database and the storage that the settings name."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", type=Path)
        ways = parser.add_mutually_exclusive_group()
        ways.add_argument("--replace", action="store_true", help="give up what the site holds now")
        ways.add_argument("--originals", action="store_true", help="only put back missing and damaged originals")
        ways.add_argument("--check", action="store_true", help="only tell whether the backup is whole")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["check"]:
            self._check(options["file"])
        elif options["originals"]:
            self._mend(options["file"])
        else:
            self._restore(options["file"], options["replace"])

    def _check(self, path: Path) -> None:
        with reporting(_("The backup cannot be restored.")) as progress:
            manifest = check(path, progress)
        self.stdout.write(_("The backup of %(time)s is whole.") % {"time": _time_of(manifest)})

    def _mend(self, path: Path) -> None:
        with reporting(_("Not all originals were put back.")) as progress:
            prepare_database()
            mended, left = mend_originals(path, progress)
        self.stdout.write(_("Originals put back: %(count)d.") % {"count": mended})
        if left:
            raise CommandError(_("Originals of which this backup has no sound copy: %(count)d.") % {"count": left})

    def _restore(self, path: Path, replace: bool) -> None:
        with reporting(_("Nothing was restored.")) as progress:
            restored = restore(path, progress, replace=replace)
        line = _("Restored the backup of %(time)s. Documents: %(documents)s. Files: %(files)s.")
        counts = {"documents": f"{restored.documents:,}", "files": f"{restored.files:,}"}
        self.stdout.write(line % {"time": _time_of(restored.manifest), **counts})
        for column, count in restored.altered.items():
            warning = _("Values of %(column)s that were shortened or lost a character to suit PostgreSQL: %(count)d.")
            self.stderr.write(warning % {"column": column, "count": count})
        if not restored.has_own_secret_key:
            self.stderr.write(
                _(
                    "The backup was made with another secret key. Set TOPICTREE_SECRET_KEY as it was then, "
                    "or everybody has to sign in again."
                )
            )


def _time_of(manifest: Manifest) -> str:
    return f"{timezone.localtime(manifest.made_at):%Y-%m-%d %H:%M %Z}"
