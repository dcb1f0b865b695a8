import pytest
from django.urls import reverse

from topictree_site.library.search.similar import suggest_folder
from topictree_site.workflows.editing import create_dossier
from topictree_site.workflows.restricting import restrict_folder


@pytest.fixture
def hidden(office, admin, folder):
    """Only admins may read the archive, which holds the older version and a case file."""
    dossier = create_dossier(admin, folder("Archive"), "Heron")
    restrict_folder(admin, folder("Archive"), [])
    return office["Parental leave v1"].pk, folder("Archive").pk, dossier.pk


def test_no_page_shows_a_trace(hidden, office, collection, admin, editor, client_of):
    document, folder, dossier = hidden
    site, newer = f"/c/{collection.pk}", office["Parental leave"].pk
    pages = [
        f"{site}/",
        f"{site}/?document={newer}",
        f"{site}/?open-manual=f{folder}.c{dossier}&moving=d{document}",
        f"{site}/?q=leave",
        f"{site}/selection/?document={newer}",
        f"{site}/search/?q=parental",
        f"{site}/search/?q=twel",
        f"{site}/search/?type=pdf",
        f"{site}/scattered/",
        f"/documents/{newer}/",
    ]

    def betraying(user):
        texts = {page: client_of(user).get(page).text for page in pages}
        return [page for page in pages if any(word in texts[page] for word in ("leave v1", "Archive", "Heron"))]

    assert betraying(admin) == pages
    assert betraying(editor) == []


def test_counts_and_similar_documents_leave_it_out(hidden, office, collection, reader, client_of, rows_of):
    client = client_of(reader)
    assert rows_of(client.get(f"/c/{collection.pk}/"), "manual") == ["IT 2", "People 3", "Welcome"]
    assert client.get(f"/c/{collection.pk}/search/?q=leave").context["hits"].count() == 2
    assert "leave v1" not in client.get(reverse("similar", args=[office["Sick leave"].pk])).text
    assert suggest_folder(office["Parental leave"], reader).name == "Leave"


def test_hidden_things_are_not_found(hidden, collection, editor, client_of):
    document, folder, dossier = hidden
    site, client = f"/c/{collection.pk}", client_of(editor)
    things = (f"document={document}", f"folder={folder}", f"dossier={dossier}")
    pages = [
        *(reverse(page, args=[document]) for page in ("document", "download", "similar", "edit_document")),
        *(f"{site}/{page}?{thing}" for page in ("", "selection/", "move/", "rename/") for thing in things),
        f"{site}/level/manual/?key=f{folder}",
        f"{site}/level/manual/?key=c{dossier}",
    ]
    assert [page for page in pages if client.get(page).status_code != 404] == []


def test_an_outsider_finds_no_collection(office, collection, outsider, client_of):
    pages = [reverse(page, args=[collection.pk]) for page in ("browse", "selection", "search", "scattered")]
    assert {client_of(outsider).get(page).status_code for page in pages} == {404}
