"""What the reader of one format finds in one file."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple


class Part(NamedTuple):
    """A file inside another: an attachment, a message of a mailbox, a card."""

    name: str
    data: bytes
    key: str = ""  # tells it from the other parts at every import; by default its name


@dataclass(slots=True)
class Parsed:
    content: str = ""
    title: str = ""  # as stored
    heading: str = ""  # stands in for a missing or junk title
    authors: Sequence[str] = ()
    tags: Sequence[str] = ()
    modified: object = ""  # in any spelling that dates.stored_date knows
    problem: str = ""
    parts: Iterable[Part] = ()
    only_parts: bool = False  # the file is a container, and no document itself
    trust_title: bool = False  # a person wrote it, as with a mail's subject
    needs_text: bool = True  # false where having no text is normal, as with photos
