"""An mbox file: each message becomes a file of its own."""

import hashlib
import mailbox
import re
from collections.abc import Iterator
from contextlib import closing
from email.parser import BytesHeaderParser
from pathlib import Path

from ..parsed import Parsed, Part
from .mail import header_text

_QUOTED_FROM = re.compile(rb"^>(>*From )", re.MULTILINE)


class _ReadOnlyMailbox(mailbox.mbox):
    def __init__(self, path: Path) -> None:
        super().__init__(path, create=False)
        # The standard class opens for writing wherever it may.
        self._file.close()  # type: ignore[has-type]
        self._file = path.open("rb")


def read(path: Path) -> Parsed:
    return Parsed(parts=_messages(path), only_parts=True, problem="damaged")


def _messages(path: Path) -> Iterator[Part]:
    with closing(_ReadOnlyMailbox(path)) as box:
        for key in box.iterkeys():
            data = _QUOTED_FROM.sub(rb"\1", box.get_bytes(key))
            header_block = re.split(rb"\r?\n\r?\n", data, maxsplit=1)[0]
            raw_headers = BytesHeaderParser().parsebytes(header_block).raw_items()
            headers = {name.lower(): value for name, value in raw_headers}
            # A message keeps its id when others are added to the mailbox or taken out.
            identity = headers.get("message-id", "").strip().encode(errors="replace") or data
            subject = header_text(headers.get("subject", ""))[:100].strip() or "message"
            yield Part(f"{subject}.eml", data, f"{hashlib.sha256(identity).hexdigest()[:12]}.eml")
