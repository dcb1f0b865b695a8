"""Names that people gave to topics, and those that an adoption made, give no document away in a study."""

import pytest
from django.contrib.auth.models import Group

from tests.studies.test_frozen_trees import SECRET, stored_words
from topictree_site.library.errors import Refused
from topictree_site.library.models import Document, Folder
from topictree_site.studies.testing.reading import FrozenView
from topictree_site.trees.models import Build, Correction
from topictree_site.trees.reading import TreeView
from topictree_site.workflows import adoption
from topictree_site.workflows.binning import bin_documents, erase_documents, restore_documents
from topictree_site.workflows.curation import rename_topic
from topictree_site.workflows.editing import create_folder, rename_folder
from topictree_site.workflows.moving import move_documents
from topictree_site.workflows.restricting import restrict_folder

NAME = "Project Quince"


def shown(study, user):
    return " | ".join(each.name for tree in study.trees.all() for each in FrozenView(tree, user).folders().values())


@pytest.fixture
def director(make_user, staff, board):
    return make_user("director", groups=[staff, board])


@pytest.fixture
def named(drive, heron, collection, admin):
    """The folder with 18 of a named topic's 20 documents."""
    move_documents(admin, heron[:2], drive["payroll"][0].folder)
    build = Build.objects.live(collection)
    rename_topic(admin, build, TreeView(build, admin).paths([heron[0].pk])[heron[0].pk][0], NAME)
    return Folder.objects.get(name="Heron")


@pytest.mark.parametrize("how", ["at once", "in the bin", "for two groups"])
def test_a_given_name_goes_with_most_of_its_documents(
    how, named, heron, collection, settled, admin, reader, director, board, make_study
):
    study = make_study(heron[:1])
    Correction.objects.all().delete()  # so that the study has only its own documents to go by
    if how == "in the bin":
        bin_documents(admin, heron[2:])
    elif how == "for two groups":
        other = create_folder(admin, collection.root, "Other")
        restrict_folder(admin, other, [Group.objects.create(name="Legal")])
        move_documents(admin, heron[2:10], other)
    assert NAME in shown(study, reader)
    settled(restrict_folder, admin, named, [board])
    if how == "in the bin":
        settled(restore_documents, admin, heron[2:])
    assert NAME not in shown(study, reader) and "Unnamed" not in shown(study, reader)
    assert NAME in shown(study, director)


def test_a_name_is_hidden_with_documents_that_the_study_never_had(
    named, heron, settled, admin, reader, board, make_study
):
    settled(bin_documents, admin, heron[2:])
    study = make_study(heron[:1])
    assert NAME in shown(study, reader)
    settled(restrict_folder, admin, named, [board])
    assert NAME not in shown(study, reader) and "Unnamed" not in shown(study, reader)


@pytest.fixture
def adopted(drive, heron, collection, settled, admin):
    """The folder that was named from the heron documents. It holds another too."""
    settled(adoption.start_adopting, collection, "se", admin)
    folder = Document.objects.get(pk=heron[0].pk).folder
    move_documents(admin, drive["catering"][:1], folder)
    return folder


@pytest.mark.parametrize("how", ["left before", "renamed since"])
def test_erasure_takes_its_words_from_adopted_folders(how, adopted, drive, heron, collection, admin, make_study):
    if how == "left before":
        move_documents(admin, heron, collection.root)
    study = make_study(drive["payroll"][:1], trees=1)
    if how == "renamed since":
        assert SECRET.search(shown(study, admin))
        rename_folder(admin, adopted, "Deals")
    bin_documents(admin, heron)
    erase_documents(admin, heron)
    assert not SECRET.search(stored_words())
    assert "Payroll" in shown(study, admin)


def test_an_adopted_name_is_shown_to_those_who_may_read_its_words(
    adopted, drive, heron, admin, reader, director, board, make_study
):
    study = make_study(drive["payroll"][:1], trees=1)
    before = shown(study, reader)
    former = Folder.objects.get(name="Heron", parent__name="Office")
    restrict_folder(admin, former, [board])
    assert SECRET.search(before) and not SECRET.search(shown(study, reader))
    assert shown(study, director) == before
    restrict_folder(admin, former, None, widen=True)
    assert shown(study, reader) == before


def test_folders_are_not_frozen_during_an_adoption(drive, collection, admin, make_study):
    adoption.start_adopting(collection, "se", admin)
    with pytest.raises(Refused, match="stopped moving"):
        make_study(drive["payroll"][:1])
