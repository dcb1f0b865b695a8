"""One mail, with its attachments; or a web page that was saved in the same format (MHTML)."""

import mimetypes
import re
from collections.abc import Iterator
from contextlib import suppress
from email import message_from_bytes, policy
from email.headerregistry import HeaderRegistry
from email.utils import getaddresses, parsedate_to_datetime
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from ..decoding import codec_named, decode
from ..fields import split_tags
from ..parsed import Parsed, Part
from ..problems import Unreadable
from . import html

_SIGNATURES = ("pkcs7-signature", "x-pkcs7-signature", "pgp-signature")
# Reads any header as free text, which never fails on a malformed address.
_FREE_TEXT = HeaderRegistry(use_default_map=False)
_WORD_CHARSET = re.compile(r"(?<==\?)[\w.:-]+(?=\?[bq]\?)", re.IGNORECASE | re.ASCII)
_RAW_BYTE = re.compile("[\udc80-\udcff]")
_SHOWN_PART = re.compile(r"cid:([^\s\"'<>)]+)", re.IGNORECASE)


class _Policy(policy.EmailPolicy):
    def header_fetch_parse(self, name: str, value: str) -> Any:
        return super().header_fetch_parse(name, _in_true_charsets(value))


_POLICY = _Policy()


def read(path: Path) -> Parsed:
    return parse(path.read_bytes())


def parse(data: bytes) -> Parsed:
    message: Any = message_from_bytes(data.removeprefix(b"\xef\xbb\xbf").lstrip(), policy=_POLICY)
    headers = {name.lower(): value for name, value in reversed(list(message.raw_items()))}
    if not headers:
        raise Unreadable("damaged")
    leaves = list(_leaves(message))
    bodies = [part for part in leaves if _is_body(part, message)]
    pages = [_decoded(part) for part in bodies if part.get_content_subtype() == "html"]
    subject = header_text(headers.get("subject", ""))
    has_correspondents = "to" in headers or "@" in headers.get("from", "")
    if pages and message.get_content_subtype() == "related" and not has_correspondents:
        parsed, *frames = map(html.parse, pages)
        parsed.content = "\n\n".join(each.content for each in (parsed, *frames))
        parsed.title = parsed.title or subject
    else:
        parsed = Parsed(
            _text(message, message),
            subject,
            authors=sender_names(headers.get("from", "")),
            tags=split_tags(header_text(headers.get("keywords", ""))),
            trust_title=True,
        )
    parsed.parts = list(_attachments([part for part in leaves if not _is_body(part, message)], pages))
    parsed.needs_text = not parsed.parts
    with suppress(ValueError, OverflowError):
        parsed.modified = parsedate_to_datetime(headers.get("date", ""))
    if message.get_content_subtype() in ("encrypted", "pkcs7-mime", "x-pkcs7-mime"):
        parsed.problem = "password"
    return parsed


def header_text(value: str) -> str:
    value = _in_true_charsets("".join(value.splitlines()))
    try:
        return str(_FREE_TEXT("", value))
    except UnicodeError:  # an encoded word that holds half a character
        return value


def sender_names(header: str) -> list[str]:
    names = [header_text(name or address) for name, address in getaddresses([header])]
    return [name.strip("'\"") for name in names if name] or [header_text(header.partition("<")[0])]


def _in_true_charsets(header: str) -> str:
    if _RAW_BYTE.search(header):
        with suppress(Unreadable):
            header = decode(header.encode(errors="surrogateescape"))
    return _WORD_CHARSET.sub(lambda label: codec_named(label[0]) or "cp1252", header)


def _holds_parts(part: Any) -> bool:
    return part.is_multipart() and part.get_content_type() != "message/rfc822"


def _leaves(part: Any) -> Iterator[Any]:
    if _holds_parts(part):
        for inner in part.get_payload():
            yield from _leaves(inner)
    else:
        yield part


def _is_body(part: Any, message: Any) -> bool:
    # A multipart whose boundary never comes is one piece of text.
    is_text = part.get_content_type() in ("text/plain", "text/html") or part.get_content_maintype() == "multipart"
    return is_text and not part.is_attachment() and (part is message or not part.get_filename())


def _decoded(body: Any) -> str:
    try:
        return decode(body.get_payload(decode=True) or b"", body.get_content_charset(""))
    except Unreadable:  # The headers and the attachments are still of use.
        return ""


def _text(part: Any, message: Any) -> str:
    """All pieces of text in their order, but one rendering of each."""
    if not _holds_parts(part):
        text = _decoded(part) if _is_body(part, message) else ""
        return html.parse(text).content if part.get_content_subtype() == "html" else text
    inner = part.get_payload()
    if part.get_content_subtype() != "alternative":
        return "\n\n".join(filter(str.strip, (_text(each, message) for each in inner)))
    plain_first = sorted(inner, key=lambda each: each.get_content_type() != "text/plain")
    return next(filter(str.strip, (_text(each, message) for each in plain_first)), "")


def _attachments(parts: list[Any], pages: list[str]) -> Iterator[Part]:
    shown = {unquote(name) for page in pages for name in _SHOWN_PART.findall(page)}
    for part in parts:
        name = part.get_filename() or ""
        if part.get_content_type() == "message/rfc822":
            data = part.get_payload(0).as_bytes(policy=policy.default.clone(refold_source="none"))
            yield Part(name if name.lower().endswith(".eml") else f"{name or 'message'}.eml", data)
        elif _is_attached(part, name, shown, bool(pages)):
            ending = mimetypes.guess_extension(part.get_content_type()) or ""
            yield Part(name or f"attachment{ending}", part.get_payload(decode=True) or b"")


def _is_attached(part: Any, name: str, shown: set[str], has_page: bool) -> bool:
    """Pictures and fonts that the text shows, other renderings of it and signatures are not documents."""
    if part.get_content_subtype() in _SIGNATURES:
        return False
    if part.is_attachment():
        return True
    is_picture = part.get_content_maintype() == "image"
    if is_picture and str(part["content-id"] or "").strip("<> ") in shown:
        return False
    if has_page and part["content-location"] and (is_picture or not name):
        return False
    return bool(name) or part.get_content_maintype() != "text"
