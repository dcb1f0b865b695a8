import html
import json
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from threading import Event

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.urls import reverse

from clustering.settings import TreeSettings
from tests.trees.conftest import notes
from topictree_site.jobs.models import Job, State
from topictree_site.jobs.progress import Cancelled, JobFailed, Progress
from topictree_site.jobs.running import execute
from topictree_site.library.collections import create_collection
from topictree_site.trees import labelling, pruning
from topictree_site.trees.export.listing import listed
from topictree_site.trees.export.outline import build_outline, operator
from topictree_site.trees.models import Build, Facet, Placement, Topic
from topictree_site.trees.publishing import begin_build
from topictree_site.trees.report import what_changed
from topictree_site.workflows import binning, editing, rebuilding
from topictree_site.workflows.editing import edit_document
from topictree_site.workflows.importing.running import import_now
from topictree_site.workflows.rebuilding import rebuild, rebuild_now, start_rebuild, start_restoring
from topictree_site.workflows.restricting import restrict_folder

FORM = {"method": "browsing", "weight_title": 1, "weight_content": 2, "dossier_threshold": 0.2, "theta": 0.5}


def at_stage(name, action):
    """A progress that does something once, when the rebuild reaches that stage."""
    waiting = [action]
    return Progress(watcher=lambda progress: progress.stage == name and waiting and waiting.pop()())


def test_each_subject_gets_a_topic(office, view, topic_of, check_counts):
    assert len(view().top) == 3
    for subject, documents in office.items():
        assert {topic_of(document) for document in documents} == {topic_of(documents[0])}
        assert subject in str(topic_of(documents[0]).label("se")).lower()
        assert topic_of(documents[0]).reasons
    check_counts()


@pytest.mark.parametrize("count", [0, 1, 2, 3])
def test_tiny_collections_give_a_valid_tree(collection, load, view, count):
    if count:
        load(notes("payroll", count))
    rebuild_now(collection)
    assert view().count == count
    assert view().dossiers({None: (0, 10)})[None].total + sum(topic.count for topic in view().top) == count


def test_a_cancelled_rebuild_leaves_the_live_tree_and_no_rows(office, collection):
    live = Build.objects.live(collection)

    def cancel_once_written(progress):
        if Placement.objects.exclude(build=live).exists():
            raise Cancelled

    with pytest.raises(Cancelled):
        rebuild(Progress(watcher=cancel_once_written), collection.pk)
    assert list(Build.objects.all()) == [live]
    assert not Topic.objects.exclude(build=live).exists()
    assert Facet.objects.count() == Facet.objects.of(live).count()
    assert Placement.objects.count() == 60


def test_what_a_killed_rebuild_wrote_is_never_shown_and_is_cleared(office, collection, monkeypatch, admin):
    live = Build.objects.live(collection)
    with monkeypatch.context() as killed:
        killed.setattr(rebuilding, "finish_build", lambda *_: None)
        killed.setattr(rebuilding, "begun_build", lambda *given, **named: nullcontext(begin_build(*given, **named)))
        rebuild(Progress(), collection.pk)
    assert Build.objects.count() == 2
    assert list(Build.objects.visible_to(admin)) == [live]
    assert rebuild_now(collection).number == 2
    assert Placement.objects.count() == 120


def test_two_rebuilds_of_a_collection_run_in_turn(office, collection):
    first, second = start_rebuild(collection), start_rebuild(collection, afresh=True)
    assert start_rebuild(collection, afresh=True) == second
    Job.objects.filter(pk=first.pk).update(state=State.RUNNING)
    execute(second.pk)
    assert Job.objects.get(pk=second.pk).state == State.QUEUED


def test_the_builder_runs_outside_any_transaction(transactional_db, collection, load):
    load(notes("payroll", 5))
    seen = []
    rebuild(Progress(watcher=lambda _: seen.append(connection.in_atomic_block)), collection.pk)
    assert seen
    assert not any(seen)


def test_edits_during_an_import_and_a_rebuild_are_all_saved(transactional_db, collection, load, admin, view):
    folders = [editing.create_folder(admin, collection.root, name) for name in ("First", "Second")]
    stop = Event()

    def rename_until_stopped(folder):
        renamings = 0
        while not stop.wait(0.02):
            renamings += 1
            editing.rename_folder(admin, folder, f"{folder.pk} {renamings}")
        connection.close()
        return f"{folder.pk} {renamings}"

    with ThreadPoolExecutor(2) as pool:
        last_names = pool.map(rename_until_stopped, folders)
        try:
            load(notes("payroll", 250) + notes("firewall", 250))
            rebuild_now(collection)
        finally:
            stop.set()
    assert [collection.folders.get(pk=folder.pk).name for folder in folders] == list(last_names)
    assert view().count == 500


