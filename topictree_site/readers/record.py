"""The one shape that every source is read into."""

from collections.abc import Sequence
from dataclasses import dataclass, field


@dataclass(slots=True)
class Record:
    id: str
    title: str
    authors: Sequence[str] = ()
    tags: Sequence[str] = ()
    content: str = ""
    folder: str = ""  # names joined by "/"; empty at the top
    modified: str = ""  # an ISO date, or date and time
    type: str = ""
    extra: dict[str, list[str]] = field(default_factory=dict)  # further columns or keys
    # The rest is set only for files.
    filename: str = ""
    original: str = ""  # where the bytes are, until the next record is asked for
    stored_title: str = ""  # as the file has it, junk or not
    attachments: Sequence[str] = ()
    problem: str = ""  # a key of problems.CAUSES
    detail: str = ""

    def attributes(self) -> dict[str, str | Sequence[str]]:
        """What the builder may see: never the id or the folder."""
        return {
            **self.extra,
            "title": self.title,
            "authors": self.authors,
            "tags": self.tags,
            "content": self.content,
        }
