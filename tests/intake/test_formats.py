import gzip
import struct
from pathlib import Path

import pytest
from compressed_rtf import compress
from oxmsg.storage import Storage, Stream
from PIL import ExifTags, Image

from tests.intake import samples
from topictree_site.readers import ocr
from topictree_site.readers.formats import outlook

needs_tesseract = pytest.mark.skipif(not ocr.available(), reason="Tesseract is not installed")


@pytest.mark.parametrize(
    "junk",
    ["Microsoft Word - Dokument1", "PowerPoint Presentation", "Untitled", "offer_v2.doc", "", " "],
)
@pytest.mark.parametrize("make", [samples.docx, samples.pdf])
def test_a_junk_title_yields_to_the_heading_then_to_the_name(read_one, make, junk):
    name = f"Port_report.{make.__name__}"
    assert read_one(name, make(title=junk, heading="Harbour 2024")).title == "Harbour 2024"
    assert read_one(name, make(title=junk)).title == "Port report"


@pytest.mark.parametrize("title", ["Document retention", "Presentation skills", "Microsoft Word tips"])
def test_a_real_title_stays(read_one, title):
    assert read_one("a.docx", samples.docx(title=title, heading="Other")).title == title


def test_a_heading_over_two_lines_is_whole(read_one):
    assert (
        read_one("a.pdf", samples.pdf(heading="Team tips for\npaying quickly")).title == "Team tips for paying quickly"
    )


def test_a_deck_is_named_by_its_first_slide(read_one):
    deck = samples.pptx([("Q1_results *draft*", "Up")], title="PowerPoint Presentation")
    assert read_one("deck.pptx", deck).title == "Q1_results *draft*"


@pytest.mark.parametrize(
    ("stored", "authors"),
    [
        ("Park, Ada M.", ["Park, Ada M."]),
        ("Ada Park, Bo Li", ["Ada Park", "Bo Li"]),
        ("Park, Ada; Li, Bo", ["Park, Ada", "Li, Bo"]),
        ("Microsoft Office User", []),
    ],
)
def test_authors_are_split_as_people_mean_them(read_one, stored, authors):
    assert read_one("a.docx", samples.docx(author=stored)).authors == authors


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("letter.doc", rb"{\rtf1\ansi Gr\'fc\'dfe}"),
        ("letter.xls", "<html><body><table><tr><td>Grüße</td></tr></table></body></html>"),
        ("letter.DOC", samples.docx("Grüße")),
        ("letter.zip", samples.docx("Grüße")),
        ("letter", samples.pdf("Grüße")),
    ],
    ids=["rtf", "html", "docx", "zip", "pdf"],
)
def test_a_file_is_read_for_what_it_is_whatever_its_name(read_one, name, data):
    assert read_one(name, data).content == "Grüße"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_is_the_same_in_any_encoding(read_one, encoding):
    text = "Réunion du comité : l’été dernier, la société a dépensé 400 € pour la fête."
    assert read_one("a.txt", f"{text}\r\nFin\r\n".encode(encoding)).content == f"{text}\nFin"


@pytest.mark.parametrize(
    "front",
    [
        '---\nTitle: "Plan: phase 2"\nauthors:\n  - name: Ada Park\ntags: [no, a b]\ndate: 2024-03-05\n---',
        "---\r\ntitle: Plan: phase 2\r\nauthor: Ada Park\r\ntags: no, a b\r\ndate: 5 March 2024\r\n---",
        '+++\ntitle = "Plan: phase 2"\nauthor = "Ada Park"\ntags = ["no", "a b"]\ndate = 2024-03-05\n+++',
    ],
)
def test_markdown_front_matter(read_one, front):
    record = read_one("a.md", f"{front}\n# Goal\nSome **bold** [text](http://example.org).")
    assert (record.title, record.authors, record.tags) == ("Plan: phase 2", ["Ada Park"], ["no", "a b"])
    assert (record.modified, record.content) == ("2024-03-05", "Goal\nSome bold text.")


def test_html_gives_the_words_that_a_browser_shows(read_one):
    page = "<h1>To<b>day</b></h1><script>x()</script><p>one\ntwo<td>a</p><ul><li>b<li>c</ul>"
    record = read_one("a.html", page)
    assert (record.title, record.content) == ("Today", "Today\none twoa\nb\nc")


