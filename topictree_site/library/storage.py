"""The default storage: a folder in which, as in S3, a file is either whole or not there."""

import ctypes
import os
from contextlib import suppress
from typing import IO, Any

from django.core.files import File
from django.core.files.storage import FileSystemStorage

_LARGE_BYTES = 2**18


class WholeFileStorage(FileSystemStorage):
    """For the site's own account alone. Saving under a name that is taken replaces that file in one step."""

    def __init__(self, **options: Any) -> None:
        super().__init__(allow_overwrite=True, **options)

    def save(self, name: str | None, content: IO[Any], max_length: int | None = None) -> str:
        # Django's own checks the name three times, which takes longer than writing a small file.
        assert name
        path = self.path(name)  # refuses one that leads out of the folder
        draft = f"{path}.{os.urandom(4).hex()}.part"
        try:
            with open(draft, "xb", opener=self._create) as file:
                file.writelines(File(content).chunks(_LARGE_BYTES))
                if file.tell() > _LARGE_BYTES and hasattr(os, "posix_fadvise"):
                    # This has the disk start on it now, so that `settle` finds little left to wait for.
                    os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            os.replace(draft, path)
        except BaseException:
            with suppress(OSError):
                os.unlink(draft)
            raise
        return name

    def _create(self, path: str, flags: int) -> int:
        try:
            return os.open(path, flags, 0o600)
        except FileNotFoundError:
            os.makedirs(self.location, 0o700, exist_ok=True)
            os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
            return os.open(path, flags, 0o600)

    def settle(self) -> None:
        """Waits until what was saved would outlast a power cut. One call is far cheaper than an fsync a file."""
        sync_file_system = getattr(ctypes.CDLL(None, use_errno=True), "syncfs", None)
        if sync_file_system is None:
            os.sync()
        elif os.path.isdir(self.location):
            folder = os.open(self.location, os.O_RDONLY)
            try:
                if sync_file_system(folder):
                    raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), self.location)
            finally:
                os.close(folder)
