"""Outlook messages (MSG), with their attachments."""

from dataclasses import replace
from datetime import datetime
from email.message import EmailMessage
from email.parser import HeaderParser
from email.utils import format_datetime, formataddr
from typing import Any

from compressed_rtf import decompress
from oxmsg import Message
from oxmsg.attachment import Attachment
from oxmsg.domain.encodings import encoding_from_codepage
from oxmsg.storage import Storage

from ..decoding import decode
from ..fields import one_line
from ..parsed import Parsed, Part
from . import html, rtf
from .mail import parse as parse_mail
from .mail import sender_names

_SUBJECT = 0x0037
_SUBMIT_TIME = 0x0039
_SENDER = (0x0C1A, 0x0042)
_ADDRESS = (0x5D01, 0x0C1F)
_HEADERS = 0x007D
_TEXT_BODY, _RTF_BODY, _HTML_BODY = 0x1000, 0x1009, 0x1013
_FILE_NAME = (0x3707, 0x3001, 0x3704)
_MIME_TYPE = 0x370E
_CODE_PAGE, _INTERNET_CODE_PAGE = 0x3FFD, 0x3FDE
_ATTACHMENT_FLAGS, _SHOWN_IN_BODY = 0x3714, 4
_EIGHT_BIT, _UNICODE, _BINARY = 0x1E, 0x1F, 0x102  # types of property
_INNER_ITEM = "__substg1.0_3701000D"
_PROPERTIES = "__properties_version1.0"


def read_file(file: Any) -> Parsed:
    return read_storage(Storage.from_ole(file))


def read_storage(storage: Any) -> Parsed:
    stored: Any = Message(storage).properties
    page, internet_page = map(stored.int_prop_value, (_CODE_PAGE, _INTERNET_CODE_PAGE))
    # Encodings that are made for transport, from ISO 2022 to UTF-8, are never those of the stored strings.
    charset = _charset(page or (internet_page if (internet_page or 0) < 50_000 else 0))
    sender = _string(storage, charset, *_SENDER)
    sent = stored.date_prop_value(_SUBMIT_TIME)
    headers = HeaderParser().parsestr("" if sender and sent else _string(storage, charset, _HEADERS))
    parsed = Parsed(
        _string(storage, charset, _TEXT_BODY).strip() or _formatted_text(storage, charset, _charset(internet_page)),
        _string(storage, charset, _SUBJECT),
        authors=[sender] if sender else sender_names(headers["from"] or _string(storage, charset, *_ADDRESS)),
        modified=sent or headers["date"],
        trust_title=True,
    )
    parts: list[Part] = []
    for holder in storage.iter_attachment_storages():
        if _string(holder, charset, _MIME_TYPE) == "multipart/signed" and (data := Attachment(holder).file_bytes):
            signed = parse_mail(data)  # the whole message as it was sent, attachments and all
            parsed.content = parsed.content or signed.content
            parts += signed.parts
        elif part := _attachment(holder, charset):
            parts.append(part)
    parsed.parts, parsed.needs_text = parts, not parts
    return parsed


def _charset(code_page: int | None) -> str:
    if not code_page:
        return ""
    return f"cp{code_page}" if code_page < 1000 else encoding_from_codepage(code_page)


def _stream(storage: Any, number: int, kind: int) -> bytes:
    try:
        return storage.property_stream_bytes(number, kind)
    except KeyError:
        return b""


def _string(storage: Any, charset: str, *numbers: int) -> str:
    """The first of these properties that is set. The library's own reading fails on one byte out of place."""
    for number in numbers:
        if wide := _stream(storage, number, _UNICODE):
            return wide.decode("utf-16-le", errors="replace").rstrip("\0")
        if narrow := _stream(storage, number, _EIGHT_BIT).rstrip(b"\0"):
            return decode(narrow, charset)
    return ""


def _formatted_text(storage: Any, charset: str, internet_charset: str) -> str:
    page = _stream(storage, _HTML_BODY, _BINARY).rstrip(b"\0")
    if text := html.parse(decode(page, internet_charset) if page else _string(storage, charset, _HTML_BODY)).content:
        return text
    packed = _stream(storage, _RTF_BODY, _BINARY)
    return rtf.parse(decompress(packed)).content if packed else ""


def _attachment(holder: Any, charset: str) -> Part | None:
    attachment = Attachment(holder)
    name = _string(holder, charset, *_FILE_NAME) or "attachment"
    inner = next((each for each in holder.storages if each.name == _INNER_ITEM), None)
    if inner and any(stream.name == _PROPERTIES for stream in inner.streams):
        return Part(f"{name.removesuffix('.msg')}.eml", _as_mail(inner))
    if attachment.file_bytes and not (attachment.properties.int_prop_value(_ATTACHMENT_FLAGS) or 0) & _SHOWN_IN_BODY:
        return Part(name, attachment.file_bytes)
    return None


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
