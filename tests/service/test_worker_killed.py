import pytest

from tests.service.sites import (
    DOCUMENTS,
    MORE,
    freeze_in_a_rebuild,
    freeze_when,
    import_later,
    is_building,
    is_half_imported,
    is_saving,
    kill,
)
from topictree_site.jobs.models import State
from topictree_site.library.models import Version
from topictree_site.trees.models import Build


def test_an_import_resumes(site, large_drive):
    job = import_later(large_drive)
    worker = site.start("worker")
    freeze_when(worker, is_half_imported)
    kill(worker)

    site.start("worker")
    site.assert_sound(DOCUMENTS + MORE)
    job.refresh_from_db()
    assert (job.state, job.crashes) == (State.DONE, 1)
    assert not Version.objects.exists()


@pytest.mark.parametrize("moment", [is_building, is_saving])
def test_the_live_tree_stays_whole_and_the_rebuild_is_done_again(site, moment):
    before = site.documents_in_tree()
    worker = site.start("worker")
    job = freeze_in_a_rebuild(worker, moment)
    live = Build.objects.get(is_live=True)
    kill(worker)
    assert Build.objects.get(is_live=True) == live
    assert site.documents_in_tree() == before

    site.start("worker")
    site.assert_sound(DOCUMENTS)
    job.refresh_from_db()
    assert (job.state, job.crashes) == (State.DONE, 1)
    assert Build.objects.values_list("pk", "number").get(is_live=True) == (job.result["build"], live.number + 1)
