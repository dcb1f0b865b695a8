from datetime import timedelta

from django.urls import reverse
from django.utils import timezone

from tests.trees.conftest import notes
from topictree_site.jobs.models import Job
from topictree_site.trees.drift import drift_of
from topictree_site.trees.models import Build, Facet, Placement, Schedule
from topictree_site.workflows import binning, editing
from topictree_site.workflows.importing import running
from topictree_site.workflows.rebuilding import rebuild_now
from topictree_site.workflows.restricting import apply_folder_groups
from topictree_site.workflows.schedules import resume_upkeep, start_due_rebuilds


def test_a_new_document_is_filed_and_nothing_else_moves(office, load, topic_of, check_counts):
    def state():
        return list(Placement.objects.order_by("pk").values()[:60]), list(
            Facet.objects.order_by("pk").values_list("labels")
        )

    before = state()
    (new,) = load(notes("payroll", 1, start=20))
    assert topic_of(new) == topic_of(office["payroll"][0])
    assert state() == before
    check_counts()


def test_poor_fits_are_flagged_until_a_rebuild_gives_them_a_topic(
    office, collection, load, view, topic_of, admin, client_of
):
    load(notes("payroll", 1, start=20))
    bees = load(notes("beekeeping", 10))
    drift = drift_of(view().build)
    assert (drift.filed, drift.poor_fits, drift.is_large) == (11, 10, True)
    assert bees[0].title in client_of(admin).get(reverse("poor_fits", args=[view().build.pk])).text
    assert drift_of(rebuild_now(collection)).share == 0
    assert {topic_of(document).count for document in bees} == {10}


def test_a_version_joins_its_dossier_as_the_newest(office, load, view):
    record = notes("firewall", 1)[0]
    (version,) = load([record | {"id": "v2", "title": record["title"] + " v2 final", "modified": "2025-01-01"}])
    assert list(view().dossier_of(version).documents) == [version, office["firewall"][0]]


def test_versions_that_arrive_together_share_a_dossier(office, load, view):
    record = notes("firewall", 1, start=30)[0]
    first, second = load([record, record | {"id": "copy", "folder": "Elsewhere"}])
    assert view().dossier_of(first).number == view().dossier_of(second).number


def test_documents_of_a_new_readership_get_a_subtree(
    office, collection, load, admin, reader, board, view, check_counts
):
    apply_folder_groups(collection, {"Heron": [board.name]})
    load(notes("heron", 1))
    assert (view().count, view(reader).count) == (61, 60)
    check_counts(reader)


def test_filing_works_while_topics_wait_for_labels(office, load, admin, topic_of):
    binning.bin_documents(admin, office["payroll"][:1])
    assert topic_of(office["payroll"][1]).stale
    (new,) = load(notes("payroll", 1, start=20))
    assert topic_of(new) == topic_of(office["payroll"][1])


def test_a_case_file_is_never_split(office, collection, admin, settled, view, topic_of, check_counts):
    members = [office["payroll"][0], office["firewall"][0]]
    dossier = settled(editing.create_dossier, admin, collection.root, "Audit", members)
    for _ in range(2):
        assert set(view().dossier_of(members[0]).documents) == set(members)
        assert view().dossier_of(members[1]).name == "Audit"
        assert topic_of(members[0]) == topic_of(members[1])
        check_counts()
        rebuild_now(collection)
    settled(editing.dissolve_dossier, admin, dossier)
    assert list(view().dossier_of(members[0]).documents) == members[:1]


def test_an_import_larger_than_the_tree_brings_a_rebuild(collection, load, run_jobs, view):
    load(notes("catering", 2))
    rebuild_now(collection)
    load(notes("payroll", 30) + notes("firewall", 30))
    run_jobs()
    assert (view().count, view().build.number) == (62, 2)
    assert len(view().top) >= 2


def test_filing_that_was_interrupted_is_resumed(office, load, monkeypatch, run_jobs, view):
    monkeypatch.setattr(running, "_may_have_unfiled_documents", lambda _: False)
    load(notes("payroll", 1, start=20))
    assert view().count == 60
    resume_upkeep()
    run_jobs()
    assert view().count == 61


def test_a_schedule_rebuilds_only_when_it_is_time_and_something_changed(office, collection, load, admin, client_of):
    def is_started(rhythm, hours):
        client_of(admin).post(reverse("schedule_rebuilds", args=[collection.pk]), {"rhythm": rhythm})
        Build.objects.update(started_at=timezone.now() - timedelta(hours=hours))
        Schedule.objects.update(tried_at=None)
        start_due_rebuilds()
        return bool(Job.objects.active().delete()[0])

    assert not is_started("daily", 25)
    load(notes("payroll", 1, start=20))
    tries = [("daily", 25), ("daily", 23), ("weekly", 25), ("never", 999), ("drift", 25)]
    assert [is_started(*each) for each in tries] == [True, False, False, False, False]
    load(notes("payroll", 9, start=21))
    assert is_started("drift", 2)


def test_rebuilding_by_command_replaces_a_rebuild_that_an_import_queued(collection, load):
    rebuild_now(collection)
    load(notes("payroll", 60))
    assert Job.objects.active().count() == 1
    rebuild_now(collection)
    assert not Job.objects.active().exists()
