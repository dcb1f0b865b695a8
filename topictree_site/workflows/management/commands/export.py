import sys
from argparse import ArgumentParser
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.utils.translation import gettext as _

from topictree_site.jobs.progress import Progress
from topictree_site.jobs.terminal import progress_bar
from topictree_site.library.collections import choose_collection
from topictree_site.library.errors import Refused
from topictree_site.trees.export.folders import write_directory, zipped
from topictree_site.trees.export.listing import listed
from topictree_site.trees.export.names import export_name
from topictree_site.trees.export.outline import TREES, Outline, live_build, operator, outline_of
from topictree_site.trees.labelling import refresh_labels


class Command(BaseCommand):
    help = "Write a tree with all its documents, restricted ones too. Nothing is overwritten."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--collection", metavar="NAME", help="needed if there are several")
        parser.add_argument("--tree", choices=list(TREES), default="se", help="default: se")
        parser.add_argument(
            "--format",
            choices=["json", "xml", "csv", "folders", "zip"],
            default="json",
            help="default: json",
        )
        parser.add_argument(
            "--out",
            metavar="PATH",
            type=Path,
            help="default: standard output, or for folders and zip a name in this directory",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        format, out = options["format"], options["out"]
        if format == "folders" and out and out.suffix.lower() == ".zip":
            format = "zip"
        try:
            collection = choose_collection(options["collection"])
            if not out and format in ("folders", "zip"):
                out = Path(export_name(collection.name, options["tree"], format))
            if out:
                _check_free(out, as_directory=format == "folders")
            if options["tree"] != "manual":
                refresh_labels(live_build(collection, options["tree"]))  # there may be no worker to do it
            outline = outline_of(collection, operator(), options["tree"])
            if out:
                _write(outline, format, out)
                self.stdout.write(str(out))
            else:
                sys.stdout.buffer.writelines(listed(outline, format))
        except Refused as error:
            raise CommandError(error) from error
        except BrokenPipeError:
            raise
        except OSError as error:
            message = _("Could not write %(path)s: %(cause)s.")
            cause = {"path": error.filename or out, "cause": error.strerror}
            raise CommandError(message % cause) from error


def _check_free(out: Path, *, as_directory: bool) -> None:
    """An empty directory or file will do: there is nothing in it to lose."""
    if not out.exists():
        return
    has_content = any(out.iterdir()) if out.is_dir() else out.stat().st_size > 0
    if has_content or out.is_dir() != as_directory:
        raise Refused(_("%(path)s exists already. Choose another place with --out.") % {"path": out})


def _write(outline: Outline, format: str, out: Path) -> None:
    with progress_bar() as watcher:
        progress = partial(Progress(watcher=watcher), _("Exporting"))
        if format == "folders":
            write_directory(outline, out, progress)
        else:
            _write_file(zipped(outline, progress) if format == "zip" else listed(outline, format), out)


def _write_file(chunks: Iterable[bytes], out: Path) -> None:
    out.parent.mkdir(parents=True, exist_ok=True)
    with out.open("wb") as file:
        try:
            file.writelines(chunks)
        except BaseException:
            if out.is_file():  # half a file would be taken for a whole one
                out.unlink()
            raise
