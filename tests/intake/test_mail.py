import base64
import errno
import struct
from pathlib import Path

import pytest
from oxmsg.storage import Storage, Stream

from tests.intake import samples
from topictree_site.readers import files
from topictree_site.readers.formats import mailbox, outlook

HEAD = "From: Ada Park <ada@example.org>\nSubject: Offer\n"
PHOTO = "Content-Type: image/jpeg\nContent-Disposition: inline; filename=bill.jpg\nContent-Id: <a@b>\n\nxx"


def multipart(kind, *parts):
    pieces = "".join(f"--{kind}\n{part}\n" for part in parts)
    return f"Content-Type: multipart/{kind}; boundary={kind}\n\n{pieces}--{kind}--\n"


def text(words, kind="plain"):
    return f"Content-Type: text/{kind}\n\n{words}"


def test_text_on_both_sides_of_an_attachment_is_kept(read_one):
    record = read_one("a.eml", HEAD + multipart("mixed", text("See this:"), PHOTO, text("<p>It costs 5.</p>", "html")))
    assert (record.content, record.attachments) == ("See this:\n\nIt costs 5.", ["bill.jpg"])


@pytest.mark.parametrize(("page", "attachments"), [('<img src="cid:a%40b">Hi', []), ("Hi", ["bill.jpg"])])
def test_a_picture_is_left_out_only_if_the_text_shows_it(read_one, page, attachments):
    record = read_one(
        "a.eml", HEAD + multipart("alternative", text("Hi"), multipart("related", text(page, "html"), PHOTO))
    )
    assert (record.content, record.attachments) == ("Hi", attachments)


def test_a_mail_without_its_boundary_keeps_its_text(read_one):
    assert read_one("a.eml", f"{HEAD}Content-Type: multipart/mixed; boundary=X\n\nStill here").content == "Still here"


@pytest.mark.parametrize(
    ("label", "encoding", "words"),
    [
        ("iso-8859-1", "cp1252", "5 € “ok”"),
        ("gb2312", "gbk", "朱镕基"),
        ("ks_c_5601-1987", "cp949", "똠방"),
        ("utf-7", "utf-7", "Grüße"),
    ],
)
def test_a_charset_stands_for_its_superset(read_one, label, encoding, words):
    quoted = "".join(f"={byte:02X}" for byte in words.encode(encoding))
    word = f"=?{label}?Q?{quoted}?="
    body = f"Content-Type: text/plain; charset={label}\nContent-Transfer-Encoding: quoted-printable\n\n{quoted}"
    attached = f'Content-Disposition: attachment; filename="{word}"\n\nxx'
    record = read_one("a.eml", f"Subject: {word}\n{multipart('mixed', body, attached)}")
    assert (record.title, record.content, record.attachments) == (words, words, [words])


def test_a_page_that_was_saved_as_a_mail_is_read_as_the_page(read_one):
    font = "Content-Type: font/woff\nContent-Location: file:///C:/f\n\nxx"
    head = "Date: Mon, 1 Jan 2024 10:00:00 +0000\nMessage-ID: <1@x>\nSubject: Exported From Confluence\n"
    record = read_one("a.doc", head + multipart("related", text("<title>Leave</title><p>Ask first", "html"), font))
    assert (record.title, record.content, record.attachments) == ("Leave", "Ask first", [])


def test_a_note_that_starts_with_a_date_is_no_mail(read_one):
    assert read_one("note", "Date: 5 March\nSubject: Vans\n\nBuy").content == "Date: 5 March\nSubject: Vans\n\nBuy"


@pytest.mark.parametrize("subject", [b"\xff\x01\x02\x03\x00\x81", b"=?utf-7?Q?+2AA-?=", b"=?hex?Q?a?="])
def test_an_unreadable_subject_costs_no_message(tmp_path, read_one, subject):
    (tmp_path / "in").write_bytes(samples.mbox(samples.mail(text="One"), b"Subject: " + subject + b"\n\nTwo"))
    assert [read_one("a.eml", part.data).content for part in mailbox.read(tmp_path / "in").parts] == ["One", "Two"]


