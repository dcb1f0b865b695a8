from topictree_site.library.models import Folder


def test_a_collection_shows_to_its_groups_and_to_admins(collection, admin, reader, outsider):
    assert Folder.objects.visible_to(admin).with_counts(admin).get().total == 0
    assert Folder.objects.visible_to(reader).with_counts(reader).get() == collection.root
    assert not Folder.objects.visible_to(outsider).exists()
