"""The folder that holds the database, the originals and the secret key."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured


def open_data_folder(project: Path) -> Path:
    folder = Path(os.environ.get("TOPICTREE_DATA") or _default(project)).expanduser().resolve()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(
            f"The data folder {folder} cannot be made: {error.strerror}. Name another with TOPICTREE_DATA."
        ) from error
    return folder


def stored_secret_key(folder: Path) -> str:
    path = folder / "secret-key"
    if not path.exists():
        # Linking a finished file lets processes that start together agree on one key.
        with tempfile.NamedTemporaryFile("w", dir=folder) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            os.link(draft.name, path)
    return path.read_text().strip()


def _default(project: Path) -> Path:
    if (project / "manage.py").exists():
        return project / "data"
    return Path(os.environ.get("XDG_DATA_HOME") or "~/.local/share") / "topictree"
