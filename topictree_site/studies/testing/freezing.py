"""Copying a tree into a study, where no rebuild, correction, move or import reaches it.

It is copied a part at a time while people go on editing, and then catches up with their edits.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from django.db.models import Count
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from topictree_site.browse.forest import labeller_of
from topictree_site.library.errors import Refused
from topictree_site.library.models import Folder, User
from topictree_site.library.readerships import Readerships, describe
from topictree_site.library.turns import bulk_turn
from topictree_site.studies.choices import TreeChoice
from topictree_site.studies.models import FrozenFolder, FrozenTree, Study
from topictree_site.studies.shapes import Shape, load_shape
from topictree_site.studies.testing.adopted_names import folders_left, review_names
from topictree_site.studies.testing.given_names import follow_live_names
from topictree_site.studies.testing.upkeep import Place, catch_up
from topictree_site.trees.bulk import ROWS_A_TRANSACTION, delete_rows, execute_many, insert_rows, locked, to_json
from topictree_site.trees.models import Build, Facet
from topictree_site.workflows import adoption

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


class _Words(NamedTuple):
    """What a part of a folder is called, as it is stored."""

    name: str = ""
    terms: str = "[]"
    is_given: bool = False
    stale: bool = False
    source: int | None = None
    phrases: str | None = None
    topic_key: int | None = None


_COLUMNS = ("tree_id", "number", "parent", "readership", "count", *_Words._fields)


def freeze(study: Study, choice: TreeChoice, admin: User, progress: Callable[[float], None]) -> None:
    build = choice.build and _as_it_is_now(choice.build)
    shape = load_shape(study.collection, choice, admin)
    # An adoption says only at its end which names it made from documents' words.
    if not build and adoption.jobs_of(study.collection).active().exists():
        raise Refused(_("Wait until the folders have stopped moving."))
    tree = FrozenTree(study=study, kind=choice.kind, parents=shape.parents.tolist())
    if build:
        tree.build_number, tree.settings, tree.banned_words = build.number, build.settings, build.banned_words
    tree.save()
    try:
        _copy_documents(tree, shape, progress)
        if build:
            _copy_topics(tree, shape, build)
        else:
            _copy_folders(tree, shape)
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


def _copy_folders(tree: FrozenTree, shape: Shape) -> None:
    left, names = folders_left(tree, shape), _folder_names(shape)
    _insert_parts(tree, lambda place: names.get(place[0], _Words(is_given=True)))
    with locked(shape.collection.pk):
        changed = {number for number, _words in names.items() - _folder_names(shape).items()}
        review_names(tree, left | changed, Readerships(shape.collection.pk))
        FrozenTree.objects.filter(pk=tree.pk).update(is_whole=True)


def _copy_topics(tree: FrozenTree, shape: Shape, build: Build) -> None:
    labels = dict(_labels(shape, build))
    _insert_parts(tree, lambda place: labels.get(place, _Words(stale=True)))
    with locked(build.collection_id):
        if _as_it_is_now(build).revision != build.revision:  # words have left its labels meanwhile
            tree.folders.filter(is_given=False).update(stale=True)
        follow_live_names(tree, Readerships(build.collection_id))
        FrozenTree.objects.filter(pk=tree.pk).update(is_whole=True)


def _insert_parts(tree: FrozenTree, words: Callable[[Place], _Words]) -> None:
    """They are counted from the copy, which may be behind the tree by now."""
    counts: Counter[Place] = Counter()
    for folder, readership, size in tree.documents.values_list("folder", "readership").annotate(size=Count("*")):
        counts.update({(number, readership): size for number in tree.trail(folder)[1:]})
    rows = (
        (tree.pk, number, tree.parents[number], readership, count, *words((number, readership)))
        for (number, readership), count in counts.items()
    )
    insert_rows(FrozenFolder, _COLUMNS, rows)


def _folder_names(shape: Shape) -> dict[int, _Words]:
    """Read afresh, since a name and the phrases that it was made from must be of one moment."""
    folders = Folder.objects.filter(collection=shape.collection).values_list("pk", "name", "from_topic__phrases")
    return {
        shape.numbers[pk]: _Words(name, is_given=True, source=pk, phrases=to_json(phrases) if phrases else None)
        for pk, name, phrases in folders
        if pk in shape.numbers
    }


def _labels(shape: Shape, build: Build) -> Iterator[tuple[Place, _Words]]:
    readerships, labeller = Readerships(build.collection_id), labeller_of(shape.choice.kind)
    fields = ("topic", "topic__parent", "topic__key", "readership", "given_name", "labels", "stale")
    for pk, parent, key, readership, given, labels, stale in (
        Facet.objects.of(build).filter(count__gt=0).values_list(*fields)
    ):
        if given:
            words = _Words(given, is_given=True, topic_key=key)
        elif parent is None:  # a readership's whole subtree, shown as one folder
            clauses = readerships.clauses(readership)
            words = _Words(describe(clauses) if clauses else MORE_TOPICS, is_given=True)
        else:
            name, terms = labels.get(labeller, ("", []))
            words = _Words(name, to_json(terms), stale=stale)
        yield (shape.numbers.get(pk, 0), readership), words
