import threading
import time
from contextlib import closing

import pytest
from django.db import connection

from topictree_site.library.models import Collection
from topictree_site.library.turns import bulk_turn
from topictree_site.trees.bulk import locked


@pytest.mark.skipif(connection.vendor != "sqlite", reason="Only SQLite has one lock for all writers")
def test_an_edit_gets_in_between_two_batches(transactional_db, collection):
    names_seen = []
    is_writing = threading.Event()

    def write_batches():
        with closing(connection):
            for _ in range(4):
                with bulk_turn(), locked(collection.pk):
                    names_seen.append(Collection.objects.get().name)
                    is_writing.set()
                    time.sleep(0.3)
                time.sleep(0.02)

    (writer := threading.Thread(target=write_batches)).start()
    is_writing.wait()
    Collection.objects.update(name="Edited")
    writer.join()
    assert names_seen[0] == "Handbook" and names_seen[2:] == ["Edited"] * 2
