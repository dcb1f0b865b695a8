"""A tree as real folders with the original files in them, in a directory or a ZIP file."""

import io
import os
import shutil
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import IO, NamedTuple

from django.utils import timezone

from topictree_site.library.batches import batches
from topictree_site.library.models import DocumentText
from topictree_site.library.originals import open_original
from topictree_site.trees.export.listing import COLUMNS, Describer, Details, entries
from topictree_site.trees.export.names import Directory, extension_of
from topictree_site.trees.export.outline import Outline
from topictree_site.trees.export.spreadsheet import as_csv, csv_lines

# macOS takes paths of 1,024 bytes. What lies deeper than this goes into the last folder that fits.
LONGEST_FOLDER_PATH_BYTES = 600
_CHUNK = 1 << 20
_DOCUMENTS_A_QUERY = 200
_ZIP_YEARS = range(1980, 2108)


class _Item(NamedTuple):
    path: str  # a folder's ends with a slash
    content: IO[bytes] | None = None
    modified: datetime | None = None


def write_directory(outline: Outline, target: Path, progress: Callable[[float], None] = lambda _fraction: None) -> None:
    """Raises FileExistsError rather than overwrite anything."""
    target.mkdir(parents=True, exist_ok=True)
    for item in _items(outline, progress):
        path = target / item.path
        if item.content is None:
            path.mkdir()
            continue
        with item.content, path.open("xb") as file:
            shutil.copyfileobj(item.content, file, _CHUNK)
        if item.modified:
            with suppress(OSError, OverflowError):  # not every file system takes every date
                os.utime(path, (item.modified.timestamp(),) * 2)


def zipped(outline: Outline, progress: Callable[[float], None] = lambda _fraction: None) -> Iterator[bytes]:
    """The ZIP file piece by piece, as it is made."""
    outlet = _Outlet()
    with zipfile.ZipFile(outlet, "w") as archive:
        for item in _items(outline, progress):
            date = timezone.localtime(item.modified)  # a ZIP file knows no time zones
            date = date if date.year in _ZIP_YEARS else timezone.localtime()
            info = zipfile.ZipInfo(item.path, date.timetuple()[:6])
            if item.content is None:
                info.external_attr = 0o40755 << 16 | 0x10
                archive.writestr(info, b"")
                continue
            info.external_attr = 0o644 << 16
            info.compress_type = zipfile.ZIP_DEFLATED
            info.file_size = item.content.seek(0, os.SEEK_END)
            item.content.seek(0)
            with item.content, archive.open(info, "w") as member:
                while chunk := item.content.read(_CHUNK):
                    member.write(chunk)
                    if len(outlet.written) >= _CHUNK:
                        yield outlet.take()
    yield outlet.take()


class _Outlet(io.RawIOBase):
    def __init__(self) -> None:
        self.written = bytearray()

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self.written += data
        return len(data)

    def take(self) -> bytes:
        taken, self.written = bytes(self.written), bytearray()
        return taken


def _items(outline: Outline, progress: Callable[[float], None]) -> Iterator[_Item]:
    """Folders before what is in them, and the manifest last."""
    directories: dict[str, Directory] = defaultdict(Directory)
    manifest_name = directories[""].name("manifest", ".csv")
    paths = [""]
    for topic in outline.tree.topics[1:]:
        path = paths[topic.parent]
        if len(path.encode()) <= LONGEST_FOLDER_PATH_BYTES:
            path += directories[path].name(str(topic.labels[outline.labeller])) + "/"
            yield _Item(path)
        paths.append(path)

    describer, total = Describer(outline), outline.tree.sizes()[0]
    dossier_paths: dict[str, str] = {}
    with tempfile.TemporaryFile() as manifest:
        manifest.writelines(as_csv([(*COLUMNS, "file")]))
        for done, batch in enumerate(batches(entries(outline), _DOCUMENTS_A_QUERY)):
            progress(done * _DOCUMENTS_A_QUERY / total)
            texts = DocumentText.objects.filter(pk__in=[e.document.pk for e in batch if not e.document.original])
            contents = dict(texts.values_list("pk", "content"))
            rows = []
            for entry in batch:
                path, document = paths[entry.topic], entry.document
                if entry.dossier and entry.dossier not in dossier_paths:
                    name = directories[path].name(describer.dossier_name(entry))
                    dossier_paths[entry.dossier] = f"{path}{name}/"
                    yield _Item(dossier_paths[entry.dossier])
                path = dossier_paths.get(entry.dossier, path)
                content, extension = _file_of(document, contents.get(document.pk))
                is_repeated = extension and document.title.lower().endswith(extension.lower())
                stem = document.title[: -len(extension)] if is_repeated else document.title
                path += directories[path].name(stem, extension)
                rows.append((*describer.row(entry), path))
                yield _Item(path, content, document.modified)
            manifest.writelines(csv_lines(rows))
        manifest.seek(0)
        yield _Item(manifest_name, manifest)


def _file_of(document: Details, content: str | None) -> tuple[IO[bytes], str]:
    """The original with its extension or, where there is none, a text file."""
    if document.original:
        try:
            return open_original(document.original), extension_of(document.filename)
        except FileNotFoundError:  # the manifest shows it as a text file
            content = DocumentText.objects.filter(pk=document.pk).values_list("content", flat=True).first()
    parts = (document.title, "; ".join(document.authors), "; ".join(document.tags), content)
    return io.BytesIO(("\n\n".join(filter(None, parts)) + "\n").encode()), ".txt"
