"""PDF, with OCR for the pages that are scans."""

import ctypes
import re
from collections.abc import Iterator
from contextlib import closing
from math import hypot
from pathlib import Path
from typing import Any

import pypdfium2
from pypdfium2 import raw

from .. import ocr
from ..fields import split_authors, split_tags
from ..limits import OCR_PAGES, OCR_SECONDS_A_PAGE, TEXT_CHARACTERS, off_the_clock
from ..parsed import Parsed
from ..problems import Unreadable
from ..titles import is_junk, largest_opening_lines

_DATE = re.compile(r"(?:D:)?(\d{4})(\d\d)(\d\d)(?:(\d\d)(\d\d)(\d\d)(?:([+-]\d\d)'?(\d\d)|(Z))?)?")
# A scanner's stamp or a page number is no text layer.
_FEWEST_CHARACTERS = 40
# Longer stamps, as signing services and courts add them, lie in the margins.
_LONGEST_STAMPS = 600
_MARGIN_POINTS = 60
_OCR_SCALE = 250 / 72


def read(path: Path) -> Parsed:
    try:
        document = pypdfium2.PdfDocument(path)
    except pypdfium2.PdfiumError as error:
        locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        raise Unreadable("password" if locked else "damaged") from error
    with closing(document):
        stored = document.get_metadata_value
        parsed = Parsed(
            title=stored("Title"),
            authors=split_authors(stored("Author")),
            tags=split_tags(stored("Keywords")),
            modified=_date(stored("ModDate") or stored("CreationDate")),
        )
        _read_pages(document, parsed)
    return parsed


def _read_pages(document: Any, parsed: Parsed) -> None:
    pages: list[str] = []
    length = scans = 0
    has_form = document.get_formtype() != raw.FORMTYPE_NONE
    for index in range(len(document)):
        try:
            page = document[index]
        except pypdfium2.PdfiumError:
            parsed.problem = "damaged_page"
            continue
        with closing(page):
            layer = page.get_textpage()
            text = layer.get_text_range()
            if not pages and is_junk(parsed.title.strip()):
                parsed.heading = _heading(layer, text)
            if _has_only_stamps(page, layer, text) and _is_scan(page, text):
                scans += 1
                recognised = _recognise(page, scans, parsed).splitlines()
                stamps = text.splitlines()
                text = "\n".join([*(line for line in recognised if line not in stamps), *stamps])
            if has_form:
                text = "\n".join([text, *_filled_in(page)])
        # PDFium marks the hyphen of a word that was broken at a line end.
        pages.append(text.replace("\ufffe", "").replace("\x02", ""))
        length += len(text)
        if length > TEXT_CHARACTERS:
            parsed.problem = "cut"
            break
    parsed.content = "\n\n".join(pages)


def _has_only_stamps(page: Any, layer: Any, text: str) -> bool:
    if len(text) <= _LONGEST_STAMPS:
        left, bottom, right, top = page.get_bbox()
        margin = min(_MARGIN_POINTS, (right - left) / 8, (top - bottom) / 8)
        text = layer.get_text_bounded(left + margin, bottom + margin, right - margin, top - margin)
    return len(text.strip()) < _FEWEST_CHARACTERS


def _is_scan(page: Any, text: str) -> bool:
    """A page with a picture and no text, or one that pictures cover at least half of."""
    uncovered = page.get_width() * page.get_height() / 2
    for picture in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]):
        left, bottom, right, top = picture.get_bounds()
        uncovered -= (right - left) * (top - bottom)
        if not text.strip() or uncovered < 0:
            return True
    return False


def _filled_in(page: Any) -> Iterator[str]:
    """What was typed into a form's fields is not part of the page's text."""
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        field = raw.FPDFPage_GetAnnot(page, index)
        if raw.FPDFAnnot_GetValueType(field, b"V") == raw.FPDF_OBJECT_STRING:
            size = raw.FPDFAnnot_GetStringValue(field, b"V", None, 0)
            value = (ctypes.c_ushort * (size // 2))()
            raw.FPDFAnnot_GetStringValue(field, b"V", value, size)
            yield bytes(value)[:-2].decode("utf-16-le", errors="replace")
        raw.FPDFPage_CloseAnnot(field)


def _recognise(page: Any, number: int, parsed: Parsed) -> str:
    if not ocr.available():
        parsed.problem = "needs_ocr"
    elif number > OCR_PAGES:
        parsed.problem = "cut"
    elif parsed.problem != "ocr_language":  # or every further page would be drawn in vain
        scale = min(_OCR_SCALE, ocr.LONGEST_SIDE / max(*page.get_size(), 1))
        with off_the_clock(OCR_SECONDS_A_PAGE):
            picture = page.render(scale=scale, grayscale=True).to_pil()
        return ocr.recognise(picture, parsed)
    return ""


def _heading(layer: Any, text: str) -> str:
    lines = list(re.finditer(r"\w[^\r\n]*", text))

    def height(line: int) -> float:
        index = raw.FPDFText_GetCharIndexFromTextIndex(layer, lines[line].start())
        if index < 0:
            return 0
        matrix = raw.FS_MATRIX()
        raw.FPDFText_GetMatrix(layer, index, matrix)
        return round(raw.FPDFText_GetFontSize(layer, index) * hypot(matrix.c, matrix.d), 1)

    return largest_opening_lines([line[0] for line in lines], height)


def _date(value: str) -> str:
    match = _DATE.match(value)
    if not match:
        return ""
    year, month, day, hour, minute, second, *zone = match.groups("")
    time = f"T{hour}:{minute}:{second}{''.join(zone)}" if hour else ""
    return f"{year}-{month}-{day}{time}"
