from io import BytesIO

import pytest
from django.urls import reverse

from topictree_site.library.models import Document, DocumentText, Version
from topictree_site.library.originals import store_original
from topictree_site.library.search.similar import similar_documents, suggest_folder
from topictree_site.workflows.editing import create_dossier


@pytest.fixture
def get(reader, client_of):
    client = client_of(reader)
    return lambda name, *arguments, **parameters: client.get(reverse(name, args=arguments), parameters)


@pytest.fixture
def with_file(office):
    def give(filename, data, **fields):
        pk = office["Welcome"].pk
        stored = {"original": store_original(BytesIO(data)), "filename": filename, "size": len(data)}
        Document.objects.filter(pk=pk).update(**stored, **fields)
        return pk

    return give


def test_only_the_older_version_says_that_a_newer_exists(office, get):
    assert "A newer version exists" in get("document", office["Parental leave v1"].pk).text
    assert "A newer version exists" not in get("document", office["Parental leave"].pk).text


def test_a_case_file_does_not_make_its_documents_versions(office, editor, folder, get):
    create_dossier(editor, folder("IT"), "Audit", [office["Firewall rules"], office["Wi-Fi for guests"]])
    page = get("document", office["Wi-Fi for guests"].pk).text
    assert "Dossier of 2 documents: Audit" in page
    assert "A newer version exists" not in page


def test_the_page_says_why_there_is_no_text_and_where_the_file_came_from(with_file, get):
    page = get("document", with_file("a.bin", b"x", problem="It needs a password.", source_path=r"S:\Plans\a.bin")).text
    assert "It needs a password." in page
    assert r">S:\Plans\a.bin<" in page


def test_a_long_text_is_shown_a_page_at_a_time(load, get):
    pk = load([{"title": "Book", "content": "word " * 12_000 + "finis"}])["Book"].pk
    assert ["finis" in get("document", pk, page=page).text for page in (1, 2)] == [False, True]


def test_the_original_is_downloaded_unchanged_under_a_harmless_name(with_file, get):
    response = get("download", with_file('a"\r\nX: 1.html', b"<script>1</script>"))
    assert response.getvalue() == b"<script>1</script>"
    assert response["Content-Disposition"] == 'attachment; filename="a_X_ 1.html"'
    assert response["Content-Type"] == "application/octet-stream"


def test_without_an_original_the_text_is_downloaded(office, get):
    response = get("download", office["Welcome"].pk)
    assert (response.getvalue(), response.filename) == (b"Start here on your first day.", "Welcome.txt")


def test_an_earlier_version_is_downloaded_only_through_its_own_document(office, get):
    version = Version.objects.create(document=office["Welcome"], title="Hello", content="Old")
    assert get("download", office["Welcome"].pk, version.pk).getvalue() == b"Old"
    assert get("download", office["Sick leave"].pk, version.pk).status_code == 404


def test_html_has_no_preview_and_svg_only_a_sandboxed_one(with_file, get):
    assert get("preview", with_file("page.html", b"<script>1</script>", type="html")).status_code == 404
    response = get("preview", with_file("logo.svg", b"<svg/>"))
    assert response["Content-Security-Policy"].startswith("sandbox;")
    assert response["Content-Disposition"].startswith("attachment")


def test_html_that_calls_itself_a_pdf_is_never_sent_as_html(with_file, get):
    response = get("preview", with_file("page.pdf", b"<script>1</script>"))
    assert (response["Content-Type"], response["X-Content-Type-Options"]) == ("application/pdf", "nosniff")


def test_similar_documents_share_telling_words(office, reader):
    assert similar_documents(office["Firewall rules"], reader)[0] == office["Wi-Fi for guests"]


def test_an_upload_is_offered_the_folder_of_its_neighbours(office, collection, reader, folder):
    def suggestion(title, content):
        upload = Document(collection=collection, title=title)
        upload.text = DocumentText(content=content)
        return suggest_folder(upload, reader)

    assert suggestion("New firewall", "It guards the network.") == folder("IT")
    assert suggestion("Bees", "They make honey.") is None


def test_the_report_lists_only_dossiers_in_several_folders(office, collection, get):
    (dossier,) = get("scattered", collection.pk).context["dossiers"]
    copies = [(document.title, crumbs[-1].name) for document, crumbs in dossier["copies"]]
    assert copies == [("Parental leave", "Leave"), ("Parental leave v1", "Archive")]
