import pytest
from django.contrib.auth.models import Group

from tests.sample import SECRET_FOLDER, assert_in_order, can_read, documents_in, folder_at, load
from topictree_site.library.models import Document, Folder
from topictree_site.trees.reading import TreeView
from topictree_site.workflows.moving import move_documents
from topictree_site.workflows.rebuilding import rebuild_now
from topictree_site.workflows.restricting import WouldWiden, restrict_folder


def test_nested_folders_need_a_group_of_each(secret_folder, admin, director, make_user, staff, board):
    zurich = Group.objects.create(name="Zurich")
    restrict_folder(admin, folder_at("Board"), [zurich])
    users = [director, make_user("local", groups=[staff, zurich]), make_user("both", groups=[staff, zurich, board])]
    assert [can_read(user, documents_in(SECRET_FOLDER)[0]) for user in users] == [False, False, True]
    assert_in_order(secret_folder.collection)


def test_opening_a_folder_needs_confirming(secret_folder, admin, reader):
    with pytest.raises(WouldWiden, match="9 documents"):
        restrict_folder(admin, secret_folder, None)
    assert not can_read(reader, secret_folder)
    restrict_folder(admin, secret_folder, None, widen=True)
    assert Document.objects.visible_to(reader).count() == 33


def test_opening_a_folder_keeps_the_groups_of_those_below(secret_folder, admin, reader, board):
    restrict_folder(admin, folder_at("Board"), [board])
    restrict_folder(admin, folder_at("Board"), None, widen=True)
    assert can_read(reader, folder_at("Board")) and not can_read(reader, secret_folder)


def test_a_restriction_brought_from_elsewhere_stays_until_it_is_lifted(secret_folder, admin, reader, staff):
    moved = documents_in(SECRET_FOLDER)[0]
    move_documents(admin, [moved], folder_at("IT/Network"))
    restrict_folder(admin, folder_at("IT"), [staff])
    restrict_folder(admin, folder_at("IT"), None, widen=True)
    assert not can_read(reader, moved)
    restrict_folder(admin, folder_at("IT"), None, widen=True, drop_carried=True)
    assert can_read(reader, moved)


@pytest.mark.parametrize("share", [0.8, 1.0])
def test_a_mostly_restricted_corpus_gives_each_group_its_own_tree(
    collection, corpus, tmp_path, admin, reader, staff, make_user, share
):
    notes = corpus("debian1474", 200)
    teams = [Group.objects.create(name=f"Team {n}") for n in range(4)]
    for number, note in enumerate(notes):
        note["folder"] = f"Team {number % 4}" if number < share * len(notes) else "Open"
    load(collection, tmp_path, notes)
    for team in teams:
        restrict_folder(admin, folder_at(team.name), [team])
    build = rebuild_now(collection)

    member = make_user("member", groups=[staff, teams[0]])
    open_count = round(200 * (1 - share))
    for user, expected in ((reader, open_count), (member, open_count + 50 * share), (admin, 200)):
        assert Folder.objects.with_counts(user).get(parent=None).total == expected
        assert TreeView(build, user).count == expected
    assert len(TreeView(build, member).top) > 1
