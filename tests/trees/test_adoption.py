import pytest

from tests.trees.conftest import notes
from topictree_site.browse.manual_source import ManualSource
from topictree_site.browse.state import TOP
from topictree_site.jobs.progress import Cancelled, Progress
from topictree_site.library.errors import Refused
from topictree_site.library.models import Document, Dossier, Folder, FolderCount
from topictree_site.trees.export.listing import listed as listed_as
from topictree_site.trees.export.outline import manual_outline
from topictree_site.trees.models import Adoption
from topictree_site.workflows import adoption, editing, moving
from topictree_site.workflows.rebuilding import rebuild_now
from topictree_site.workflows.restricting import restrict_folder


def library():
    return [
        set(Folder.objects.values_list("pk", "parent", "ancestry", "readership")),
        list(Document.objects.order_by("pk").values_list("folder", "readership", "edited")),
        set(Dossier.objects.values_list("pk", "folder")),
        set(FolderCount.objects.exclude(total=0).values_list("folder", "readership", "direct", "total")),
    ]


@pytest.fixture
def mixed(office, collection, load, admin, board, settled):
    """With a restricted folder and a case file."""
    office["heron"] = load(notes("heron", 4))
    settled(restrict_folder, admin, office["heron"][0].folder, [board])
    settled(editing.create_dossier, admin, office["payroll"][0].folder, "Audit", office["payroll"][:2])
    rebuild_now(collection)
    return office


def test_adopting_changes_nobodys_access_and_can_be_undone(mixed, collection, admin, reader, view, settled):
    before = library()
    readerships = dict(Document.objects.values_list("pk", "readership"))
    settled(adoption.start_adopting, collection, "se", admin)

    assert dict(Document.objects.values_list("pk", "readership")) == readerships
    shown = Folder.objects.visible_to(reader).with_counts(reader).filter(parent=collection.root)
    topics = {(str(topic), topic.count) for topic in view(reader).top}
    assert {(folder.name, folder.total) for folder in shown} == topics | {("Former folders", 0)}
    assert not Folder.objects.visible_to(reader).filter(name__in=["Heron", "Board"]).exists()
    assert all(document.folder.readership == document.readership for document in Document.objects.all())
    assert {document.folder for document in Dossier.objects.get().documents.all()} == {Dossier.objects.get().folder}
    with pytest.raises(Refused, match="adopted already"):
        adoption.start_adopting(collection, "se", admin)

    settled(adoption.start_undoing, collection, admin)
    assert library() == before
    assert not Adoption.objects.exists()


def test_the_former_folders_are_listed_for_employees_only_while_they_hold_something(
    mixed, collection, admin, editor, settled
):
    def listed(user, key=TOP):
        return {entry.name: entry.key for entry in ManualSource(collection, user).branches([key])[key]}

    settled(adoption.start_adopting, collection, "se", admin)
    assert "Former folders" in listed(admin).keys() - listed(editor).keys()
    assert b"Former" not in b"".join(listed_as(manual_outline(collection, editor), "json"))
    moving.move_documents(admin, mixed["firewall"][:1], mixed["firewall"][0].folder)
    assert list(listed(editor, listed(editor)["Former folders"])) == ["Firewall"]
    settled(adoption.start_undoing, collection, admin)
    assert not Folder.objects.filter(is_former=True).exists()


def test_later_imports_arrive_under_the_former_restrictions(mixed, collection, load, admin, reader, settled):
    settled(adoption.start_adopting, collection, "dscore", admin)
    (secret,) = load(notes("heron", 1, start=9))
    assert not Document.objects.visible_to(reader).filter(pk=secret.pk).exists()


def test_undoing_keeps_what_people_did_since(mixed, collection, admin, settled):
    settled(adoption.start_adopting, collection, "se", admin)
    adopted = Document.objects.get(pk=mixed["catering"][0].pk).folder
    own = editing.create_folder(admin, adopted, "Mine")
    moving.move_documents(admin, mixed["firewall"][:1], own)
    settled(adoption.start_undoing, collection, admin)
    assert list(Document.objects.filter(folder__parent=adopted)) == mixed["firewall"][:1]
    assert Document.objects.filter(folder=mixed["firewall"][1].folder_id).count() == 19
    assert Document.objects.count() == 64


def test_cancelling_halfway_puts_everything_back(mixed, collection, admin):
    before = library()
    job = adoption.start_adopting(collection, "se", admin)

    def cancel_halfway(progress):
        if progress.fraction > 0.5:
            raise Cancelled

    with pytest.raises(Cancelled):
        adoption.adopt(Progress(watcher=cancel_halfway), **job.arguments)
    assert library() == before
