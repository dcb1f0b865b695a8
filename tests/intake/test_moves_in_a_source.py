"""What moves in a source keeps its readers, and what was erased stays erased."""

import sqlite3
from contextlib import closing, contextmanager
from unittest import mock

import pytest
from django.db import transaction

from tests.intake import samples
from tests.intake.test_importing import assert_counts_are_true, counts, restrict, stored
from tests.sample import recount
from topictree_site.jobs.progress import JobFailed
from topictree_site.library.models import Document, Erasure
from topictree_site.readers import files, unpacking
from topictree_site.workflows.erasing import erase
from topictree_site.workflows.importing import importer, storing
from topictree_site.workflows.importing.awaited import Awaited, Fate
from topictree_site.workflows.importing.running import import_now
from topictree_site.workflows.importing.traces import StoredTrace, Trace

pytestmark = pytest.mark.usefixtures("without_children")


def keys(documents):
    return sorted(documents.values_list("source_id", flat=True))


def kept_restricted(report):
    return [problem.where for problem in report.problems.all() if "fewer readers" in problem.cause]


def erase_at(collection, *erased):
    with transaction.atomic():
        erase(collection, [stored(key).pk for key in erased])
    recount(collection.pk)  # they did not go by way of the bin


def texts(documents):
    return dict(documents.filter(gone_at=None).values_list("source_id", "text__content"))


@contextmanager
def interrupted(step="_batches_that_waited"):
    with (
        mock.patch.object(importer.Importer, step, side_effect=JobFailed("the power failed")),
        pytest.raises(JobFailed),
    ):
        yield


def test_a_move_in_or_out_of_an_archive_widens_no_readership(take_in, collection, reader, monkeypatch):
    take_in({"a.zip": samples.archive({"HR/pay.txt": "Pay", "HR/plan.txt": "Plan", "HR/out.txt": "Out", "k.txt": "K"})})
    restrict(collection, "HR")
    monkeypatch.setattr(importer, "BATCH_DOCUMENTS", 1)
    repacked = {"Staff/wages.txt": "Pay", "Staff/plan.txt": "Plan, edited", "copy.txt": "K", "k.txt": "K"}
    report = take_in({"0.txt": "Out", "a.zip": samples.archive(repacked)})
    assert counts(report) == {"moved": 2, "added": 2, "unchanged": 1, "gone": 1}
    assert keys(Document.objects.visible_to(reader)) == ["a.zip/copy.txt", "a.zip/k.txt"]
    assert kept_restricted(report) == ["0.txt", "a.zip/Staff/plan.txt", "a.zip/Staff/wages.txt"]
    assert counts(take_in()) == {"unchanged": 5}
    assert_counts_are_true(collection)


def test_a_file_that_replaces_another_or_makes_way_for_one_stays_restricted(take_in, drive, collection, reader):
    take_in({"HR/a.txt": "Pay", "HR/b.txt": "Plan", "all/menu.txt": "Menu", "all/rota.txt": "Rota"})
    restrict(collection, "HR")
    (drive / "HR/a.txt").rename(drive / "all/menu.txt")
    (drive / "HR/b.txt").rename(drive / "all/c.txt")
    report = take_in({"HR/b.txt": "The next plan", "all/rota.txt": "The next rota"})
    assert keys(Document.objects.visible_to(reader)) == ["all/rota.txt"]
    assert kept_restricted(report) == ["all/c.txt", "all/menu.txt"]
    assert_counts_are_true(collection)


def test_a_row_without_an_id_moves_and_stays_restricted(take_list, collection, reader):
    take_list("Pay,HR,salaries", "Plan,HR,layoffs", "Bonus,HR,figures", "Menu,all,soup")
    restrict(collection, "HR")
    report = take_list("Pay,Staff,salaries", "Plan,Staff,more", "Extra,Staff,figures", "Rota,all,x", "Menu,all,soup")
    assert counts(report) == {"moved": 1, "added": 3, "unchanged": 1, "gone": 2}
    assert keys(Document.objects.visible_to(reader)) == ["all/Menu", "all/Rota"]
    assert kept_restricted(report) == ["Staff/Extra", "Staff/Pay", "Staff/Plan"]


