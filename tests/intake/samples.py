"""Makes files of each format, for the tests and the intake benchmark."""

import io
import textwrap
import zipfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from email.message import EmailMessage
from pathlib import Path
from typing import Any

REPORT = (
    "The harbour authority dredged the northern channel during spring. Container traffic rose "
    "by a tenth, while ferry passengers stayed level. Two cranes were replaced and the customs "
    "shed received a solar roof. Next year the breakwater needs repairs after the winter storms."
)


def write(top: Path, files: Mapping[str, str | bytes]) -> Path:
    for name, data in files.items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return top


def _saved(save: Callable[[io.BytesIO], object]) -> bytes:
    data = io.BytesIO()
    save(data)
    return data.getvalue()


def docx(
    text: str = REPORT,
    title: str = "",
    heading: str = "",
    author: str = "",
    keywords: str = "",
    photos: Iterable[bytes] = (),
) -> bytes:
    from docx import Document

    document = Document()
    core = document.core_properties
    core.title, core.author, core.keywords = title, author, keywords
    if heading:
        document.add_heading(heading, 0)
    for paragraph in text.split("\n"):
        document.add_paragraph(paragraph)
    for picture in photos:
        document.add_picture(io.BytesIO(picture))
    return _saved(document.save)


def pptx(
    slides: Iterable[tuple[str, str]],
    title: str = "",
    author: str = "",
    keywords: str = "",
    photos: Iterable[bytes] = (),
) -> bytes:
    from pptx import Presentation

    deck = Presentation()
    core = deck.core_properties
    core.title, core.author, core.keywords = title, author, keywords
    for heading, text in slides:
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text, slide.placeholders[1].text = heading, text
    for picture in photos:
        deck.slides[-1].shapes.add_picture(io.BytesIO(picture), 0, 0)
    return _saved(deck.save)


def xlsx(rows: Iterable[Sequence[object]]) -> bytes:
    from xlsxwriter import Workbook

    data = io.BytesIO()
    with Workbook(data, {"default_date_format": "dd/mm/yyyy", "in_memory": True}) as workbook:
        sheet = workbook.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    return data.getvalue()


def pdf(
    text: str = REPORT,
    title: str = "",
    heading: str = "",
    author: str = "",
    password: str | None = None,
    owner_password: str | None = None,
) -> bytes:
    from pypdf import PdfWriter
    from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

    def named(**values: object) -> DictionaryObject:
        return DictionaryObject(
            {
                NameObject(f"/{key}"): NameObject(f"/{value}") if isinstance(value, str) else value
                for key, value in values.items()
            }
        )

    font = named(Type="Font", Subtype="Type1", BaseFont="Helvetica", Encoding="WinAnsiEncoding")
    lines = [(20, line) for line in heading.splitlines()] + [(11, line) for line in textwrap.wrap(text, 90)]
    writer = PdfWriter()
    for start in range(0, len(lines), 45):
        page = writer.add_blank_page(595, 842)
        page[NameObject("/Resources")] = named(Font=named(F=font))
        shown = " ".join(
            f"/F {size} Tf <{line.encode('cp1252', 'replace').hex()}> Tj 0 -{size + 5} Td"
            for size, line in lines[start : start + 45]
        )
        stream = DecodedStreamObject()
        stream.set_data(f"BT 50 790 Td {shown} ET".encode())
        page.replace_contents(stream.flate_encode())
    writer.add_metadata({"/Title": title, "/Author": author})
    if password is not None:
        writer.encrypt(password, owner_password)
    return _saved(writer.write)


def scan(text: str, kind: str = "PNG", **options: Any) -> bytes:
    from PIL import Image, ImageDraw, ImageFont

    page = Image.new("L", (1200, 300), "white")
    ImageDraw.Draw(page).text((60, 100), text, font=ImageFont.load_default(56), fill="black")
    return _saved(lambda data: page.save(data, kind, **options))


def photo(**options: Any) -> bytes:
    from PIL import Image

    return _saved(lambda data: Image.new("RGB", (64, 48), "teal").save(data, "JPEG", **options))


def mail(
    subject: str = "Harbour",
    text: str = REPORT,
    attachments: Iterable[tuple[str, bytes]] = (),
    sender: str = "Ada Park <ada@example.org>",
) -> bytes:
    message = EmailMessage()
    message["Subject"], message["From"] = subject, sender
    message["Date"] = "Tue, 05 Mar 2024 10:00:00 +0100"
    message.set_content(text)
    for name, data in attachments:
        message.add_attachment(data, "application", "octet-stream", filename=name)
    return message.as_bytes()


def mbox(*mails: bytes) -> bytes:
    return b"".join(b"From ada Tue Mar  5 10:00:00 2024\n" + data + b"\n" for data in mails)


def archive(files: Mapping[str, str | bytes]) -> bytes:
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as packed:
        for name, content in files.items():
            packed.writestr(name, content)
    return data.getvalue()