def test_a_photo_is_described_by_exif(read_one):
    exif = Image.Exif()
    exif[ExifTags.Base.XPTitle] = "Café at dusk\0".encode("utf-16-le")
    exif[ExifTags.Base.XPKeywords] = "harbour;café\0".encode("utf-16-le")
    exif[ExifTags.Base.Artist] = "Ada Park"
    exif[ExifTags.Base.ImageDescription] = "OLYMPUS DIGITAL CAMERA   "
    exif[ExifTags.Base.DateTime] = "2023:07:01 18:30:00"
    record = read_one("IMG_1.jpg", samples.photo(exif=exif))
    assert (record.title, record.authors) == ("Café at dusk", ["Ada Park"])
    assert (record.tags, record.modified) == (["harbour", "café"], "2023-07-01T18:30:00")
    assert (record.content, record.problem) == ("", "")


def test_a_photo_is_described_by_iptc(read_one):
    fields = [(5, b"Quay"), (80, b"Bo Li"), (25, b"crane"), (25, b"ship")]
    iptc = b"".join(bytes([0x1C, 2, number, 0, len(value)]) + value for number, value in fields)
    block = b"Photoshop 3.0\x008BIM\x04\x04\0\0" + len(iptc).to_bytes(4) + iptc
    segment = b"\xff\xed" + (len(block) + 2).to_bytes(2) + block
    record = read_one("a.jpg", samples.photo().replace(b"\xff\xd8", b"\xff\xd8" + segment, 1))
    assert (record.title, record.authors, record.tags) == ("Quay", ["Bo Li"], ["crane", "ship"])


@needs_tesseract
@pytest.mark.parametrize("kind", ["PDF", "TIFF"])
def test_scans_are_read(read_one, kind):
    record = read_one(f"scan.{kind}", samples.scan("Invoice for harbour cranes", kind))
    assert (record.content, record.problem) == ("Invoice for harbour cranes", "")


def test_without_tesseract_a_scan_says_so_and_keeps_its_attributes(read_one, monkeypatch):
    monkeypatch.setattr(ocr, "available", lambda: False)
    record = read_one("a.pdf", samples.scan("Text", "PDF", title="Lease", author="Bo Li"))
    assert (record.title, record.authors, record.problem) == ("Lease", ["Bo Li"], "needs_ocr")


def test_only_a_user_password_keeps_a_pdf_shut(read_one):
    locked = read_one("Pay 2024.pdf", samples.pdf(password="secret"))
    assert (locked.title, locked.problem, locked.content) == ("Pay 2024", "password", "")
    guarded = read_one("b.pdf", samples.pdf(password="", owner_password="secret"))
    assert " ".join(guarded.content.split()) == samples.REPORT


def test_a_mail_as_old_programs_wrote_it(read_one):
    data = (
        "From: =?iso-8859-1?q?M=FCller=2C_J=F6rg?= <j@example.org>\r\n"
        "Subject: Grüße aus München für alle\r\nDate: soon\r\n"
        "Content-Type: text/html; charset=unheard-of\r\n\r\n<p>Schöne Grüße aus München</p>"
    )
    record = read_one("a.eml", data.encode("cp1252"))
    assert (record.title, record.authors) == ("Grüße aus München für alle", ["Müller, Jörg"])
    assert record.content == "Schöne Grüße aus München"


def test_a_message_attached_to_an_outlook_message_becomes_a_mail(read_one):
    def storage(name, header_bytes, texts, *inside):
        index = b"".join(struct.pack("<HH12x", 0x1F, number) for number in texts)
        streams = [Stream(f"__substg1.0_{number:04X}001F", text.encode("utf-16-le")) for number, text in texts.items()]
        return Storage(name, (Stream("__properties_version1.0", bytes(header_bytes) + index), *streams), inside)

    inner = storage("__substg1.0_3701000D", 24, {0x37: "Offer", 0x1000: "Prix fixé", 0xC1A: "Müller, Jörg"})
    attachment = storage("__attach_version1.0_#00000000", 8, {0x3001: "Offer"}, inner)
    (part,) = outlook.read_storage(storage("", 32, {0x37: "Fwd: Offer", 0x1000: "See this"}, attachment)).parts
    record = read_one(part.name, part.data)
    assert (record.title, record.authors, record.content) == ("Offer", ["Müller, Jörg"], "Prix fixé")


