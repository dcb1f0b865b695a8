"""The default storage: a folder in which, as in S3, a file is either whole or not there."""

import os
import secrets
from contextlib import suppress
from typing import Any

from django.core.files import File
from django.core.files.storage import FileSystemStorage


class WholeFileStorage(FileSystemStorage):
    """Saving under a name that is taken replaces that file in one step."""

    def __init__(self, **options: Any) -> None:
        super().__init__(allow_overwrite=True, **options)

    def _save(self, name: str, content: File) -> str:
        draft = f"{name}.{secrets.token_hex(4)}.part"
        try:
            super()._save(draft, content)  # type: ignore[misc]
            os.replace(self.path(draft), self.path(name))
        except BaseException:
            with suppress(OSError):
                self.delete(draft)
            raise
        return name
