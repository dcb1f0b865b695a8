import pytest
from django.contrib.auth.models import Group

from clustering.tree import Label, Topic, Tree
from tests.trees.conftest import notes
from tests.trees.stored import store_build
from topictree_site.library.models import Document
from topictree_site.trees import reading
from topictree_site.trees.reading import TreeView
from topictree_site.workflows.restricting import restrict_folder


def flat_tree(name, documents):
    """A topic for each document."""
    labelled = [Topic(0, [[str(d.pk)]], {"se": Label(f"{name} {n}")}) for n, d in enumerate(documents)]
    return Tree([Topic(), *labelled])


@pytest.fixture
def restricted(admin, load):
    def load_for(group_name, subject, count):
        documents = load(notes(subject, count))
        restrict_folder(admin, documents[0].folder, [Group.objects.create(name=group_name)])
        return Document.objects.get(pk=documents[0].pk).readership_id, flat_tree(subject, documents)

    return load_for


def test_small_readerships_join_the_top_level_and_large_ones_are_a_folder(collection, load, restricted, admin, reader):
    trees = [(collection.root.readership_id, flat_tree("payroll", load(notes("payroll", 16))))]
    trees += [restricted("Board", "heron", 2), restricted("Operations", "firewall", 15)]
    build = store_build(collection, dict(trees))
    view = TreeView(build, admin)
    rows = [(str(topic), topic.audience, topic.count) for topic in view.top[15:]]
    assert rows == [
        ("payroll 15", "", 1),
        ("heron 0", "Board", 1),
        ("heron 1", "Board", 1),
        ("Operations", "Operations", 15),
    ]
    assert view.top[-1].label("se").terms == ("firewall 0", "firewall 1", "firewall 2")
    first = Document.objects.get(source_id="firewall-0")
    assert list(map(str, view.paths([first.pk])[first.pk])) == ["Operations", "firewall 0"]
    assert (len(TreeView(build, reader).top), TreeView(build, reader).topic(view.top[-1].key)) == (16, None)


def test_equal_departments_are_a_folder_each_but_a_member_sees_only_topics(collection, restricted, admin, reader):
    build = store_build(collection, dict([restricted("Canteen", "catering", 25), restricted("IT", "firewall", 25)]))
    assert list(map(str, TreeView(build, admin).top)) == ["Canteen", "IT"]
    assert TreeView(build, reader).top == []
    reader.groups.add(Group.objects.get(name="IT"))
    assert [(str(topic), topic.audience) for topic in TreeView(build, reader).top[:1]] == [("firewall 0", "")]


def test_dossiers_are_paged_with_the_newest_first(collection, load, reader, django_assert_num_queries):
    documents = load(notes("payroll", 12))
    keys = [str(document.pk) for document in documents]
    tree = Tree([Topic(dossiers=[keys[:1]]), Topic(0, [keys[1:4], *([key] for key in keys[4:])])])
    view = TreeView(store_build(collection, {collection.root.readership_id: tree}), reader)
    (topic,) = view.top
    with django_assert_num_queries(2):
        pages = view.dossiers({None: (0, 5), topic: (0, 2)})
    assert (pages[None].total, pages[topic.pk].total) == (1, 9)
    assert [(row.document.pk, row.size) for row in pages[topic.pk].rows] == [(documents[3].pk, 3), (documents[4].pk, 1)]
    assert list(view.dossier_of(documents[1]).documents) == documents[3:0:-1]
    assert [view.row_of(documents[index]) for index in (0, 2, 11)] == [0, 0, 8]


def test_counts_narrow_to_hits(office, view, topic_of):
    hits = [document.pk for document in office["payroll"][:3] + office["firewall"][:1]]
    for given in (hits, Document.objects.filter(pk__in=hits)):
        narrowed = view().narrowed(given)
        assert narrowed.count == 4
        assert {topic: topic.count for topic in narrowed.top} == {
            topic_of(office["payroll"][0]): 3,
            topic_of(office["firewall"][0]): 1,
        }


def test_an_outsider_sees_nothing(office, view, outsider):
    assert (view(outsider).count, view(outsider).top, view(outsider).everything()) == (0, [], [])
    assert view(outsider).dossier_of(office["payroll"][0]) is None


def test_a_preloaded_way_needs_no_more_queries(office, view, topic_of, django_assert_num_queries):
    topic, tree = topic_of(office["payroll"][0]), view()
    expected = (view().top, view().children([topic]), {topic.pk: topic})
    tree.preload([topic.pk])
    with django_assert_num_queries(0):
        assert (tree.top, tree.children([topic]), tree.by_id([topic.pk])) == expected
    assert tree.narrowed([office["payroll"][0].pk]).top == [topic]


def test_a_large_dossier_is_shown_by_its_newest(collection, load, reader, monkeypatch):
    monkeypatch.setattr(reading, "_OLDER_VERSIONS_READ", 1)
    documents = load(notes("payroll", 4))
    tree = Tree([Topic(dossiers=[[str(document.pk) for document in documents]])])
    view = TreeView(store_build(collection, {collection.root.readership_id: tree}), reader)
    assert [(row.document.pk, row.size) for row in view.dossiers({None: (0, 5)})[None].rows] == [(documents[3].pk, 4)]
