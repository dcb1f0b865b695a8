"""One mail, with its attachments."""

import mimetypes
from collections.abc import Iterator
from contextlib import suppress
from email import message_from_bytes, policy
from email.headerregistry import HeaderRegistry
from email.message import EmailMessage
from email.utils import getaddresses, parsedate_to_datetime
from pathlib import Path
from typing import Any

from ..decoding import decode
from ..fields import split_tags
from ..parsed import Parsed, Part
from ..problems import Unreadable
from . import html

_SIGNATURES = ("pkcs7-signature", "x-pkcs7-signature", "pgp-signature")
# Reads any header as free text, which never fails on a malformed address.
_FREE_TEXT = HeaderRegistry(use_default_map=False)


def read(path: Path) -> Parsed:
    data = path.read_bytes().removeprefix(b"\xef\xbb\xbf").lstrip()
    message = message_from_bytes(data, policy=policy.default)
    headers = {name.lower(): value for name, value in reversed(list(message.raw_items()))}
    if not headers:
        raise Unreadable("damaged")
    body = message.get_body(("plain", "html"))
    content = _text(body)
    if not content.strip():
        body = message.get_body(("html",))
        content = _text(body)
    parsed = Parsed(
        content,
        header_text(headers.get("subject", "")),
        authors=sender_names(headers.get("from", "")),
        tags=split_tags(header_text(headers.get("keywords", ""))),
        parts=list(_attachments(message, body)),
        trust_title=True,
    )
    parsed.needs_text = not parsed.parts
    with suppress(ValueError, OverflowError):
        parsed.modified = parsedate_to_datetime(headers.get("date", ""))
    if message.get_content_subtype() in ("encrypted", "pkcs7-mime", "x-pkcs7-mime"):
        parsed.problem = "password"
    return parsed


def header_text(value: str) -> str:
    value = "".join(value.splitlines())
    if any("\udc80" <= character <= "\udcff" for character in value):
        value = decode(value.encode(errors="surrogateescape"))
    return str(_FREE_TEXT("", value))


def sender_names(header: str) -> list[str]:
    names = [header_text(name or address) for name, address in getaddresses([header])]
    return [name.strip("'\"") for name in names if name] or [header_text(header.partition("<")[0])]


def _text(body: Any) -> str:
    if body is None:
        return ""
    data = body.get_payload(decode=True) or b""
    # A mail that claims to be ASCII and is not has said nothing about its encoding.
    charset = body.get_content_charset("us-ascii")
    try:
        text = decode(data) if charset == "us-ascii" else data.decode(charset, errors="replace")
    except LookupError:
        text = decode(data)
    return html.parse(text).content if body.get_content_subtype() == "html" else text


def _attachments(message: EmailMessage, body: Any) -> Iterator[Part]:
    waiting: list[Any] = [message]
    while waiting:
        part = waiting.pop()
        name = part.get_filename() or ""
        if part.get_content_type() == "message/rfc822":
            inner = part.get_payload(0)
            data = inner.as_bytes(policy=policy.default.clone(refold_source="none"))
            yield Part(name if name.lower().endswith(".eml") else f"{name or 'message'}.eml", data)
        elif part.is_multipart():
            waiting.extend(reversed(part.get_payload()))
        elif part is not body and _is_attached(part, name):
            ending = mimetypes.guess_extension(part.get_content_type()) or ""
            yield Part(name or f"attachment{ending}", part.get_payload(decode=True) or b"")


def _is_attached(part: Any, name: str) -> bool:
    """Logos shown inside the text, other renderings of it and signatures are not documents."""
    if part.get_content_subtype() in _SIGNATURES:
        return False
    if part.is_attachment():
        return True
    if part.get_content_maintype() == "image" and (part["content-id"] or part["content-location"]):
        return False
    return bool(name) or part.get_content_maintype() not in ("text", "multipart")
