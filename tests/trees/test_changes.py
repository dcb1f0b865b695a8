from clustering.changes import compare_trees
from clustering.tree import Topic, Tree


def tree(*topics):
    """Each topic is (parent, its documents as letters); the root comes first."""
    return Tree([Topic(parent=parent, dossiers=[[key] for key in keys]) for parent, keys in topics])


def test_topics_are_matched_by_contents_whatever_their_order():
    changes = compare_trees(tree((-1, ""), (0, "abcd"), (0, "efgh")), tree((-1, ""), (0, "efghXa"), (0, "bcd")))
    assert changes.kept == {0: 0, 1: 2, 2: 1}
    assert changes.moved == {"a": 1}
    assert (changes.new, changes.gone, changes.split, changes.merged) == ([], [], {}, {})


def test_a_split_read_backwards_is_a_merge():
    whole = tree((-1, ""), (0, "abcdef"), (0, "wxyz"))
    halves = tree((-1, ""), (0, "abc"), (0, "def"), (0, "wxyz"))
    forwards, backwards = compare_trees(whole, halves), compare_trees(halves, whole)
    assert (forwards.split, forwards.merged, forwards.new, forwards.gone) == (
        {1: [1, 2]},
        {},
        [],
        [],
    )
    assert (backwards.split, backwards.merged, backwards.new) == ({}, {1: [1, 2]}, [])


def test_the_larger_part_of_a_split_keeps_the_identity():
    changes = compare_trees(tree((-1, "z"), (0, "abcdef")), tree((-1, "z"), (0, "ab"), (0, "cdef")))
    assert changes.kept == {0: 0, 2: 1}
    assert changes.split == {1: [1, 2]}
    assert set(changes.moved) == {"a", "b"}


def test_new_subtopics_move_nothing():
    changes = compare_trees(tree((-1, "z"), (0, "abcdef")), tree((-1, "z"), (0, ""), (1, "abcd"), (1, "ef")))
    assert changes.kept == {0: 0, 1: 1}
    assert (changes.new, changes.moved, changes.split) == ([2, 3], {}, {})


def test_topics_of_added_or_removed_documents_are_new_or_gone():
    changes = compare_trees(tree((-1, ""), (0, "abc"), (0, "def")), tree((-1, ""), (0, "XYZ"), (0, "abc")))
    assert (changes.kept, changes.new, changes.gone) == ({0: 0, 2: 1}, [1], [2])


def test_trees_with_nothing_in_common():
    changes = compare_trees(tree((-1, "")), tree((-1, "a"), (0, "b")))
    assert (changes.kept, changes.new, changes.moved) == ({0: 0}, [1], {})
