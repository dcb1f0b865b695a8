"""Pictures: what XMP, IPTC and EXIF say of them, and the text of those that are scans."""

import re
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from lxml import etree
from PIL import ExifTags, Image, ImageFile, ImageOps, ImageSequence, IptcImagePlugin

from .. import ocr
from ..decoding import decode
from ..fields import split_authors, split_tags
from ..limits import OCR_PAGES, OCR_SECONDS_A_PAGE, PIXELS, off_the_clock
from ..parsed import Parsed
from ..problems import Unreadable
from ..titles import is_junk

Image.MAX_IMAGE_PIXELS = None  # checked here, with a message of our own

_FORMATS = ["JPEG", "PNG", "GIF", "TIFF", "WEBP", "BMP", "AVIF"]
_DUBLIN_CORE = "{http://purl.org/dc/elements/1.1/}"
_TAG = ExifTags.Base
# For each field: its name in XMP, its number in IPTC, its EXIF tags and its PNG keyword.
_FIELDS = {
    "title": ("title", 5, [_TAG.XPTitle], "Title"),
    "authors": ("creator", 80, [_TAG.Artist, _TAG.XPAuthor], "Author"),
    "tags": ("subject", 25, [_TAG.XPKeywords], "Keywords"),
    "caption": ("description", 120, [_TAG.ImageDescription, _TAG.XPComment], "Description"),
}
_SHORTEST_PAGE_SIDE = 400
_PAPER_SHARE = 0.55


def read(path: Path) -> Parsed:
    try:
        picture = Image.open(path, formats=_FORMATS)
    except Image.UnidentifiedImageError as error:
        raise Unreadable("damaged") from error
    with picture:
        _check_size(picture)
        stored = _stored(picture)
        exif = picture.getexif()
        taken = exif.get_ifd(ExifTags.IFD.Exif).get(_TAG.DateTimeOriginal) or exif.get(_TAG.DateTime)
        parsed = Parsed(
            content="\n".join(text for text in stored["caption"][:1] if not is_junk(text.strip())),
            title=next(iter(stored["title"]), ""),
            authors=[name for value in stored["authors"] for name in split_authors(value)],
            tags=[tag for value in stored["tags"] for tag in split_tags(value)],
            modified=re.sub(r"^(\d{4}):(\d\d):", r"\1-\2-", str(taken or "")).strip("\0"),
            needs_text=False,
        )
    if _looks_like_a_page(path):
        _read_scan(path, parsed)
    return parsed


def _check_size(picture: Image.Image) -> None:
    if picture.width * picture.height > PIXELS:
        raise Unreadable("pixels", f"{picture.width} × {picture.height}")


def _stored(picture: ImageFile.ImageFile) -> dict[str, list[str]]:
    xmp = _xmp(picture)
    exif = picture.getexif()
    iptc: Any = {}
    with suppress(OSError, SyntaxError, ValueError, IndexError, TypeError):
        iptc = IptcImagePlugin.getiptcinfo(picture) or {}
    stored = {}
    for field, (xmp_name, iptc_number, exif_tags, png_name) in _FIELDS.items():
        in_iptc = iptc.get((2, iptc_number)) or []
        candidates = (
            [text for node in xmp.iter(_DUBLIN_CORE + xmp_name) for text in node.itertext()],
            [_text(value) for value in (in_iptc if isinstance(in_iptc, list) else [in_iptc])],
            [_exif_text(tag, exif[tag]) for tag in exif_tags if tag in exif],
            [str(picture.info.get(png_name, ""))],
        )
        filled = ([text for text in texts if text.strip("\0 \t\r\n")] for texts in candidates)
        stored[field] = next(filter(None, filled), [])
    return stored


def _xmp(picture: Image.Image) -> Any:
    packet = picture.info.get("xmp") or b""
    if isinstance(packet, str):
        packet = packet.encode()
    with suppress(etree.XMLSyntaxError):
        return etree.fromstring(packet.strip(b"\0 \r\n"), etree.XMLParser(resolve_entities=False))
    return etree.Element("missing")


def _text(value: bytes | None) -> str:
    with suppress(Unreadable):
        return decode((value or b"").rstrip(b"\0"))
    return ""


def _exif_text(tag: int, value: Any) -> str:
    if isinstance(value, str):
        # Pillow reads EXIF text as Latin-1, whatever the camera or program wrote.
        return _text(value.encode("latin-1", errors="replace"))
    if tag >= _TAG.XPTitle and isinstance(value, bytes | tuple):
        return bytes(value).decode("utf-16-le", errors="replace")
    return ""


def _looks_like_a_page(path: Path) -> bool:
    """Mostly blank paper with some ink. OCR of every photo would take seconds and find noise."""
    with Image.open(path, formats=_FORMATS) as picture:
        if max(picture.size) < _SHORTEST_PAGE_SIDE:
            return False
        picture.draft("L", (256, 256))
        shades = _on_paper(picture).resize((256, 256), Image.Resampling.NEAREST).histogram()
    paper = max(range(128, 256), key=shades.__getitem__)
    blank = sum(shades[paper - 30 : paper + 30])
    return blank >= _PAPER_SHARE * sum(shades) and any(shades[: paper - 60])


def _on_paper(picture: Image.Image) -> Image.Image:
    if not picture.has_transparency_data:
        return picture.convert("L")
    layer = picture.convert("RGBA")
    paper = Image.new("L", layer.size, "white")
    paper.paste(layer, mask=layer)
    return paper


def _read_scan(path: Path, parsed: Parsed) -> None:
    if not ocr.available():
        parsed.problem = "needs_ocr"
        return
    with Image.open(path, formats=_FORMATS) as picture:
        # Only a TIFF's frames are pages; the others' are an animation or a preview.
        most = OCR_PAGES if picture.format == "TIFF" else 1
        for frame in islice(ImageSequence.Iterator(picture), most):
            _check_size(frame)
            with off_the_clock(OCR_SECONDS_A_PAGE):
                page = _on_paper(ImageOps.exif_transpose(frame))
            parsed.content += "\n\n" + ocr.recognise(page, parsed)
        if picture.format == "TIFF" and getattr(picture, "n_frames", 1) > most:
            parsed.problem = "cut"
