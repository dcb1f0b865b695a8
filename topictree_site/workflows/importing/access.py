"""The table of folders and groups that can come with an import."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.utils.translation import gettext as _

from topictree_site.jobs.progress import JobFailed
from topictree_site.library.errors import Refused
from topictree_site.library.folder_groups import FolderGroups, read_folder_groups
from topictree_site.readers.problems import SourceError
from topictree_site.readers.sources import existing
from topictree_site.readers.tables import read_cells
from topictree_site.workflows.importing.messages import explain
from topictree_site.workflows.importing.models import Report
from topictree_site.workflows.restricting import WouldWiden, apply_folder_groups, finish_folder_groups


def read_access_table(path: str | Path) -> FolderGroups:
    def looks_like_the_header(cells: list[str]) -> int:
        return any(cell.strip().casefold() in ("group", "groups") for cell in cells)

    try:
        return read_folder_groups(read_cells(existing(path), looks_like_the_header))
    except SourceError as error:
        raise Refused(explain(error)) from error


@contextmanager
def applied(table: FolderGroups, report: Report, widen: bool) -> Iterator[None]:
    """Restricts before any document is stored, and shares only once all of them are."""
    collection = report.source.collection
    try:
        apply_folder_groups(collection, table, report.user, widen=widen)
        yield
        finish_folder_groups(collection, table, report.user)
    except WouldWiden as error:
        advice = _("Nothing was imported. If that is meant, confirm that access may widen (--widen).")
        raise JobFailed(f"{error} {advice}") from error
    except Refused as error:
        raise JobFailed(str(error)) from error
