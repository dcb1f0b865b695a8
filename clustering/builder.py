"""Build a labelled topic tree. The result depends on the arguments alone, not on the resources' order."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from clustering import published
from clustering.arrays import Indexes
from clustering.browsing import Splitter, Task, label_branches
from clustering.dossiers import components, find_dossiers, joined_pairs, newest_first
from clustering.outline import Branch, pre_order, rows_below
from clustering.parallel import alongside
from clustering.previous import PreviousTree
from clustering.published_labels import Elements, label_published
from clustering.resources import Resource, in_content_order
from clustering.settings import NO_CORRECTIONS, Corrections, TreeSettings
from clustering.summaries import explanations, profiles
from clustering.topological import grow_chains
from clustering.tree import Topic, Tree
from clustering.vectors import Vectors
from clustering.wording import Naming

STAGES = ("vectors", "dossiers", "topics", "explanations")
_STAGE_STARTS = (0.0, 0.2, 0.3, 0.9, 1.0)
#: Above this many resources, the matrices wait until the search for dossiers has given its memory back.
_ROOM_FOR_BOTH = 80_000

Progress = Callable[[str, float], None]


def build_tree(
    resources: Sequence[Resource],
    settings: TreeSettings | None = None,
    *,
    previous: Tree | None = None,
    corrections: Corrections = NO_CORRECTIONS,
    progress: Progress | None = None,
) -> Tree:
    """Every resource is in the result exactly once.

    With a `previous` tree, the browsing and topological methods keep its topics as far as they still fit.
    `progress` is told the stage and the share of all work done; an exception from it cancels the build.
    """
    settings = settings or TreeSettings()
    settings.check_size(len(resources))
    if len({resource.key for resource in resources}) < len(resources):
        raise ValueError("Two resources have the same key.")
    if not resources:
        return Tree()

    def report(stage: str, done: float = 0.0) -> None:
        start, end = _STAGE_STARTS[STAGES.index(stage) :][:2]
        if progress:
            progress(stage, min(end, start + (end - start) * done))

    # The matrices are small, so more threads only wait for each other, and they would round differently.
    with threadpool_limits(1):
        report("vectors")
        vectors = Vectors(in_content_order(resources), settings.weights)
        banned = frozenset(vectors.vocabulary.terms_of(corrections.banned_words))
        report("dossiers")
        if settings.method == "published":
            branches, dossier_of = _published(vectors, settings, corrections, banned, report)
        else:
            find = partial(find_dossiers, vectors.resources, vectors.texts, settings.dossier_threshold, corrections)
            prepare = vectors.prepare if len(resources) <= _ROOM_FOR_BOTH else vectors.prepare_terms
            dossier_of, bundle_of = alongside(find, prepare, len(resources))[0]
            report("topics")
            branches = _bundled(vectors, bundle_of, settings, previous, banned, lambda done: report("topics", done))
        report("explanations")
        topics = _topics(vectors, branches, banned)
        for topic, branch in zip(topics, branches, strict=True):
            topic.dossiers = _dossiers(vectors.resources, branch.rows, dossier_of)
    order = pre_order(branches)
    position = {index: number for number, index in enumerate(order)}
    for topic in topics[1:]:
        topic.parent = position[topic.parent]
    return Tree([topics[index] for index in order])


def relabel(
    tree: Tree, resources: Sequence[Resource], settings: TreeSettings, corrections: Corrections = NO_CORRECTIONS
) -> Tree:
    """The same topics, with labels, explanations and profiles made from these resources alone.

    Keys without a resource are dropped. A topic that is left empty stays, without a label.
    """
    placed = dict(tree.placements())
    resources = in_content_order([resource for resource in resources if resource.key in placed])
    row_of = {resource.key: row for row, resource in enumerate(resources)}
    if not resources:
        return Tree([Topic(parent=topic.parent) for topic in tree.topics])
    branches = [
        Branch(
            topic.parent,
            np.array(sorted(row_of[key] for key in topic.keys if key in row_of), int),
            topic.labels,
            closeness=topic.closeness,
        )
        for topic in tree.topics
    ]
    with threadpool_limits(1):
        vectors = Vectors(resources, settings.weights)
        banned = frozenset(vectors.vocabulary.terms_of(corrections.banned_words))
        if settings.method == "published":
            label_published(Elements.of(vectors, settings.weights, banned), branches)
        else:
            label_branches(vectors, branches, banned, settings.seed)
        for branch, rows in zip(branches, rows_below(branches), strict=True):
            branch.labels = branch.labels if len(rows) else {}
        topics = _topics(vectors, branches, banned)
    for topic, old in zip(topics, tree.topics, strict=True):
        topic.dossiers = [keys for dossier in old.dossiers if (keys := [key for key in dossier if key in row_of])]
    return Tree(topics)


def _bundled(
    vectors: Vectors,
    bundle_of: Indexes,
    settings: TreeSettings,
    previous: Tree | None,
    banned: frozenset[int],
    report: Callable[[float], None],
) -> list[Branch]:
    """Grow the tree from one member of each bundle, so that many copies weigh no more than one; the rest follow."""
    fullest = np.argsort(-np.diff(vectors.present.indptr), kind="stable")
    leaders = fullest[np.unique(bundle_of[fullest], return_index=True)[1]]
    sizes = np.bincount(bundle_of)[bundle_of]
    earlier = PreviousTree(previous, vectors.resources)
    if settings.method == "topological":
        branches = grow_chains(
            vectors, np.sort(leaders), sizes, settings, banned, report, earlier if previous else None
        )
    else:
        root = Task(np.sort(leaders), Naming.root(banned), 0 if previous else -1, is_root=True)
        branches = Splitter(vectors, sizes, settings, earlier).grow(root, report)
    _follow(branches, leaders[bundle_of])
    return branches


def _published(
    vectors: Vectors, settings: TreeSettings, corrections: Corrections, banned: frozenset[int], report: Progress
) -> tuple[list[Branch], Indexes]:
    elements, resources = Elements.of(vectors, settings.weights, banned), vectors.resources
    merges = published.agglomerate(published.distances(elements.attributes, lambda done: report("topics", done / 2)))
    report("topics", 0.7)
    branches, dossier_of = published.collapse(elements.attributes, merges, settings.dossier_threshold, settings.theta)
    if corrections.joined or corrections.separated:
        separated, firsts = set(corrections.separated), dict[int, int]()
        rows = [row for row, resource in enumerate(resources) if resource.key not in separated]
        pairs = [(firsts.setdefault(dossier_of[row], row), row) for row in rows]
        dossier_of = components(len(resources), pairs + joined_pairs(resources, corrections))
        _follow(branches, np.unique(dossier_of, return_index=True)[1][dossier_of])
    label_published(elements, branches)
    return branches, dossier_of


def _follow(branches: Sequence[Branch], leader_of: Indexes) -> None:
    """Put every row in the branch of its leader."""
    branch_of = np.zeros(len(leader_of), int)
    for index, branch in enumerate(branches):
        branch_of[branch.rows] = index
    branch_of = branch_of[leader_of]
    ends = np.cumsum(np.bincount(branch_of, minlength=len(branches)))
    for branch, rows in zip(branches, np.split(np.argsort(branch_of, kind="stable"), ends[:-1]), strict=True):
        branch.rows = rows


def _topics(vectors: Vectors, branches: Sequence[Branch], banned: frozenset[int]) -> list[Topic]:
    vectors.prepare()
    weights, reasons = alongside(
        partial(profiles, vectors, branches), partial(explanations, vectors, branches, banned), len(vectors.resources)
    )
    summaries = zip(branches, reasons, weights, strict=True)
    return [Topic(b.parent, [], b.labels, why, profile, b.closeness) for b, why, profile in summaries]


def _dossiers(resources: Sequence[Resource], rows: Indexes, dossier_of: Indexes) -> list[list[str]]:
    members: dict[int, list[Resource]] = {}
    for row, dossier in zip(rows.tolist(), dossier_of[rows].tolist(), strict=True):
        members.setdefault(dossier, []).append(resources[row])
    return [newest_first(dossier) for dossier in members.values()]
