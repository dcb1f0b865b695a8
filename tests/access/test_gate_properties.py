"""Seeded runs of edits, with the gate compared after each to what the docs promise."""

import random
from contextlib import suppress

import pytest
from django.contrib.auth.models import Group

from tests import sample
from topictree_site.library.errors import Refused
from topictree_site.library.models import Document, Folder, Role
from topictree_site.library.search.finding import Hits
from topictree_site.library.search.query import Query
from topictree_site.trees.reading import TreeView
from topictree_site.workflows import binning, moving
from topictree_site.workflows.people import delete_group
from topictree_site.workflows.rebuilding import rebuild_now
from topictree_site.workflows.restricting import restrict_folder

PATHS = ("A", "A/B", "A/B/C", "A/D", "E", "E/F")


def readable(user):
    return set(Document.objects.visible_to(user).values_list("pk", flat=True))


def is_admitted(user_groups, folder, folders):
    """A group of each restricted folder on the way down."""
    way = [folders[pk] for pk in (*folder.ancestor_ids, folder.pk)]
    return all(each.group_ids is None or user_groups & set(each.group_ids) for each in way)


@pytest.mark.parametrize("seed", range(4))
def test_no_edit_opens_a_document_and_every_view_agrees(collection, staff, admin, make_user, tmp_path, seed):
    chance = random.Random(seed)
    notes = [note | {"folder": chance.choice(PATHS), "tags": ["common"]} for note in sample.records(each=4)]
    sample.load(collection, tmp_path, notes)
    build = rebuild_now(collection)
    groups = [Group.objects.create(name=f"g{number}") for number in range(3)]
    memberships = [[staff, *(group for bit, group in enumerate(groups) if mask >> bit & 1)] for mask in (0, 1, 3, 6)]
    people = [make_user(f"u{number}", Role.EDITOR, own) for number, own in enumerate(memberships)]

    def some(model, user):
        return chance.choice(list(model.objects.visible_to(user).order_by("pk")))

    def move_in_the_source(user):
        chance.choice(notes)["folder"] = chance.choice(PATHS)
        sample.load(collection, tmp_path, notes)

    def replace_a_group(user):
        if chance.random() < 0.3:
            delete_group(admin, gone := groups.pop(0))
            groups.append(Group.objects.create(name=gone.name))

    edits = [
        *[lambda user: restrict_folder(admin, some(Folder, admin), chance.sample(groups, chance.randrange(3)))] * 2,
        lambda user: restrict_folder(admin, some(Folder, admin), None),
        lambda user: moving.move_documents(user, [some(Document, user)], some(Folder, user)),
        lambda user: moving.move_folder(user, some(Folder, user), some(Folder, user)),
        lambda user: binning.bin_documents(user, [some(Document, user)]),
        lambda user: binning.restore_documents(user, Document.objects.binned_for(user)),
        move_in_the_source,
        replace_a_group,
    ]
    ever = {user: readable(user) for user in people}
    for _step in range(25):
        with suppress(Refused, IndexError):  # it would widen, say, or the user has nothing left to move
            chance.choice(edits)(chance.choice([admin, *people]))
        folders, documents = Folder.objects.in_bulk(), Document.objects.in_bulk()
        for user in people:
            seen, own = readable(user), set(user.groups.values_list("pk", flat=True))
            with_bin = seen | set(Document.objects.binned_for(user).values_list("pk", flat=True))
            assert with_bin <= ever[user]
            ever[user] = with_bin
            assert all(is_admitted(own, folders[documents[pk].folder_id], folders) for pk in seen)
            assert {hit.pk for hit in Hits(collection, user, Query(text="common"))[:100]} == seen
            assert set(TreeView(build, user).placements.values_list("document", flat=True)) == seen
            assert TreeView(build, user).count == len(seen)
            assert Folder.objects.with_counts(user).get(parent=None).total == len(seen)
    assert len({frozenset(each) for each in ever.values()}) > 1 or len(ever[people[0]]) < len(notes)
    sample.assert_in_order(collection)
