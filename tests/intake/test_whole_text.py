"""No part of a file's text is lost or garbled."""

import io
import subprocess

import pytest
from pypdf import PdfReader, PdfWriter, Transformation
from pypdf.generic import ArrayObject, DictionaryObject, NameObject, TextStringObject

from tests.intake import samples
from topictree_site.readers import ocr

STAMP = "DocuSign Envelope ID: 1A2B3C4D-1111-2222-3333-444455556666"
NAMESPACES = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "text", "style", "draw")
)
ODF_META = '<office:meta><title xmlns="http://purl.org/dc/elements/1.1/">Lease</title></office:meta>'
ODF_MARGINS = """<office:master-styles><style:master-page>
  <style:header><text:p>Acme Ltd</text:p></style:header><style:header-left><text:p>Acme Ltd</text:p></style:header-left>
  <style:footer><text:p>- 1 -</text:p></style:footer></style:master-page></office:master-styles>"""
ODF_BODY = """<office:body><office:text>
  <text:p xml:id="1">Rent<text:note><text:note-citation>1</text:note-citation><text:note-body>
    <text:p xml:id="1">Monthly</text:p></text:note-body></text:note></text:p>{}</office:text></office:body>"""
ODF_CHART = "<office:body><office:chart><text:p>Costs</text:p><text:p>12</text:p></office:chart></office:body>"


def saved(writer):
    data = io.BytesIO()
    writer.write(data)
    return data.getvalue()


def scan_with_text(words, lowered_by):
    writer = PdfWriter(io.BytesIO(samples.pdf(words)))
    picture = PdfReader(io.BytesIO(samples.scan("Lease", "PDF"))).pages[0]
    writer.pages[0].add_transformation(Transformation().translate(0, -lowered_by))
    writer.pages[0].merge_transformed_page(picture, Transformation().scale(595 / 1200, 842 / 300), over=False)
    return writer


@pytest.mark.parametrize(("lowered_by", "content"), [(-30, f"Lease\n{STAMP}"), (770, f"Lease\n{STAMP}"), (400, STAMP)])
def test_a_stamp_in_the_margin_is_no_text_layer(read_one, monkeypatch, lowered_by, content):
    monkeypatch.setattr(ocr, "available", lambda: True)
    monkeypatch.setattr(ocr, "recognise", lambda picture, parsed: f"{STAMP}\nLease")
    assert read_one("a.pdf", saved(scan_with_text(STAMP, lowered_by))).content == content


@pytest.mark.parametrize(("said", "problem"), [(b"Failed loading language 'de'", "ocr_language"), (b"", "ocr_failed")])
def test_a_failure_of_ocr_costs_only_the_scanned_page(read_one, monkeypatch, said, problem):
    monkeypatch.setattr(ocr, "available", lambda: True)
    monkeypatch.setattr(ocr, "_options", list)
    monkeypatch.setattr(subprocess, "run", lambda command, **_: subprocess.CompletedProcess(command, 1, b"", said))
    writer = PdfWriter(io.BytesIO(samples.scan("Lease", "PDF")))
    writer.append(io.BytesIO(samples.pdf("A good page")))
    record = read_one("a.pdf", saved(writer))
    assert (record.content, record.problem) == ("A good page", problem)


def test_what_was_typed_into_a_pdf_form_is_read(read_one):
    writer = PdfWriter(io.BytesIO(samples.pdf("Name:")))
    field = {"/Subtype": NameObject("/Widget"), "/FT": NameObject("/Tx"), "/V": TextStringObject("Zoë Park")}
    added = writer.add_annotation(0, DictionaryObject({NameObject(key): value for key, value in field.items()}))
    fields = ArrayObject([added.indirect_reference])
    writer.root_object[NameObject("/AcroForm")] = DictionaryObject({NameObject("/Fields"): fields})
    assert read_one("a.pdf", saved(writer)).content == "Name:\nZoë Park"


