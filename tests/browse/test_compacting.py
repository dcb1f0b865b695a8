import pytest
from django.db import connection

from topictree_site.library.models import Document
from topictree_site.library.search import compacting, unindex_documents
from topictree_site.library.search.finding import Hits, fetch
from topictree_site.library.search.query import Query


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL compacts by itself")
def test_compacting_in_small_parts_leaves_no_erased_word(transactional_db, load, collection, reader, monkeypatch):
    def stored():
        return b"".join(block for (block,) in fetch("SELECT block FROM library_search_data", []))

    monkeypatch.setattr(compacting, "PAGES_A_TRANSACTION", 1)
    load({"title": f"Note {n}", "content": " ".join(f"w{n}x{i}" for i in range(60))} for n in range(100))
    load([{"title": "Zzquokka"}])
    unindex_documents(Document.objects.filter(title="Zzquokka").values_list("pk", flat=True))
    assert b"quokka" in stored()
    compacting.compact_index()
    assert b"quokka" not in stored()
    assert Hits(collection, reader, Query(text="note")).count() == 100
    unindex_documents(Document.objects.values_list("pk", flat=True))  # no flush knows of this table
