"""Files of no known type, which are read if they turn out to be text."""

from pathlib import Path

from ..identify import is_binary
from ..parsed import Parsed
from ..problems import Unreadable
from . import text


def read(path: Path) -> Parsed:
    with path.open("rb") as file:
        head = file.read(4096)
    if is_binary(head):
        raise Unreadable("unknown_type")
    return text.read(path)
