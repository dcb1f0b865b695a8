import random

import pytest
from django.contrib.auth.models import AnonymousUser, Group

from tests.sample import can_read, documents_in, folder_at
from topictree_site.library.collections import create_collection
from topictree_site.library.models import Collection, Document, Folder, Readership
from topictree_site.library.readerships import Readerships, describe, is_wider
from topictree_site.workflows.people import delete_group
from topictree_site.workflows.restricting import restrict_folder


def test_a_collection_shows_to_its_groups_and_to_admins(sample_drive, admin, reader, outsider):
    seen = [Document.objects.visible_to(user).count() for user in (admin, reader, outsider, AnonymousUser())]
    assert seen == [33, 33, 0, 0]


def test_a_new_collection_is_for_admins_only(admin, editor):
    collection = create_collection("Fresh")
    assert can_read(admin, collection) and not can_read(editor, collection) and not can_read(editor, collection.root)


def test_a_blocked_admin_reads_nothing(sample_drive, admin):
    admin.is_active = False
    assert not Document.objects.visible_to(admin).exists() and not Collection.objects.visible_to(admin).exists()


def test_counts_leave_out_what_is_hidden(secret_folder, reader, director):
    def totals(user):
        return {f.name: f.total for f in Folder.objects.visible_to(user).with_counts(user)}

    assert totals(reader) == {"": 24, "People": 8, "Payroll": 8, "IT": 16, "Network": 8, "Printers": 8, "Board": 0}
    assert totals(director) == totals(reader) | {"": 33, "Board": 9, "Egretfolder": 9}


def test_a_folders_group_is_no_way_into_the_collection(secret_folder, make_user, board):
    assert not can_read(make_user("guest", groups=[board]), secret_folder)


def test_leaving_a_group_holds_at_once(secret_folder, director, board):
    assert can_read(director, secret_folder)
    director.groups.remove(board)
    assert not can_read(director, secret_folder)


def test_deleting_a_group_opens_nothing(secret_folder, admin, director, reader, board):
    delete_group(admin, board)
    restrict_folder(admin, folder_at("Board"), reader.groups.all())  # hands readerships down again
    document = documents_in("Board/Egretfolder")[0]
    assert [can_read(user, document) for user in (admin, director, reader)] == [True, False, False]
    assert describe(document.readership.clauses) == "Admins only"


@pytest.mark.parametrize("seed", range(3))
def test_the_gate_agrees_with_the_definition(collection, staff, make_user, seed):
    chance = random.Random(seed)
    groups = [Group.objects.create(name=f"g{n}").pk for n in range(4)]
    readerships = Readerships(collection.pk)
    for _ in range(25):
        clauses = (frozenset(chance.sample(groups, chance.randrange(4))) for _ in range(chance.randrange(4)))
        readerships.id_of(frozenset(clauses))
    stored = list(Readership.objects.all())
    members = {readership: set() for readership in stored}
    for mask in range(16):
        own = {group for bit, group in enumerate(groups) if mask >> bit & 1}
        visible = set(Readership.objects.visible_to(make_user(f"u{mask}", groups=[staff, *own])))
        assert visible == {r for r in stored if all(clause & own for clause in r.clauses)}
        for readership in visible:
            members[readership].add(mask)
    for new in stored:
        for old in stored:
            assert is_wider(new.clauses, old.clauses) == bool(members[new] - members[old])
