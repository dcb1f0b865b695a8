"""Copying a tree into a study, where no rebuild, correction, move or import reaches it.

It is copied a part at a time while people go on editing, and then catches up with their edits.
"""

from collections import Counter
from collections.abc import Callable, Iterator

from django.db.models import Count
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from topictree_site.browse.forest import labeller_of
from topictree_site.library.errors import Refused
from topictree_site.library.models import User
from topictree_site.library.readerships import Readerships, describe
from topictree_site.library.turns import bulk_turn
from topictree_site.studies.choices import TreeChoice
from topictree_site.studies.models import FrozenFolder, FrozenTree, Study
from topictree_site.studies.shapes import Shape, load_shape
from topictree_site.studies.testing.upkeep import Place, catch_up
from topictree_site.trees.bulk import ROWS_A_TRANSACTION, delete_rows, execute_many, insert_rows, locked, to_json
from topictree_site.trees.models import Build, Facet

MORE_TOPICS = gettext_noop("More topics")

_COPY = """
    INSERT INTO studies_frozendocument (tree_id, folder, document_id, entry, first_readership, readership)
    SELECT %s, %s, {} ON CONFLICT DO NOTHING"""
# As in the panes, people's dossiers come before the other documents of a manual folder.
_COPY_FOLDER = _COPY.format("""
    id, COALESCE(-dossier_id, ROW_NUMBER() OVER (ORDER BY LOWER(title), id)), readership_id, readership_id
    FROM library_document WHERE folder_id = %s AND binned_at IS NULL""")
_COPY_TOPIC = _COPY.format("""
    document_id, dossier, readership_id, readership_id
    FROM trees_placement WHERE topic_id = %s AND readership_id IS NOT NULL""")
_COLUMNS = ("tree_id", "number", "parent", "readership", "count", "name", "terms", "is_given", "stale", "source")
_UNLABELLED = ("", "[]", False, True, None)


def freeze(study: Study, choice: TreeChoice, admin: User, progress: Callable[[float], None]) -> None:
    build = choice.build and _as_it_is_now(choice.build)
    shape = load_shape(study.collection, choice, admin)
    tree = FrozenTree(study=study, kind=choice.kind, parents=shape.parents.tolist())
    if build:
        tree.build_number, tree.settings, tree.banned_words = build.number, build.settings, build.banned_words
    tree.save()
    try:
        _copy_documents(tree, shape, progress)
        insert_rows(FrozenFolder, _COLUMNS, _folders(tree, shape))
        with locked(study.collection_id):
            if build and _as_it_is_now(build).revision != build.revision:  # words have left its labels meanwhile
                tree.folders.filter(is_given=False).update(stale=True)
            FrozenTree.objects.filter(pk=tree.pk).update(is_whole=True)
    except BaseException:
        delete_tree(tree)
        raise
    catch_up(tree)


def delete_tree(tree: FrozenTree) -> None:
    FrozenTree.objects.filter(pk=tree.pk).update(is_whole=False)
    delete_rows(tree.folders.all())
    delete_rows(tree.documents.all())
    tree.delete()


def no_longer_kept() -> Refused:
    return Refused(_("One of these builds is no longer kept. Choose another tree."))


def _as_it_is_now(build: Build) -> Build:
    if not (kept := Build.objects.ready().filter(pk=build.pk).first()):
        raise no_longer_kept()
    return kept


def _copy_documents(tree: FrozenTree, shape: Shape, progress: Callable[[float], None]) -> None:
    parts: dict[int, list[tuple[int, int, int]]] = {}
    documents = 0
    for pk, number in shape.numbers.items():
        if shape.direct[number]:
            parts.setdefault(documents // ROWS_A_TRANSACTION, []).append((tree.pk, number, pk))
            documents += shape.direct[number]
    for done, folders in enumerate(parts.values()):
        progress(done / len(parts))
        with bulk_turn():
            execute_many(_COPY_TOPIC if shape.choice.build else _COPY_FOLDER, folders)


def _folders(tree: FrozenTree, shape: Shape) -> Iterator[tuple]:
    """They are counted from the copy, which may be behind the tree by now."""
    counts: Counter[Place] = Counter()
    for folder, readership, size in tree.documents.values_list("folder", "readership").annotate(size=Count("*")):
        counts.update({(number, readership): size for number in tree.trail(folder)[1:]})
    labels = dict(_labels(shape, shape.choice.build)) if shape.choice.build else None
    for (number, readership), count in counts.items():
        if labels is None:
            words: tuple = (shape.name(number), "[]", True, False, shape.nodes[number].id)
        else:
            words = labels.get((number, readership), _UNLABELLED)
        yield tree.pk, number, tree.parents[number], readership, count, *words


def _labels(shape: Shape, build: Build) -> Iterator[tuple[Place, tuple]]:
    readerships, labeller = Readerships(build.collection_id), labeller_of(shape.choice.kind)
    fields = ("topic", "topic__parent", "readership", "given_name", "labels", "stale")
    for pk, parent, readership, given, labels, stale in (
        Facet.objects.of(build).filter(count__gt=0).values_list(*fields)
    ):
        if parent is None and not given:  # a readership's whole subtree, shown as one folder
            clauses = readerships.clauses(readership)
            given = describe(clauses) if clauses else MORE_TOPICS
        name, terms = (given, []) if given else labels.get(labeller, ("", []))
        yield (shape.numbers.get(pk, 0), readership), (name, to_json(terms), bool(given), stale and not given, None)
