"""An mbox file: each message becomes a file of its own."""

import hashlib
import re
from collections.abc import Iterator
from email.parser import BytesHeaderParser
from itertools import chain, pairwise, takewhile
from pathlib import Path

from ..parsed import Parsed, Part
from .mail import header_text

# The standard `mailbox` opens its file for writing, and splits at any line that starts "From ".
# Not all programs quote such a line in a text, so a separator must end in a date, and a header must follow.
_SEPARATOR = re.compile(
    r"(?:\xef\xbb\xbf)?From (?=.*\d{4}).*\d:\d\d(?: +[A-Z\d+(][A-Z\d:+()-]*| -\d{4})*(?: remote from \S+)?\s*$"
)
_HEADER = re.compile(r"[!-9;-~]+:|>From ")  # the second is the separator of an earlier delivery
_QUOTED_FROM = re.compile(r">+From ")


def read(path: Path) -> Parsed:
    return Parsed(parts=map(_part, _messages(path)), only_parts=True)


def _messages(path: Path) -> Iterator[list[str]]:
    lines: list[str] = []
    with path.open(encoding="latin-1", newline="") as file:  # every byte stays as it is
        for line, following in pairwise(chain(file, ["", ""])):
            if line and not (_SEPARATOR.match(line) and _HEADER.match(following)):
                lines.append(line[1:] if _QUOTED_FROM.match(line) else line)
                continue
            while lines and not lines[-1].strip():
                lines.pop()
            if lines:
                yield lines
            lines = []


def _part(lines: list[str]) -> Part:
    data = "".join(lines).encode("latin-1")
    block = "".join(takewhile(str.strip, lines)).encode("latin-1")
    headers = {name.lower(): value for name, value in BytesHeaderParser().parsebytes(block).raw_items()}
    # A message keeps its id when others are added to the mailbox or taken out.
    identity = headers.get("message-id", "").strip().encode(errors="replace") or data
    subject = header_text(headers.get("subject", ""))[:100].strip() or "message"
    return Part(f"{subject}.eml", data, f"{hashlib.sha256(identity).hexdigest()[:12]}.eml")
