"""What can go wrong with a source or a file, in words for the person who imports it."""

import errno
from collections.abc import Callable
from typing import NamedTuple

from .limits import MB


def gettext_noop(message: str) -> str:
    """Mark a message for translation; the site translates it when it is shown."""
    return message


CAUSES = {
    "unknown_type": gettext_noop("Text cannot be read from this type of file."),
    "password": gettext_noop("It needs a password. Import an unlocked copy to search inside it."),
    "damaged": gettext_noop("It is damaged or incomplete."),
    "empty": gettext_noop("The file is empty."),
    "no_text": gettext_noop("It contains no text."),
    "needs_ocr": gettext_noop("It is a scan. Install Tesseract to read its text."),
    "ocr_language": gettext_noop(
        "It is a scan, and Tesseract lacks the chosen language. "
        "Install it, or set TOPICTREE_OCR_LANGUAGES to names such as deu+eng."
    ),
    "ocr_failed": gettext_noop("Tesseract failed on a scanned page or took too long, so that page's text is missing."),
    "damaged_page": gettext_noop("A page is damaged, so its text is missing."),
    "cut": gettext_noop("It is very long, so only its beginning was read."),
    "too_large": gettext_noop("It is over the size limit for reading, so it was stored without its text."),
    "too_large_to_store": gettext_noop("It is over the size limit for storing, so only its name was taken."),
    "no_room": gettext_noop("The server has no room for it, so only its name was taken. The next import tries again."),
    "left_packed": gettext_noop("It is damaged or packed in an unknown way, so it was kept as a ZIP file of its own."),
    "expands": gettext_noop("It unpacks to more than the limit, so it was not opened."),
    "nested": gettext_noop("It lies inside too many archives or mails, so it was not opened."),
    "pixels": gettext_noop("The picture has more pixels than the limit."),
    "timeout": gettext_noop("Reading it took longer than the time limit."),
    "memory": gettext_noop("Reading it took more than the memory limit."),
    "crash": gettext_noop("The reader crashed on it."),
    "inaccessible": gettext_noop("It could not be opened."),
    "in_use": gettext_noop("It changed while it was read. The next import will take it."),
    "link": gettext_noop("It is a link that leads out of the source, so it was not followed."),
    "bad_line": gettext_noop("This line is not a valid record, so it was not imported."),
    "extra_cells": gettext_noop(
        "This line has more cells than the header, so it was not imported. "
        "Put quotation marks around text that contains the separator."
    ),
    "hidden_sheet": gettext_noop("This sheet is hidden, so it was not imported."),
    "headerless_sheet": gettext_noop(
        "This sheet has no header with a Title or Content column, so it was not imported."
    ),
    "bad_date": gettext_noop("Its date is not clear and was left out. Write it as YYYY-MM-DD."),
    "repeated_id": gettext_noop("Its id was already used, so it was given another."),
}


# The file is there but could not be had this time; it is tried again by the next import.
PASSING_CAUSES = ("inaccessible", "in_use", "no_room")


class Problem(NamedTuple):
    where: str
    cause: str
    detail: str = ""

    def __str__(self) -> str:
        detail = f" ({self.detail})" if self.detail else ""
        return f"{self.where}: {CAUSES[self.cause]}{detail}"


OnProblem = Callable[[Problem], None]


class SourceError(ValueError):
    """The source as a whole cannot be read."""

    def __init__(self, template: str, **values: object) -> None:
        super().__init__(template % values)
        self.template = template
        self.values = values
        self.cause = ""

    @classmethod
    def about(cls, name: str, cause: str) -> "SourceError":
        error = cls("%(name)s: %(cause)s", name=name, cause=CAUSES[cause])
        error.cause = cause
        return error

    @classmethod
    def too_large(cls, name: str, limit_bytes: int) -> "SourceError":
        template = gettext_noop("%(name)s is larger than %(limit)d MB. Split it, or use JSON Lines.")
        return cls(template, name=name, limit=limit_bytes // MB)


class Unreadable(Exception):
    """One file cannot be read; `cause` is a key of CAUSES."""

    def __init__(self, cause: str, detail: str = "") -> None:
        super().__init__(cause, detail)
        self.cause = cause
        self.detail = detail


def is_disk_full(error: Exception) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def raise_if_disk_full(error: Exception) -> None:
    """That is no fault of the file."""
    if is_disk_full(error):
        raise error