def test_a_restriction_that_comes_from_a_long_gone_namesake_is_reported(take_in, drive, collection, reader):
    take_in({"HR/Minutes.txt": "Dismissals"})
    restrict(collection, "HR")
    (drive / "HR/Minutes.txt").unlink()
    take_in()
    assert kept_restricted(take_in({"Pub/Minutes.txt": "Party", "Pub/Menu.txt": "Soup"})) == ["Pub/Minutes.txt"]
    assert keys(Document.objects.visible_to(reader)) == ["Pub/Menu.txt"]


def test_an_import_that_is_interrupted_while_files_wait_loses_none(take_in):
    take_in({"a.zip": samples.archive({"x/a.txt": "One"})})
    with interrupted():
        take_in({"a.zip": samples.archive({"y/a.txt": "One"}), "a.txt": "Another"})
    assert counts(take_in()) == {"moved": 1, "added": 1}


def test_a_file_that_made_way_stays_restricted_after_an_interruption(take_in, drive, collection, reader):
    take_in({"HR/b.txt": "Plan"})
    restrict(collection, "HR")
    (drive / "HR/b.txt").rename(drive / "c.txt")
    with interrupted():
        take_in({"HR/b.txt": "The next plan"})
    assert stored("HR/b.txt").versions.exists()
    assert kept_restricted(take_in()) == ["c.txt"]
    assert not Document.objects.visible_to(reader).exists()


def test_a_file_that_is_edited_and_moved_over_a_namesake_stays_restricted(take_in, drive, collection, reader):
    take_in({f"{folder}/{name}.txt": f"{folder} {name}" for folder in ("HR", "all") for name in "abcd"})
    restrict(collection, "HR")
    for path in ("all/a.txt", "HR/c.txt"):
        (drive / path).unlink()
    take_in()
    for path in ("HR/a.txt", "HR/b.txt"):
        (drive / path).unlink()
    (drive / "HR/d.txt").rename(drive / "HR/e.txt")
    assert kept_restricted(take_in({f"all/{name}.txt": f"Edited {name}" for name in "abcd"})) == [
        "all/a.txt",
        "all/b.txt",
    ]
    assert keys(Document.objects.visible_to(reader)) == ["all/c.txt", "all/d.txt"]


def test_a_row_that_moves_into_the_place_of_a_namesake_stays_restricted(take_list, collection, reader):
    take_list("Pay,HR,salaries", "Audit,HR,done", "Pay,all,dates", "Party,all,open")
    restrict(collection, "HR")
    take_list("Audit,HR,open", "Pay,all,salaries", "Party,all,done")
    assert texts(Document.objects.visible_to(reader)) == {"all/Party": "done"}


@pytest.mark.parametrize("is_edit", [False, True])
def test_the_work_for_a_file_does_not_grow_with_its_namesakes_or_copies(is_edit):
    def steps(count):
        with closing(sqlite3.connect("")) as db:
            awaited, taken = Awaited(db), []
            traces = [Trace(f"{pk}/index.html", "index.html", "same", True) for pk in range(count)]
            awaited.note([StoredTrace(pk, 1 + pk % 2, each, False) for pk, each in enumerate(traces)], Fate.MISSING)
            db.set_progress_handler(lambda: taken.append(1), 1)
            assert awaited.readerships_like(traces[0], is_edit=is_edit) == {1, 2}
            return len(taken)

    assert steps(1000) < 2 * steps(10)


def test_an_erased_file_stays_erased_when_it_moves_and_its_earlier_copies_are_kept(take_in, drive, collection):
    take_in({"top/HR/x.txt": "Secret", "top/Pub/x.txt": "Secret", "top/z.zip": samples.archive({"y.txt": "Hidden"})})
    kept = stored("top/Pub/x.txt")
    erase_at(collection, "top/HR/x.txt", "top/z.zip/y.txt")
    for old, new in (("top", "next"), ("next", "last")):
        (drive / old).rename(drive / new)
        assert counts(take_in()) == {"moved": 1, "kept_out": 2}
        assert Document.objects.get() == stored(f"{new}/Pub/x.txt") == kept
    assert counts(take_in({"copy.txt": "Secret", "other.txt": "Hidden"})) == {"unchanged": 1, "kept_out": 4}
    assert kept.original not in str(list(Erasure.objects.values()))