def test_a_mailbox_gives_its_messages_and_their_attachments(drive, read_all):
    offer = samples.mail("Offer", attachments=[("../a.txt", b"one"), ("../a.txt", b"two")])
    samples.write(drive, {"old/in.mbox": samples.mbox(offer, samples.mail("Other"))})
    records, problems = read_all(drive)
    assert sorted(record.title for record in records.values()) == [".. a", ".. a", "Offer", "Other"]
    assert {record.folder for record in records.values()} == {"old/in.mbox"}
    assert problems == {}


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r"])
def test_a_mailbox_is_split_only_between_messages(drive, read_all, line_end):
    box = samples.mbox(samples.mail(text="From here on\n>From there"), samples.mail("Two", "Hi"))
    samples.write(drive, {"in.mbox": b"\xef\xbb\xbf" + box.replace(b"\n", line_end)})
    texts = {record.title: record.content for record in read_all(drive)[0].values()}
    assert texts == {"Harbour": "From here on\nFrom there", "Two": "Hi"}


def test_text_is_the_same_however_it_was_typed(read_one):
    record = read_one("a.txt", "\x1b[1mAnnual\xa0plan\x1b[0m \r=====  \r\r\r\rText")
    assert (record.title, record.content) == ("Annual plan", "Annual plan\n=====\n\nText")


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_each_card_is_a_person_and_one_bad_line_costs_nothing(drive, read_all, line_end):
    cards = (
        "BEGIN:VCARD\nVERSION:2.1\nN;CHARSET=UTF-8;ENCODING=QUOTED-PRINTABLE:M=C3=BCller;J=C3=B6rg\n"
        "this is no property\nORG:Port;Cranes\nEND:VCARD\n"
        "BEGIN:VCARD\nFN:Ada Park\nCATEGORIES:VIP,Board\nEND:VCARD\n"
    )
    records, _ = read_all(samples.write(drive, {"all.vcf": cards.replace("\n", line_end)}))
    people = {record.title: record for record in records.values()}
    assert people["Jörg Müller"].content == "Jörg Müller\nPort, Cranes"
    assert people["Ada Park"].tags == ["VIP", "Board"]


@pytest.mark.parametrize("name", ["harbour.doc", "harbour.ppt"])
def test_old_office_formats(read_one, name):
    """The files are a `samples.docx` and a `samples.pptx` as LibreOffice converts them."""
    record = read_one(name, gzip.decompress((Path(__file__).parent / f"files/{name}.gz").read_bytes()))
    assert (record.title, record.authors, record.tags) == ("Häfen", ["Jörg Müller"], ["port", "cranes"])
    assert samples.REPORT in record.content


@pytest.mark.parametrize(
    ("body", "title"),
    [
        (rb"{\fs40 Gro\'dfer }{\fs40\b Plan}\par Some text\par More", "Großer Plan"),
        (rb"\fs22 Acme Ltd\par\fs36 Plan\par\fs22 Some text\par More\par The end", "Plan"),
        (rb"{\stylesheet{\s0 Normal;}{\s1\b heading 1;}}\pard\s0 Draft\par\pard\s1 Plan\par\pard Text", "Plan"),
        (rb"{\fs20 Dear all,}\par{\fs20 see you soon.}", "Port report"),
    ],
)
def test_rtf_is_named_by_its_heading(read_one, body, title):
    assert read_one("Port_report.rtf", rb"{\rtf1\ansi{\info{\title Document1}}" + body + b"}").title == title


@pytest.mark.parametrize(
    ("stored", "name", "title"),
    [
        ("Presentation1", "Budget", "Budget"),
        ("Presentation1", "scan0042", "scan0042"),
        ("Presentation1", "new_file", "Presentation1"),
        ("PowerPoint Presentation", "new_file", "new file"),
    ],
)
def test_a_numbered_default_yields_to_any_name_that_says_something(read_one, stored, name, title):
    assert read_one(f"{name}.pdf", samples.pdf(title=stored)).title == title
    assert read_one(f"{name}.pdf", samples.pdf(title=stored, heading="Harbour")).title == "Harbour"


@pytest.mark.parametrize(
    "body",
    [rb"{\rtf1\ansi Prix fix\'e9}", rb"{\rtf1\ansi\fromhtml1{\*\htmltag64 <p>}Prix fix\'e9{\*\htmltag72 </p>}}"],
)
def test_an_outlook_message_with_only_an_rtf_body(body):
    index = Stream("__properties_version1.0", bytes(32) + struct.pack("<HH12x", 0x102, 0x1009))
    message = Storage("", (index, Stream("__substg1.0_10090102", compress(body))), ())
    assert outlook.read_storage(message).content == "Prix fixé"
