"""Outlook messages (MSG), with their attachments."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from oxmsg import Message

from ..parsed import Parsed, Part
from . import html
from .mail import sender_names

_SUBMIT_TIME = 0x0039
_SENDER_NAME = 0x0C1A
_SHOWN_IN_BODY = 0x3714, 4


def read(path: Path) -> Parsed:
    message: Any = Message.load(str(path))
    sender = message.properties.str_prop_value(_SENDER_NAME)
    parts = list(_attachments(message))
    return Parsed(
        message.body or html.parse(message.html_body or "").content,
        message.subject,
        authors=[sender] if sender else sender_names(message.sender or ""),
        modified=message.properties.date_prop_value(_SUBMIT_TIME) or message.sent_date,
        parts=parts,
        trust_title=True,
        needs_text=not parts,
    )


def _attachments(message: Any) -> Iterator[Part]:
    flags, shown = _SHOWN_IN_BODY
    for attachment in message.attachments:
        is_shown = (attachment.properties.int_prop_value(flags) or 0) & shown
        if attachment.attached_by_value and not is_shown:
            yield Part(attachment.file_name or "attachment", attachment.file_bytes or b"")
