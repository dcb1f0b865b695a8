"""The folder that holds the database, the originals and the secret key."""

import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from django.core.exceptions import ImproperlyConfigured

SECRET_KEY_FILE = "secret-key"


def open_data_folder(project: Path) -> Path:
    folder = Path(os.environ.get("TOPICTREE_DATA") or _default(project)).expanduser().resolve()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        _make_private_database(folder)
    except OSError as error:
        raise ImproperlyConfigured(
            f"The data folder {folder} cannot be made: {error.strerror}. Name another with TOPICTREE_DATA."
        ) from error
    return folder


def stored_secret_key(folder: Path) -> str:
    path = folder / SECRET_KEY_FILE
    if not path.exists():
        # Linking a finished file lets processes that start together agree on one key.
        with tempfile.NamedTemporaryFile("w", dir=folder) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            os.link(draft.name, path)
    return path.read_text().strip()


@contextmanager
def written_whole(path: Path) -> Iterator[IO[bytes]]:
    """A file that only its owner can read, and that takes the name once it is complete and on the disk."""
    with tempfile.NamedTemporaryFile(
        dir=path.parent, prefix=f"{path.name[:50]}.", suffix=".part", delete=False
    ) as draft:
        try:
            yield draft
            draft.flush()
            os.fsync(draft.fileno())
            os.replace(draft.name, path)
        except BaseException:
            os.unlink(draft.name)
            raise
    sync_folder(path.parent)


def sync_folder(folder: Path) -> None:
    """Makes a renaming in it outlast a power cut, where the file system can."""
    with suppress(OSError):
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)


def _make_private_database(folder: Path) -> None:
    """SQLite would make its file for all to read, and the folder may have been made with the usual rights."""
    database = folder / "topictree.sqlite3"
    if not os.environ.get("DATABASE_URL") and not database.exists():
        database.touch(mode=0o600)


def _default(project: Path) -> Path:
    if (project / "manage.py").exists():
        return project / "data"
    return Path(os.environ.get("XDG_DATA_HOME") or "~/.local/share") / "topictree"
