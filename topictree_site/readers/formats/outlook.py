"""Outlook messages (MSG), with their attachments."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from email.message import EmailMessage
from email.utils import format_datetime, formataddr
from typing import Any

from compressed_rtf import decompress
from oxmsg import Message
from oxmsg.attachment import Attachment
from oxmsg.storage import Storage

from ..fields import one_line
from ..parsed import Parsed, Part
from . import html, rtf
from .mail import sender_names

_SUBMIT_TIME = 0x0039
_SENDER_NAME = 0x0C1A
_RTF_BODY = 0x1009
_DISPLAY_NAME = 0x3001
_ATTACHMENT_FLAGS, _SHOWN_IN_BODY = 0x3714, 4
_INNER_ITEM = "__substg1.0_3701000D"
_PROPERTIES = "__properties_version1.0"


def read_file(file: Any) -> Parsed:
    return read_storage(Storage.from_ole(file))


def read_storage(storage: Any) -> Parsed:
    message: Any = Message(storage)
    sender = message.properties.str_prop_value(_SENDER_NAME)
    parts = list(_attachments(storage))
    return Parsed(
        _text(message),
        message.subject,
        authors=[sender] if sender else sender_names(message.sender or ""),
        modified=message.properties.date_prop_value(_SUBMIT_TIME) or message.sent_date,
        parts=parts,
        trust_title=True,
        needs_text=not parts,
    )


def _text(message: Any) -> str:
    """Outlook keeps any of three renderings of the body."""
    if text := (message.body or "").strip() or html.parse(message.html_body or "").content:
        return text
    packed = message.properties.binary_prop_value(_RTF_BODY)
    return rtf.parse(decompress(packed)).content if packed else ""


def _attachments(storage: Any) -> Iterator[Part]:
    for holder in storage.iter_attachment_storages():
        attachment = Attachment(holder)
        stored = attachment.properties
        name = attachment.file_name or stored.str_prop_value(_DISPLAY_NAME) or "attachment"
        inner = next((each for each in holder.storages if each.name == _INNER_ITEM), None)
        if inner and any(stream.name == _PROPERTIES for stream in inner.streams):
            yield Part(f"{name.removesuffix('.msg')}.eml", _as_mail(inner))
        elif attachment.file_bytes and not (stored.int_prop_value(_ATTACHMENT_FLAGS) or 0) & _SHOWN_IN_BODY:
            yield Part(name, attachment.file_bytes)


def _as_mail(inner: Storage) -> bytes:
    """An attached message has no bytes of its own, so it is written out as a mail."""
    # Its properties start 8 bytes earlier than those of a message that is a file.
    streams = tuple(
        replace(stream, bytes_=bytes(8) + stream.bytes_) if stream.name == _PROPERTIES else stream
        for stream in inner.streams
    )
    parsed = read_storage(replace(inner, streams=streams))
    mail = EmailMessage()
    mail["Subject"] = one_line(parsed.title)
    if sender := one_line(parsed.authors[0]):
        mail["From"] = formataddr((sender, "unknown@invalid"))
    if isinstance(parsed.modified, datetime):
        mail["Date"] = format_datetime(parsed.modified)
    mail.set_content(parsed.content)
    for part in parsed.parts:
        mail.add_attachment(part.data, "application", "octet-stream", filename=one_line(part.name))
    if mail.is_multipart():
        # Not a random one, or the mail would look changed at every reading.
        mail.set_boundary("=_attached-message_=")
    return mail.as_bytes()
