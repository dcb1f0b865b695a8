"""Tell which reader a file needs. What it starts with counts for more than its name."""

import re

_BY_SIGNATURE = [
    (re.compile(signature, re.DOTALL), reader, usual_ending)
    for signature, reader, usual_ending in (
        (rb"\s*%PDF-", "pdf", "pdf"),
        (rb"\{\\rtf", "rtf", "rtf"),
        (rb"PK\x03\x04", "package", ""),
        (rb"\xd0\xcf\x11\xe0", "compound", ""),
        (rb"\xff\xd8\xff", "image", "jpg"),
        (rb"\x89PNG", "image", "png"),
        (rb"GIF8[79]a", "image", "gif"),
        (rb"II\*\x00|MM\x00\*", "image", "tif"),
        (rb"RIFF....WEBP", "image", "webp"),
    )
]
# Mail filters and browsers turn "offer.docx" into "offer.zip". Its first member gives it away.
_PACKAGE = re.compile(rb"PK.{28}(?:\[Content_Types\]\.xml|mimetypeapplication/(?:vnd\.oasis|epub))", re.DOTALL)
_BY_ENDING = {
    ending: reader
    for reader, endings in {
        "pdf": "pdf",
        "rtf": "rtf",
        "package": "docx docm dotx pptx pptm ppsx potx xlsx xlsm xlsb xltx odt ods odp odg epub",
        "opendocument": "fodt fods fodp fodg",
        "compound": "ppt pps msg",
        "archive": "zip",
        "image": "jpg jpeg png gif tif tiff webp bmp avif",
        "html": "html htm xhtml svg",
        "markdown": "md markdown mdown mdx",
        "text": "txt text csv tsv log rst",
        "mail": "eml mht mhtml",
        "mailbox": "mbox mbx",
        "vcard": "vcf vcard",
    }.items()
    for ending in endings.split()
}
_OFTEN_MISNAMED = ("doc", "xls")
_PROLOGUE = rb"(?:<\?xml[^>]*>\s*|<!--[^>]*>\s*)*"
_OTHER_HEADERS = rb"(?:[\w-]+:.*\n(?:[ \t].*\n)*)*?"
# Tried only where the name says nothing, or says .doc or .xls of what is really a web page.
_BY_FIRST_WORDS = [
    (re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:" + start + b")", re.IGNORECASE), reader, usual_ending)
    for start, reader, usual_ending in (
        (_PROLOGUE + rb"<(?:!doctype html|html|head|meta|style|body|table)\b", "html", "html"),
        (_PROLOGUE + rb"<office:document\s", "opendocument", "fodt"),
        (rb"From \S+ +\w{3} \w{3} +\d", "mailbox", "mbox"),
        (_OTHER_HEADERS + rb"(?:Return-Path|Received|Delivered-To|MIME-Version|Message-ID):", "mail", "eml"),
        (rb"BEGIN:VCARD", "vcard", "vcf"),
    )
]


def ending_of(name: str) -> str:
    stem, _, ending = name.rpartition(".")
    return ending.lower() if stem and len(ending) <= 8 and ending.isalnum() else ""


def has_known_ending(name: str) -> bool:
    ending = ending_of(name)
    return ending in _BY_ENDING or ending in _OFTEN_MISNAMED


def is_binary(head: bytes) -> bool:
    return b"\0" in head and not head.startswith((b"\xff\xfe", b"\xfe\xff"))


def identify(name: str, head: bytes) -> tuple[str, str]:
    """The module in `formats` that reads the file, and the document's type."""
    ending = ending_of(name)
    if ending == "zip" and not _PACKAGE.match(head):
        return "archive", ending
    for signature, reader, usual_ending in _BY_SIGNATURE:
        if signature.match(head):
            return reader, ending or usual_ending
    if ending in _BY_ENDING:
        return _BY_ENDING[ending], ending
    for start, reader, usual_ending in _BY_FIRST_WORDS:
        if start.match(head):
            return reader, ending or usual_ending
    if ending in _OFTEN_MISNAMED and is_binary(head):
        return "compound", ending
    return "other", ending
