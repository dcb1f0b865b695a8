import pytest
from django.contrib.auth.models import Group

from tests.sample import SECRET_FOLDER, can_read, documents_in, folder_at, load
from topictree_site.library.collections import create_collection
from topictree_site.library.errors import Refused
from topictree_site.library.folder_groups import read_folder_groups
from topictree_site.library.models import Document
from topictree_site.workflows.restricting import WouldWiden, apply_folder_groups, finish_folder_groups

CLEAN = {"": ["Staff"], "Board/Egretfolder": ["Audit", "Board"]}


@pytest.mark.parametrize(
    "rows",
    [
        [["folder", "groups"], ["/", "Staff"], ["Board/Egretfolder", "Board; Audit"]],
        [["Rights"], [], [" Groups ", "FOLDER"], ["Staff", "."], [], ["Audit,Board", "\\Board\\Egretfolder\\"]],
        [["path", "group"], ["/", "Staff"], ["Board/Egretfolder", "Board"], ["Board / Egretfolder/", "Audit"]],
        [["folder", "groups"], ["/", "Staff", None], ["Board/Egretfolder", "Board", " Audit"]],
    ],
)
def test_tables_as_people_type_them_mean_the_same(rows):
    assert read_folder_groups(rows) == CLEAN


@pytest.mark.parametrize(
    ("row", "cause"),
    [(["Board", ""], "Row 2 names no group"), (["", "Board"], "Row 2 names no folder"), (["Board", "*; HR"], "alone")],
)
def test_an_ambiguous_row_is_refused(row, cause):
    with pytest.raises(Refused, match=cause):
        read_folder_groups([["folder", "groups"], row])


def test_a_table_without_its_columns_is_refused():
    with pytest.raises(Refused, match="needs the columns"):
        read_folder_groups([["Board", "Directors"]])


def test_documents_arrive_restricted_whatever_the_case_of_the_path(tmp_path, reader, director):
    collection, table = create_collection("Drive"), {"": ["staff"], "board/EGRETFOLDER": ["Board", "Audit"]}
    apply_folder_groups(collection, table)
    load(collection, tmp_path)
    finish_folder_groups(collection, table)
    assert [Document.objects.visible_to(user).count() for user in (reader, director)] == [24, 33]
    assert set(Group.objects.values_list("name", flat=True)) == {"Staff", "Board", "Audit"}


def test_a_mistyped_folder_keeps_the_collection_closed(tmp_path, reader):
    collection, table = create_collection("Drive"), {"": ["Staff"], "Board/Egret": ["Board"]}
    apply_folder_groups(collection, table)
    load(collection, tmp_path)
    with pytest.raises(Refused, match="Board/Egret"):
        finish_folder_groups(collection, table)
    assert not Document.objects.visible_to(reader).exists()


def test_a_table_narrows_freely_and_widens_only_when_confirmed(secret_folder, reader):
    collection = secret_folder.collection
    apply_folder_groups(collection, {"IT": []})
    assert not can_read(reader, folder_at("IT/Network"))
    for table in ({SECRET_FOLDER: None}, {"": ["Staff", "Guests"]}):
        with pytest.raises(WouldWiden):
            apply_folder_groups(collection, table)
    apply_folder_groups(collection, {SECRET_FOLDER: None}, widen=True)
    assert can_read(reader, documents_in(SECRET_FOLDER)[0])