def test_an_erased_row_stays_erased_when_it_moves(take_list, collection):
    take_list("Pay,HR,none", "Menu,all,soup")
    erase_at(collection, "HR/Pay")
    take_list("Other,all,none", "Pay,People,none", "Menu,all,soup")
    assert keys(Document.objects) == ["all/Menu", "all/Other"]


def test_the_parts_of_a_damaged_file_are_not_gone(take_in):
    sound = {
        "a.zip": samples.archive({"a.txt": "One", "in.zip": samples.archive({"b.txt": "Two"})}),
        "in.mbox": samples.mbox(samples.mail("One")),
        "cut.mbox": samples.mbox(samples.mail("Two")),
        "emptied.zip": samples.archive({"c.txt": "Three"}),
    }
    take_in(sound)
    damaged = {"a.zip": sound["a.zip"][:40], "in.mbox": b"\0" * 99, "cut.mbox": b"", "emptied.zip": samples.archive({})}
    assert take_in(damaged).unchanged == 4
    assert keys(Document.objects.exclude(gone_at=None)) == ["emptied.zip/c.txt"]
    report = take_in(sound)
    assert (report.unchanged, report.added, report.gone) == (4, 0, 4)


def test_the_parts_of_a_file_for_which_there_is_no_room_are_not_gone(take_in, monkeypatch):
    def holders(*subjects):
        box = samples.mbox(*map(samples.mail, subjects))
        return {"in.mbox": box, "a.zip": samples.archive({"in.mbox": box, "b.zip": samples.archive({"in.mbox": box})})}

    take_in(holders("One"))
    with monkeypatch.context() as patch:
        for reader in (files, unpacking):
            patch.setattr(reader, "has_room", lambda folder, size: False)
        report = take_in(holders("One", "Two"))
    assert ["no room" in problem.cause for problem in report.problems.all()] == [True] * 3
    assert (report.unchanged, report.gone) == (3, 0)
    take_in()
    assert sorted(Document.objects.filter(gone_at=None).values_list("title", flat=True)) == ["One"] * 3 + ["Two"] * 3


def test_two_sources_keep_their_own_copies(collection, tmp_path):
    first, second = (samples.write(tmp_path / name, {"terms.txt": "Terms"}) for name in "AB")
    assert [counts(import_now(collection, each)) for each in (first, second)] == [{"added": 1}] * 2
    (second / "terms.txt").unlink()
    assert [counts(import_now(collection, each)) for each in (second, first)] == [{"gone": 1}, {"unchanged": 1}]


def test_a_drive_mounted_elsewhere_keeps_its_erasures_and_can_come_back(take_in, drive, collection, tmp_path):
    take_in({"a.txt": "One", "x.txt": "Secret"})
    erase_at(collection, "x.txt")
    drive.rename(mount := tmp_path / "mount")
    assert counts(import_now(collection, mount)) == {"unchanged": 1, "kept_out": 1}
    mount.rename(drive)
    assert counts(take_in()) == {"unchanged": 1, "kept_out": 1}
    assert Document.objects.get().source_path == str(drive / "a.txt")


def test_a_list_reached_through_a_link_is_not_written_again(take_list, collection, drive, tmp_path, monkeypatch):
    take_list("One,a,first", "Two,a,second")
    (link := tmp_path / "link").symlink_to(drive)
    with monkeypatch.context() as patch:
        patch.setattr(storing.Store, "write", lambda *given: pytest.fail("A document was written again."))
        assert counts(import_now(collection, link / "l.csv")) == {"unchanged": 2}
    assert stored("a/One").source_path == str(link / "l.csv")
    assert counts(take_list("One,a,changed")) == {"updated": 1, "gone": 1}
