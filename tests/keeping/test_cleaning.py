import hashlib
import os
from datetime import timedelta
from io import BytesIO

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db.models import F
from django.utils import timezone

from tests.keeping.conftest import elsewhere, erase, is_stored
from topictree_site.library import originals
from topictree_site.library.models import Discard
from topictree_site.library.originals import open_original, storage_name, store_original
from topictree_site.trees.models import Build, BuildState, Placement
from topictree_site.workflows.housekeeping import delete_due_files, tidy_up
from topictree_site.workflows.importing.storing import Store
from topictree_site.workflows.rebuilding import rebuild_now
from topictree_site.workflows.strays import GRACE, discard_strays


def test_a_crash_just_after_an_erasure_leaves_no_original_behind(drive, admin, monkeypatch):
    def crash(discards):
        raise SystemExit

    note = drive(note="To be erased.")
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(originals, "delete_discarded", crash)
        erase(admin, note)
    assert is_stored(note.original)
    delete_due_files()
    assert not is_stored(note.original) and not Discard.objects.exists()


def test_an_import_keeps_the_file_that_an_erasure_and_the_sweep_find_unused(drive, admin, monkeypatch):
    first, write = drive(first="The same bytes."), Store.write

    def clean_up():
        erase(admin, first)
        discard_strays()
        Discard.objects.update(due_at=timezone.now())
        delete_due_files()

    def write_late(*arguments, **options):  # the files are stored, and their rows not yet
        elsewhere(clean_up)
        return write(*arguments, **options)

    monkeypatch.setattr(Store, "write", write_late)
    drive(second="The same bytes.", third="Other bytes.")
    assert Discard.objects.count() == 2
    delete_due_files()
    assert is_stored(first.original) and is_stored(hashlib.sha256(b"Other bytes.").hexdigest())
    assert not Discard.objects.exists()


def test_strays_go_after_a_week_but_not_those_of_an_earlier_database(drive, settings):
    used = drive(note="In use.").original
    stray, adopted, earlier = (store_original(BytesIO(text)) for text in (b"Stray.", b"Adopted.", b"Earlier."))
    os.utime(settings.MEDIA_ROOT / storage_name(earlier), (0, 0))
    half, foreign = f"{storage_name(used)}.0a1b2c3d.part", f"originals/{used[:2]}/notes.txt"
    for name in (half, foreign):
        default_storage.save(name, ContentFile(b"x"))
    assert [discard_strays(), discard_strays()] == [3, 0]
    delete_due_files()
    assert is_stored(stray)

    drive(later="Adopted.")
    Discard.objects.update(due_at=F("due_at") - GRACE - timedelta(seconds=1))
    delete_due_files()
    assert [is_stored(digest) for digest in (used, stray, adopted, earlier)] == [True, False, True, True]
    assert [default_storage.exists(name) for name in (half, foreign)] == [False, True]


@pytest.mark.parametrize("largest_in_memory", [2, 2**20])
def test_a_file_that_changes_while_it_is_stored_is_stored_under_its_true_hash(monkeypatch, largest_in_memory):
    class Changing(BytesIO):
        def read(self, size=-1):
            content = super().read(size)
            self.getbuffer()[0] += 1
            return content

    monkeypatch.setattr(originals, "LARGEST_IN_MEMORY", largest_in_memory)
    digest = store_original(Changing(b"A draft that is still being written."))
    with open_original(digest) as stored:
        assert hashlib.sha256(stored.read()).hexdigest() == digest


def test_what_a_killed_rebuild_wrote_is_cleared_away(sample_drive, run_jobs):
    killed, live = rebuild_now(sample_drive), rebuild_now(sample_drive)
    Build.objects.filter(pk=killed.pk).update(state=BuildState.WRITTEN)
    tidy_up()
    run_jobs()
    assert list(Build.objects.all()) == [live]
    assert set(Placement.objects.values_list("build", flat=True)) == {live.pk}
