import pytest
from django.db import connection
from django.db.models import Q
from django.test.utils import CaptureQueriesContext

from tests import sample
from topictree_site.library.models import Document
from topictree_site.workflows.rebuilding import rebuild_now


def leaves(api, address, node="top", way=()):
    """Each document below the node, with the folders or topics above it."""
    offset = 0
    while offset is not None:
        level = api.read(address, node=node, offset=offset)
        for row in level["items"]:
            if row["kind"] == "document":
                yield row["document_id"], list(way)
                continue
            step = [] if row["kind"] == "dossier" else [{"key": row["key"], "name": row["name"]}]
            below = list(leaves(api, address, row["key"], [*way, *step]))
            assert len(below) == row["count"]
            yield from below
        offset = level["next_offset"]


@pytest.mark.parametrize("tree", ["manual", "se", "dscore"])
def test_levels_hold_every_document_once_and_agree_with_places(api_of, reader, home, built, tree, monkeypatch):
    monkeypatch.setattr("topictree_site.browse.levels.PAGE_ROWS", 3)
    api = api_of(reader)
    found = sorted(leaves(api, f"{home}/trees/{tree}"))
    assert [pk for pk, _way in found] == sorted(Document.objects.values_list("pk", flat=True))
    for pk, way in found[::5]:
        assert api.read(f"documents/{pk}/places")["places"][tree] == way


def test_a_tree_that_was_never_built_says_so(api_of, reader, home):
    for address in (f"{home}/trees/se", f"{home}/export?tree=topological"):
        response = api_of(reader).get(address)
        assert (response.status_code, "Rebuild" in response.json()["detail"]) == (409, True)


def test_search_pages_marks_and_places_its_hits(api_of, reader, home, built):
    api = api_of(reader)
    with_the_word = Document.objects.filter(Q(text__content__contains="router") | Q(title__icontains="router"))
    first = api.read(f"{home}/search", q="routers", limit=5)
    rest = api.read(f"{home}/search", q="routers", offset=first["next_offset"])
    assert (
        len({hit["document"]["id"] for hit in first["items"] + rest["items"]})
        == first["total"]
        == with_the_word.count()
        > 5
    )
    assert rest["next_offset"] is None
    assert "<mark>router</mark>" in first["items"][0]["snippet_html"]
    assert [step["name"] for step in first["items"][0]["places"]["manual"]] == ["IT", "Network"]
    late = with_the_word.filter(modified__day__gte=6)
    assert api.read(f"{home}/search", q="routers", since="2024-03-06")["total"] == late.count() > 0


def test_rebuilding_with_other_settings_and_cancelling(api_of, admin, home, run_jobs):
    api = api_of(admin)
    unwanted = api.send("post", f"{home}/rebuild", "").json()
    assert api.post(f"jobs/{unwanted['id']}/cancel").json()["state"] == "cancelled"
    job = api.send("post", f"{home}/rebuild", {"method": "topological", "theta": 0.5}).json()
    run_jobs()
    assert api.read(f"jobs/{job['id']}")["fraction"] == 1
    assert [each["id"] for each in api.read("jobs", state="cancelled")["items"]] == [unwanted["id"]]
    (build,) = api.read(f"{home}/builds")["items"]
    assert (build["settings"]["theta"], build["documents"]) == (0.5, Document.objects.count())
    assert api.read(home)["trees"] == ["manual", "topological"]
    assert "weight above 0" in api.send("post", f"{home}/rebuild", {"weights": {"title": 0}}).json()["detail"]


def test_more_documents_take_no_more_queries(api_of, reader, home, built, document, tmp_path):
    api = api_of(reader)
    addresses = [home, f"documents/{document.pk}/places"]
    addresses += [f"{home}/{end}" for end in ("documents", "search?q=router&limit=100", "trees/manual")]

    def queries(address):
        api.get(address)
        with CaptureQueriesContext(connection) as captured:
            assert api.get(address).status_code == 200
        return len(captured)

    few = list(map(queries, addresses))
    sample.load(built.collection, tmp_path, sample.records(each=28))
    rebuild_now(built.collection)
    assert list(map(queries, addresses)) == few


def test_weights_of_unknown_attributes_are_refused_with_the_known_ones(api_of, admin, home):
    api = api_of(admin)
    for weights, cause in [
        ({"text": 1, "title": 1}, "authors, content, tags, title"),
        ({"meaning": 1}, "At least one attribute"),
    ]:
        refusal = api.send("post", f"{home}/rebuild", {"weights": weights})
        assert (refusal.status_code, cause in refusal.text) == (422, True)
    assert api.send("post", f"{home}/rebuild", {"weights": {"content": 1}}).status_code == 202