def test_the_order_of_import_changes_nothing(db, tmp_path):
    records, exports = notes("payroll", 20) + notes("firewall", 20) + notes("catering", 20), []
    for name, ordered in (("forwards", records), ("backwards", records[::-1])):
        (path := tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, ordered)))
        import_now(collection := create_collection(name), path)
        (exported,) = listed(build_outline(rebuild_now(collection), operator()), "json")
        exports.append(json.loads(exported) | {"label": ""})
    assert exports[0] == exports[1]
    assert len(exports[0]["children"]) == 3


def test_changes_during_a_rebuild_are_in_it(office, collection, load, admin, reader, board, view, check_counts):
    secret = load(notes("heron", 12))
    edited = office["catering"][0]

    def meanwhile():
        load(notes("payroll", 1, start=50))
        binning.bin_documents(admin, office["firewall"][:2])
        binning.erase_documents(admin, office["firewall"][:1])
        restrict_folder(admin, secret[0].folder, [board])
        editing.edit_document(admin, edited, title="Lunch")

    rebuild(at_stage("Forming topics", meanwhile), collection.pk)
    assert view(reader).count == 59
    assert view().build.departures == 2 + 12 + 1
    assert "heron" not in str([topic.labels for topic in view(reader).everything()]).lower()
    check_counts(reader)


def test_topics_keep_their_keys(office, collection, load, topic_of):
    keys = {subject: topic_of(documents[0]).key for subject, documents in office.items()}
    load(notes("payroll", 3, start=20))
    for afresh in (False, True):
        assert rebuild_now(collection, afresh=afresh).afresh == afresh
        assert {subject: topic_of(documents[0]).key for subject, documents in office.items()} == keys


def test_the_live_tree_is_the_start_unless_settings_change_or_it_is_asked(office, collection, monkeypatch):
    build_tree, started_from_it = rebuilding.build_tree, []

    def spy(*arguments, previous, **options):
        started_from_it.append(previous is not None)
        return build_tree(*arguments, previous=previous, **options)

    monkeypatch.setattr(rebuilding, "build_tree", spy)
    rebuild_now(collection)
    rebuild_now(collection, afresh=True)
    rebuild_now(collection, TreeSettings(theta=0.3))
    assert started_from_it == [True, False, False]


def test_a_topological_build_is_live_beside_the_standard_one(office, collection):
    standard = Build.objects.live(collection)
    topological = rebuild_now(collection, TreeSettings.preset("topological"))
    assert (Build.objects.live(collection), Build.objects.live(collection, topological=True)) == (standard, topological)
    assert not rebuild_now(collection).topological


def test_an_earlier_build_catches_up_when_made_live(
    office, collection, load, admin, reader, board, settled, view, topic_of, check_counts
):
    first = Build.objects.live(collection)
    rebuild_now(collection)
    (new,) = load(notes("payroll", 1, start=20))
    binning.bin_documents(admin, office["firewall"][:3])
    restrict_folder(admin, office["catering"][0].folder, [board])
    settled(start_restoring, first)
    assert view().build == first
    assert (view().count, view(reader).count) == (58, 38)
    assert topic_of(new) == topic_of(office["payroll"][0])
    check_counts(reader)


def test_old_builds_are_pruned(collection, load, monkeypatch):
    load(notes("payroll", 2))
    monkeypatch.setattr(pruning, "KEPT_BUILDS", 1)
    for _ in range(4):
        rebuild_now(collection)
    assert [build.number for build in Build.objects.all()] == [4, 3]
    assert Placement.objects.count() == 4


def test_the_report_names_new_and_gone_topics(office, collection, load, admin, client_of):
    load(notes("beekeeping", 20))
    build = rebuild_now(collection)
    report = what_changed(build, admin)
    assert "beekeeping" in str(report.new[0].label("se")).lower()
    assert (report.kept, report.gone) == (3, [])
    assert str(report.new[0]) in client_of(admin).get(reverse("build", args=[build.pk])).text