@pytest.mark.parametrize(
    "separator",
    ["- Mon Jan 01 10:00:00 2024", "17@xxx Tue Mar 05 10:00:00 +0000 2024", "a@b Tue, 5 Mar 2024 10:00 -0500 (EST)"],
)
def test_prose_does_not_split_a_mailbox(tmp_path, separator):
    message = f"{HEAD}\nFrom Monday we open at 08:30.\nNote: keys\n\nFrom May 2025 we close at 17:00\nor later\n"
    (tmp_path / "in").write_text(f"From {separator}\n{message}\n" * 2)
    assert [part.data.decode() for part in mailbox.read(tmp_path / "in").parts] == [message, message]


def test_a_mailbox_is_not_split_without_room(read_one, monkeypatch):
    monkeypatch.setattr(files, "has_room", lambda folder, size: False)
    assert read_one("in.mbox", samples.mbox(samples.mail())).problem == "no_room"


def test_a_mailbox_that_fills_the_disk_gives_the_room_back(read_one, monkeypatch, tmp_path):
    write_bytes = Path.write_bytes

    def fill(path, data):
        write_bytes(path, data)
        if path.name == "part-1":
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill)
    assert read_one("in.mbox", samples.mbox(samples.mail(), samples.mail("Two"))).problem == "no_room"
    assert list(tmp_path.glob("part*")) == []


def storage(name, index, streams, *inside):
    stored = [Stream(f"__substg1.0_{key}", data) for key, data in streams.items()]
    return Storage(name, (Stream("__properties_version1.0", index), *stored), inside)


@pytest.mark.parametrize(("page", "words"), [(950, "年度報告"), (936, "朱镕基"), (874, "รายงาน"), (1252, "“5 €”")])
def test_an_outlook_message_is_read_in_its_code_page(page, words):
    index = bytes(32) + struct.pack("<HH4xI4x", 3, 0x3FFD, page)
    parsed = outlook.read_storage(
        storage("", index, dict.fromkeys(["0037001E", "1000001E"], words.encode(f"cp{page}")))
    )
    assert (parsed.title, parsed.content) == (words, words)


def test_a_signed_outlook_message_gives_its_attachments():
    signature = "Content-Type: application/pkcs7-signature\n\nxx"
    signed = multipart("signed", multipart("mixed", text("Signed words"), PHOTO), signature)
    streams = {"370E001E": b"multipart/signed", "37010102": signed.encode()}
    holder = storage("__attach_version1.0_#00000000", bytes(8) + struct.pack("<HH12x", 0x102, 0x3701), streams)
    parsed = outlook.read_storage(storage("", bytes(32), {}, holder))
    assert (parsed.content, [part.name for part in parsed.parts]) == ("Signed words", ["bill.jpg"])


@pytest.mark.parametrize("ending", [" remote from relay\n", "\n>From ada Tue Mar  5 09:59:00 2024\n"])
def test_a_mailbox_of_relayed_mail_is_split(tmp_path, read_one, ending):
    mails = (f"From ada Tue Mar  5 10:00:00 2024{ending}{HEAD}\n{words}\n\n" for words in ("One", "Two"))
    (tmp_path / "in").write_text("".join(mails))
    records = [read_one("a.eml", part.data) for part in mailbox.read(tmp_path / "in").parts]
    assert [(each.title, each.content) for each in records] == [("Offer", "One"), ("Offer", "Two")]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_is_read_in_the_order_of_its_mark(read_one, encoding):
    body = base64.b64encode("\ufeffGrüße".encode(encoding)).decode()
    mail = f"{HEAD}Content-Type: text/plain; charset=utf-16\nContent-Transfer-Encoding: base64\n\n{body}"
    assert read_one("a.eml", mail).content == "Grüße"
