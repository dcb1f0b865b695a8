"""What moves in a source keeps its readers, and what was erased stays erased."""

import pytest
from django.db import transaction

from tests.intake import samples
from tests.intake.test_importing import assert_counts_are_true, counts, restrict, stored
from topictree_site.jobs.progress import JobFailed
from topictree_site.library.models import Document, Erasure
from topictree_site.workflows.erasing import erase
from topictree_site.workflows.importing import importer, storing
from topictree_site.workflows.importing.running import import_now


def keys(documents):
    return sorted(documents.values_list("source_id", flat=True))


def kept_restricted(report):
    return [problem.where for problem in report.problems.all() if "fewer readers" in problem.cause]


def erase_at(collection, *erased):
    with transaction.atomic():
        erase(collection, [stored(key).pk for key in erased])


@pytest.fixture
def take_list(collection, drive):
    return lambda *rows: import_now(
        collection, samples.write(drive, {"l.csv": "\n".join(["Title,Folder,Content", *rows])}) / "l.csv"
    )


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


def test_an_import_that_is_interrupted_while_files_wait_loses_none(take_in, monkeypatch):
    def fail(self):
        raise JobFailed("the power failed")

    take_in({"a.zip": samples.archive({"x/a.txt": "One"})})
    with monkeypatch.context() as patch, pytest.raises(JobFailed):
        patch.setattr(importer.Importer, "_batches_that_waited", fail)
        take_in({"a.zip": samples.archive({"y/a.txt": "One"}), "a.txt": "Another"})
    assert counts(take_in()) == {"moved": 1, "added": 1}


def test_an_erased_file_stays_erased_when_it_moves_and_its_copies_are_kept(take_in, drive, collection):
    take_in({"top/HR/x.txt": "Secret", "top/Pub/x.txt": "Secret", "top/z.zip": samples.archive({"y.txt": "Hidden"})})
    kept = stored("top/Pub/x.txt")
    erase_at(collection, "top/HR/x.txt", "top/z.zip/y.txt")
    for old, new in (("top", "next"), ("next", "last")):
        (drive / old).rename(drive / new)
        assert counts(take_in()) == {"moved": 1}
        assert Document.objects.get() == stored(f"{new}/Pub/x.txt") == kept
    assert counts(take_in({"copy.txt": "Secret", "other.txt": "Hidden"})) == {"added": 2, "unchanged": 1}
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


def test_two_sources_keep_their_own_copies(collection, tmp_path):
    first, second = (samples.write(tmp_path / name, {"terms.txt": "Terms"}) for name in "AB")
    assert [counts(import_now(collection, each)) for each in (first, second)] == [{"added": 1}] * 2
    (second / "terms.txt").unlink()
    assert [counts(import_now(collection, each)) for each in (second, first)] == [{"gone": 1}, {"unchanged": 1}]


def test_a_drive_mounted_elsewhere_keeps_its_erasures_and_can_come_back(take_in, drive, collection, tmp_path):
    take_in({"a.txt": "One", "x.txt": "Secret"})
    erase_at(collection, "x.txt")
    drive.rename(mount := tmp_path / "mount")
    assert counts(import_now(collection, mount)) == {"unchanged": 1}
    mount.rename(drive)
    assert counts(take_in()) == {"unchanged": 1}
    assert Document.objects.get().source_path == str(drive / "a.txt")


def test_a_list_reached_through_a_link_is_not_written_again(take_list, collection, drive, tmp_path, monkeypatch):
    take_list("One,a,first", "Two,a,second")
    (link := tmp_path / "link").symlink_to(drive)
    with monkeypatch.context() as patch:
        patch.setattr(storing.Store, "write", lambda *given: pytest.fail("A document was written again."))
        assert counts(import_now(collection, link / "l.csv")) == {"unchanged": 2}
    assert stored("a/One").source_path == str(link / "l.csv")
    assert counts(take_list("One,a,changed")) == {"updated": 1, "gone": 1}