@pytest.mark.parametrize("placeholder", ["<title>", "<script>", "<textarea>", "<first name>", "<!--"])
def test_a_placeholder_in_markdown_stays_text(read_one, placeholder):
    record = read_one("a.md", f"<!-- unseen -->\n\nName it {placeholder}.docx<br>\n\n<kbd>Then</kbd> send it.")
    assert record.content == f"Name it {placeholder}.docx\nThen send it."


@pytest.mark.parametrize(
    ("block", "content"),
    [
        ("\nDecision: we buy the van\n\nOwner: Bo\n", "Decision: we buy the van\nOwner: Bo"),
        ("Date: 2024-03-05\nDecision: buy", "Decision: buy"),
        ("note: call Bo\nand then: wait, or: not\n", "note: call Bo and then: wait, or: not"),
        ("layout: post\nsummary: We buy the van", "summary: We buy the van"),
    ],
)
def test_prose_between_opening_rules_is_kept(read_one, block, content):
    assert read_one("a.md", f"---\n{block}\n---\n\nRest").content == f"{content}\nRest"


@pytest.mark.parametrize(
    "line",
    [b";ENCODING=QUOTED-PRINTABLE:Jos=E9 Mu=F1oz", ":José Muñoz".encode("cp1252"), ":José Muñoz".encode()],
)
def test_a_card_is_read_in_its_charset(read_one, line):
    assert read_one("a.vcf", b"BEGIN:VCARD\nFN;CHARSET=Windows-1252" + line + b"\nEND:VCARD\n").title == "José Muñoz"


def test_rtf_gives_its_margins_notes_and_text_boxes(read_one):
    record = read_one(
        "a.rtf",
        rb"{\rtf1\ansi\ansicpg1251{\headerl Acme\par}{\headerr Acme\par}{\footer 1}Rent{\footnote\pard Monthly}\par"
        rb"{\shp{\*\shpinst{\sp{\sn fLine}{\sv 0}}{\shptxt \'c4\'e0 \{so\}}}"
        rb"{\shprslt{\*\do{\dptxbxtext \'c4\'e0 \{so\}}}}}"
        rb"a\cell b\cell\row}",
    )
    assert record.content == "Rent\na\tb\n\nAcme\nMonthly\nДа {so}"


def test_opendocument_gives_the_same_text_packed_or_flat(read_one):
    def document(*parts):
        return f'<?xml version="1.0"?>\n<office:document {NAMESPACES}>{"".join(parts)}</office:document>'

    packed = {
        "content.xml": document(ODF_BODY.format("")),
        "styles.xml": document(ODF_MARGINS),
        "meta.xml": document(ODF_META, "<undeclared:name/>"),
        "Object 1/content.xml": document(ODF_CHART),
    }
    chart = f"<draw:object><office:document>{ODF_CHART}</office:document></draw:object>"
    flat = document(ODF_META, "<office:settings>true</office:settings>", ODF_MARGINS, ODF_BODY.format(chart))
    for record in (read_one("a.odt", samples.archive(packed)), read_one("a.fodt", flat), read_one("a.xml", flat)):
        assert (record.title, record.content) == ("Lease", "Rent\nMonthly\n\nCosts\nAcme Ltd")


def test_an_xhtml_page_with_an_empty_title_keeps_its_text(read_one):
    page = '<?xml version="1.0"?>\n<html><head><title/></head><body><p>Rent</p></body></html>'
    assert read_one("a.doc", page).content == "Rent"


@pytest.mark.parametrize(
    ("encoding", "words"),
    [("cp1252", "Åsa Öberg"), ("cp1252", "Straße 5"), ("cp1251", "Годовой отчёт"), ("cp932", "山田太郎の報告書")],
)
def test_a_short_text_is_not_taken_for_a_rare_encoding(read_one, encoding, words):
    text = f"Title,Author\nPlan,{words}"
    assert read_one("a.txt", text.encode(encoding)).content == text
