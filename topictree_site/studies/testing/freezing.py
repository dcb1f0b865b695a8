"""Copying a tree into a study, where no rebuild, correction, move or import reaches it."""

from collections.abc import Iterator

from django.utils.translation import gettext as _

from topictree_site.browse.forest import labeller_of
from topictree_site.library.models import FolderCount, User
from topictree_site.library.readerships import Readerships, describe
from topictree_site.studies.choices import TreeChoice
from topictree_site.studies.models import FrozenFolder, FrozenTree, Study
from topictree_site.studies.shapes import Shape, load_shape
from topictree_site.trees.bulk import execute_many, insert_rows, to_json
from topictree_site.trees.models import Build, Facet

_COPY = "INSERT INTO studies_frozendocument (tree_id, folder, document_id, entry, first_readership, readership)"
# As in the panes, people's dossiers come before the other documents of a manual folder.
_COPY_FOLDER = f"""{_COPY}
    SELECT %s, %s, id, COALESCE(-dossier_id, ROW_NUMBER() OVER (ORDER BY LOWER(title), id)),
        readership_id, readership_id
    FROM library_document WHERE folder_id = %s AND binned_at IS NULL"""
_COPY_TOPIC = f"""{_COPY}
    SELECT %s, %s, document_id, dossier, readership_id, readership_id
    FROM trees_placement WHERE topic_id = %s AND readership_id IS NOT NULL"""
_COLUMNS = ("tree_id", "number", "parent", "readership", "count", "name", "terms", "is_given", "stale", "source")


def freeze(study: Study, choice: TreeChoice, admin: User) -> FrozenTree:
    """Call it while the collection is `locked`."""
    shape, build = load_shape(study.collection, choice, admin), choice.build
    tree = FrozenTree(study=study, kind=choice.kind, parents=shape.parents.tolist())
    if build:
        tree.build_number, tree.settings, tree.banned_words = build.number, build.settings, build.banned_words
    tree.save()
    filled = [(tree.pk, number, pk) for pk, number in shape.numbers.items() if shape.direct[number]]
    execute_many(_COPY_TOPIC if build else _COPY_FOLDER, filled)
    folders = _topics(shape, build) if build else _manual_folders(shape)
    rows = [(tree.pk, number, tree.parents[number], *rest) for number, *rest in folders]
    insert_rows(FrozenFolder, _COLUMNS, rows)
    return tree


def _manual_folders(shape: Shape) -> Iterator[tuple]:
    counts = FolderCount.objects.filter(folder__collection=shape.collection, total__gt=0)
    for pk, readership, count in counts.values_list("folder", "readership", "total"):
        if number := shape.numbers.get(pk):
            yield number, readership, count, shape.name(number), "[]", True, False, pk


def _topics(shape: Shape, build: Build) -> Iterator[tuple]:
    readerships, labeller = Readerships(build.collection_id), labeller_of(shape.choice.kind)
    fields = ("topic", "topic__parent", "readership", "count", "given_name", "labels", "stale")
    facets = Facet.objects.of(build).filter(count__gt=0).values_list(*fields)
    for pk, parent, readership, count, given, labels, stale in facets:
        if not (number := shape.numbers.get(pk)):
            continue
        if parent is None and not given:  # a readership's whole subtree, shown as one folder
            clauses = readerships.clauses(readership)
            given = describe(clauses) if clauses else _("More topics")
        name, terms = (given, []) if given else labels.get(labeller, ("", []))
        yield number, readership, count, name, to_json(terms), bool(given), stale and not given, None
