import pytest

from topictree_site.trees.models import Correction
from topictree_site.workflows import binning, curation
from topictree_site.workflows.editing import create_folder
from topictree_site.workflows.moving import move_documents
from topictree_site.workflows.restricting import restrict_folder

NAME = "Layoffs"


@pytest.fixture
def name_payroll(office, admin, view, topic_of):
    return lambda: curation.rename_topic(admin, view().build, topic_of(office["payroll"][0]), NAME)


@pytest.fixture
def is_public(view, reader, editor):
    return lambda: NAME in map(str, view(reader).top) or Correction.objects.visible_to(editor).exists()


def test_a_name_is_opened_only_with_most_of_the_documents_that_it_was_given_for(
    office, collection, admin, board, name_payroll, is_public
):
    vault, secret = create_folder(admin, collection.root, "Vault"), office["payroll"][:12]
    restrict_folder(admin, vault, [board])
    move_documents(admin, [*secret, office["firewall"][0]], vault)
    name_payroll()
    binning.bin_documents(admin, secret[:5])
    for opened in (office["firewall"][:1], secret[5:9]):
        move_documents(admin, opened, collection.root, widen=True)
        assert not is_public()
    binning.restore_documents(admin, secret[:5])
    restrict_folder(admin, vault, None, widen=True)
    assert is_public()


def test_a_name_follows_documents_that_are_restricted_in_the_bin(
    office, collection, admin, board, name_payroll, is_public, view
):
    folder, secret = create_folder(admin, collection.root, "HR"), office["payroll"][:17]
    move_documents(admin, secret, folder)
    name_payroll()
    binning.bin_documents(admin, secret)
    assert is_public()
    restrict_folder(admin, folder, [board])
    assert not is_public()
    binning.restore_documents(admin, secret)
    assert not is_public() and NAME in map(str, view().top)
