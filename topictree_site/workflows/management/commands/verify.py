from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.utils.translation import gettext as _

from topictree_site.workflows.backup.terminal import reporting
from topictree_site.workflows.backup.verifying import Finding, count_originals, findings


class Command(BaseCommand):
    help = "Check every original against its hash, and name the documents whose original is missing or damaged."
    requires_system_checks = ()

    def handle(self, *args: Any, **options: Any) -> None:
        count = 0
        with reporting(_("The check was not finished.")) as progress:
            for finding in findings(progress):
                self.stdout.write(_line(finding))
                count += 1
        if count:
            advice = _(
                "Documents and versions without a sound original: %(count)d. "
                "`topictree restore FILE --originals` puts them back from a backup."
            )
            raise CommandError(advice % {"count": count})
        self.stdout.write(_("All originals are sound: %(count)s.") % {"count": f"{count_originals():,}"})


def _line(finding: Finding) -> str:
    document, version = finding.document, finding.version
    which = _("version replaced on %(date)s") % {"date": f"{version.replaced_at:%Y-%m-%d}"} if version else ""
    cells = (finding.fault, document.collection.name, document.pk, document.title, document.source_id, which)
    # A document's words must not steer the terminal.
    return "\t".join("".join(c if c.isprintable() else " " for c in str(cell)) for cell in cells).rstrip()