def test_the_form_sets_weights_of_the_collections_own_attributes(collection, load, admin, client_of, run_jobs):
    (document,) = load(notes("payroll", 1))
    editing.edit_document(admin, document, attributes={"cost centre": ["Basel"]})
    client = client_of(admin)
    assert "cost centre" in client.get(reverse("builds", args=[collection.pk])).text
    client.post(reverse("rebuild", args=[collection.pk]), FORM | {"weight_cost%20centre": 3})
    run_jobs()
    settings = Build.objects.live(collection).tree_settings
    assert {name: weight for name, weight in settings.weights.items() if weight} == {
        "title": 1,
        "content": 2,
        "cost centre": 3,
    }
    assert (settings.dossier_threshold, settings.theta) == (0.2, 0.5)
    assert client.post(reverse("rebuild", args=[collection.pk])).status_code == 302
    run_jobs()
    assert Build.objects.live(collection).number == 2
    assert Build.objects.live(collection).tree_settings == settings


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"theta": 2}, "less than or equal to 1"),
        ({"theta": "nan"}, "Enter a number"),
        ({"weight_title": 0, "weight_content": 0}, "needs a weight above 0"),
        ({"method": "best"}, "valid choice"),
    ],
)
def test_bad_settings_are_explained(collection, admin, client_of, change, message):
    assert message in client_of(admin).post(reverse("rebuild", args=[collection.pk]), FORM | change).text
    assert not Job.objects.exists()


def test_only_admins_rebuild(office, collection, editor, client_of):
    client, build = client_of(editor), Build.objects.live(collection)
    pages = dict.fromkeys(["builds", "rebuild", "schedule_rebuilds", "adopt"], collection.pk)
    for name, pk in (pages | dict.fromkeys(["build", "make_live", "poor_fits"], build.pk)).items():
        assert client.post(reverse(name, args=[pk])).status_code == 403


def test_the_command_builds_and_explains_refusals(collection, load, monkeypatch, capsys):
    load(notes("payroll", 5))
    call_command("rebuild", "--method", "published")
    assert "build 1 is live. Documents: 5." in capsys.readouterr().out
    monkeypatch.setattr(rebuilding, "PUBLISHED_LIMIT", 4)
    with pytest.raises(CommandError, match="default preset"):
        call_command("rebuild")
    with pytest.raises(CommandError, match="no collection called"):
        call_command("rebuild", "--collection", "Nothing")


def test_a_deleted_collection_is_not_built(collection):
    collection.deleted = True
    collection.save()
    with pytest.raises(JobFailed):
        rebuild_now(collection)
    assert not Build.objects.exists()


@pytest.mark.parametrize("method", ["browsing", "topological"])
def test_each_kept_build_links_to_its_comparison(office, collection, admin, client_of, run_jobs, method):
    client = client_of(admin)
    client.post(reverse("rebuild", args=[collection.pk]), FORM | {"method": method})
    run_jobs()
    build = Build.objects.live(collection, topological=method == "topological")
    page = client.get(reverse("builds", args=[collection.pk])).text
    (link,) = re.findall(rf'href="([^"]*right=\w+-{build.pk})"', page)
    assert client.get(html.unescape(link)).status_code == 200


def test_a_rebuild_goes_live_although_edits_never_stop(office, collection, admin, monkeypatch, run_jobs):
    labelled, finish_build, titles = labelling.labelled, rebuilding.finish_build, iter(range(20))

    def after_an_edit(work):
        def run(*arguments):
            edit_document(admin, office["payroll"][0], title=f"Draft {next(titles)}")
            return work(*arguments)

        return run

    with monkeypatch.context() as busy:
        busy.setattr(labelling, "labelled", after_an_edit(labelled))
        busy.setattr(rebuilding, "finish_build", after_an_edit(finish_build))
        build = rebuild_now(collection)
    assert build.is_live
    assert Facet.objects.of(build).filter(stale=True).exists()
    run_jobs()
    assert not Facet.objects.filter(stale=True).exists()


def test_the_build_that_was_last_asked_for_ends_up_live(office, collection, admin, client_of, run_jobs, view):
    first, second, client = view().build, rebuild_now(collection), client_of(admin)
    for wishes in ([first, second], [first, second, first]):
        for build in wishes:
            client.post(reverse("make_live", args=[build.pk]))
        run_jobs()
        assert view().build == wishes[-1]


def test_weights_that_no_document_answers_to_leave_the_live_tree(office, collection, view):
    live = view().build
    with pytest.raises(JobFailed, match="They have: content, tags, title"):
        rebuild_now(collection, TreeSettings(weights={"authors": 1}))
    assert view().build == live
