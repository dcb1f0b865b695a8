"""PDF, with OCR for the pages that are scans."""

import re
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
    for page in document:
        with closing(page):
            layer = page.get_textpage()
            text = layer.get_text_range()
            if not pages and is_junk(parsed.title.strip()):
                parsed.heading = _heading(layer, text)
            if len(text.strip()) < _FEWEST_CHARACTERS and _is_scan(page, text):
                scans += 1
                text = _recognise(page, scans, parsed) or text
        # PDFium marks the hyphen of a word that was broken at a line end.
        pages.append(text.replace("\ufffe", "").replace("\x02", ""))
        length += len(text)
        if length > TEXT_CHARACTERS:
            parsed.problem = "cut"
            break
    parsed.content = "\n\n".join(pages)


def _is_scan(page: Any, text: str) -> bool:
    """A page with a picture and no text, or one that a picture covers at least half of."""
    area = page.get_width() * page.get_height()
    for picture in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]):
        left, bottom, right, top = picture.get_bounds()
        if not text.strip() or (right - left) * (top - bottom) > area / 2:
            return True
    return False


def _recognise(page: Any, number: int, parsed: Parsed) -> str:
    if not ocr.available():
        parsed.problem = "needs_ocr"
    elif number > OCR_PAGES:
        parsed.problem = "cut"
    else:
        scale = min(_OCR_SCALE, ocr.LONGEST_SIDE / max(*page.get_size(), 1))
        with off_the_clock(OCR_SECONDS_A_PAGE):
            picture = page.render(scale=scale, grayscale=True).to_pil()
        return ocr.recognise(picture)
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
