"""Originals, to download and to preview. Nothing that was uploaded may run in our origin."""

import logging
import re
from io import BytesIO
from typing import IO

from django.http import FileResponse, Http404
from django.shortcuts import get_object_or_404

from topictree_site.library.guards import Request
from topictree_site.library.models import Document, Version
from topictree_site.library.originals import open_original

logger = logging.getLogger(__name__)

_PDF, _SVG = "application/pdf", "image/svg+xml"
PREVIEW_TYPES = {
    "pdf": _PDF,
    "svg": _SVG,
    "jpg": "image/jpeg",
    **{ending: f"image/{ending}" for ending in ("jpeg", "png", "gif", "webp", "avif", "bmp")},
}
_SANDBOX = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:"
# Also the marks that turn text around, and so can hide a file's ending.
_NOT_IN_FILE_NAMES = re.compile(r'[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069/\\:*?"<>|]+')


def download(request: Request, pk: int, version_id: int | None = None) -> FileResponse:
    """The original or, where there is none, the text."""
    document = get_object_or_404(Document.objects.visible_to(request.user), pk=pk)
    version = None if version_id is None else get_object_or_404(document.versions, pk=version_id)
    stored: Document | Version = version or document
    if stored.original:
        file, name = _open(stored.original), stored.filename or stored.title
    else:
        content = version.content if version else document.text.content
        file, name = BytesIO(content.encode()), f"{stored.title[:120]}.txt"
    return FileResponse(
        file,
        as_attachment=True,
        filename=_NOT_IN_FILE_NAMES.sub("_", name),
        content_type="application/octet-stream",
        headers={"Content-Security-Policy": _SANDBOX, "Cache-Control": "private, no-cache"},
    )


def preview(request: Request, pk: int) -> FileResponse:
    """The original, for an <img> or the browser's PDF viewer.

    The type that is sent comes from a fixed list, and browsers are told not to guess another.
    """
    document = get_object_or_404(Document.objects.visible_to(request.user), pk=pk)
    content_type = preview_type(document)
    if not content_type:
        raise Http404
    return FileResponse(
        _open(document.original),
        # An <img> shows an SVG without its scripts; opened by itself, it is a download.
        as_attachment=content_type == _SVG,
        filename=_NOT_IN_FILE_NAMES.sub("_", document.filename),
        content_type=content_type,
        headers={
            # Browsers refuse to start their PDF viewer, which has its own origin, in a sandbox.
            "Content-Security-Policy": "frame-ancestors 'self'" if content_type == _PDF else _SANDBOX,
            "X-Frame-Options": "SAMEORIGIN",
            "Cache-Control": "private, no-cache",
        },
    )


def preview_type(document: Document) -> str:
    """By the file's name first: the type attribute can be edited."""
    if not (document.original and document.size):
        return ""
    ending = document.filename.rpartition(".")[2].lower()
    return PREVIEW_TYPES.get(ending) or PREVIEW_TYPES.get(document.type, "")


def _open(digest: str) -> IO[bytes]:
    try:
        return open_original(digest)
    except FileNotFoundError:
        logger.error("The original %s is missing from the storage. Run `topictree verify`.", digest)
        raise Http404 from None
