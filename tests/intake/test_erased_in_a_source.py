"""What was erased stays out of later imports, and nothing else does."""

import pytest

from tests.intake import samples
from tests.intake.test_importing import counts, stored
from tests.intake.test_moves_in_a_source import erase_at, interrupted, texts
from topictree_site.library.models import Document
from topictree_site.workflows.importing import arrivals

pytestmark = pytest.mark.usefixtures("without_children")


@pytest.fixture
def erased(take_in, collection):
    take_in({"x.txt": "Secret", "menu.txt": "Our menu"})
    erase_at(collection, "x.txt")


def test_an_erased_file_stays_out_when_it_is_moved_over_another_and_edited_there(erased, take_in, drive):
    (drive / "x.txt").rename(drive / "menu.txt")
    assert counts(take_in()) == {"gone": 1, "kept_out": 1}
    report = take_in({"menu.txt": "Secret, edited", "x.txt": "Unrelated"})
    assert (counts(report), report.problems.count()) == ({"added": 1, "kept_out": 1}, 0)
    assert texts(Document.objects) == {"x.txt": "Unrelated"}


def test_an_erased_file_makes_way_for_a_new_one_even_if_the_import_is_interrupted(erased, take_in, drive):
    (drive / "x.txt").rename(drive / "old.txt")
    with interrupted("_save_erasures"):
        take_in({"x.txt": "A new one"})
    assert counts(take_in()) == {"unchanged": 2, "kept_out": 1}
    assert texts(Document.objects) == {"x.txt": "A new one", "menu.txt": "Our menu"}


def test_an_edited_copy_of_an_erased_file_is_a_new_document(erased, take_in):
    assert counts(take_in({"copy.txt": "Secret"})) == {"unchanged": 1, "kept_out": 2}
    assert counts(take_in({"copy.txt": "Filled in"})) == {"added": 1, "unchanged": 1, "kept_out": 1}


def test_an_erased_file_that_was_away_is_known_when_it_returns(erased, take_in, drive, tmp_path):
    (drive / "x.txt").rename(tmp_path / "x.txt")
    assert counts(take_in()) == {"unchanged": 1}
    (tmp_path / "x.txt").rename(drive / "x.txt")
    assert take_in().kept_out == take_in({"x.txt": "Secret, edited"}).kept_out == 1


def test_a_moved_file_for_which_there_is_no_room_shows_no_erased_text(erased, take_in, drive, monkeypatch):
    (drive / "x.txt").rename(drive / "y.txt")
    monkeypatch.setattr(arrivals, "has_room", lambda folder, size: False)
    take_in()
    assert stored("y.txt").text.content == ""


def test_an_erased_part_keeps_its_place_while_its_archive_is_damaged(take_in, collection):
    take_in({"a.zip": samples.archive({"x.txt": "Secret"})})
    erase_at(collection, "a.zip/x.txt")
    take_in({"a.zip": b"PK\3\4 cut"})
    assert take_in({"a.zip": samples.archive({"x.txt": "Secret, edited"})}).kept_out == 1


def test_a_copy_from_before_the_erasure_can_make_way(take_in, drive, collection):
    take_in({"x.txt": "Twice", "y.txt": "Twice"})
    erase_at(collection, "x.txt")
    (drive / "y.txt").rename(drive / "old.txt")
    take_in({"y.txt": "A new one"})
    assert texts(Document.objects) == {"old.txt": "Twice", "y.txt": "A new one"}


def test_an_erased_row_stays_out_when_rows_of_its_title_shift(take_list, collection):
    take_list("Pay,HR,secret", "Pay,HR,other")
    erase_at(collection, "HR/Pay")
    assert take_list("Pay,HR,new", "Pay,HR,secret", "Pay,HR,other").kept_out == 1
    assert take_list("Pay,HR,new", "Pay,HR,edited", "Pay,HR,other").kept_out == 1
    assert texts(Document.objects) == {"HR/Pay": "new", "HR/Pay (3)": "other"}


def test_an_erased_file_does_not_come_back_as_a_copy_that_is_gone(take_in, drive, collection):
    take_in({"x.txt": "Twice", "y.txt": "Twice"})
    (drive / "y.txt").unlink()
    take_in()
    erase_at(collection, "x.txt")
    for old, new in ("xz", "zy"):
        (drive / f"{old}.txt").rename(drive / f"{new}.txt")
        assert counts(take_in()) == {"kept_out": 1}
