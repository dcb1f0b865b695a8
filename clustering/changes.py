"""What became of one tree's topics and documents in the next tree.

Topics are compared by the documents at or below them. Only pairs of topics that share a document
are ever looked at, so the work is linear in the documents for trees of bounded depth.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from clustering.tree import Tree

# A part counts towards a split or a merge when it is at least this share of the whole.
SMALLEST_PART = 0.2


@dataclass(frozen=True)
class Changes:
    """Topics are given by their index in the old or the new tree."""

    kept: dict[int, int]  # new topic -> the old topic that it continues
    new: list[int]  # new topics that continue none and are no part of a split or a merge
    gone: list[int]  # old topics that none continues and are no part of a split or a merge
    split: dict[int, list[int]]  # old topic -> the new topics that it fell into
    merged: dict[int, list[int]]  # new topic -> the old topics that it gathers
    moved: dict[str, int]  # document -> the old topic that it left


def compare_trees(old: Tree, new: Tree) -> Changes:
    """Match the topics of two trees by their contents. Only parents and dossiers are read.

    A new topic continues an old one when, of the documents in both trees, each holds most of the
    other's. The roots always match. A document has moved when it is not at or below a topic that
    continues its old one.
    """
    old_places, new_places = dict(old.placements()), dict(new.placements())
    common = [key for key in new_places if key in old_places]
    was = np.array([old_places[key] for key in common], dtype=np.int64)
    now = np.array([new_places[key] for key in common], dtype=np.int64)
    old_ancestry, new_ancestry = _ancestry(old), _ancestry(new)
    direct = sparse.csr_array(
        (np.ones(len(common), dtype=np.int64), (was, now)),
        shape=(len(old.topics), len(new.topics)),
    )
    shared = (old_ancestry.T @ direct @ new_ancestry).tocoo()
    old_sizes = old_ancestry.T @ direct.sum(axis=1)
    new_sizes = new_ancestry.T @ direct.sum(axis=0)
    of_old, of_new = shared.data / old_sizes[shared.row], shared.data / new_sizes[shared.col]

    mutual = np.flatnonzero((of_old > 0.5) & (of_new > 0.5))
    best_first = mutual[np.lexsort((shared.col[mutual], shared.row[mutual], -(of_old * of_new)[mutual]))]
    kept, heirs = {0: 0}, {0: 0}
    for before, after in zip(shared.row[best_first].tolist(), shared.col[best_first].tolist(), strict=True):
        if after not in kept and before not in heirs:
            kept[after], heirs[before] = before, after

    fell = (of_new > 0.5) & (of_old >= SMALLEST_PART)
    split = _parts(shared.row[fell], shared.col[fell], new, heirs, kept)
    gathered = (of_old > 0.5) & (of_new >= SMALLEST_PART)
    merged = _parts(shared.col[gathered], shared.row[gathered], old, kept, heirs)
    explained_new = set(kept).union(merged, *split.values())
    explained_old = set(heirs).union(split, *merged.values())

    left = _left(old, new, heirs, was, now)
    return Changes(
        kept=kept,
        new=[index for index in range(len(new.topics)) if index not in explained_new],
        gone=[index for index in range(len(old.topics)) if index not in explained_old],
        split=split,
        merged=merged,
        moved={common[at]: old_places[common[at]] for at in np.flatnonzero(left).tolist()},
    )


def last_descendants(tree: Tree) -> list[int]:
    """For each topic, the last index of its subtree, which in pre-order is one unbroken run."""
    last = list(range(len(tree.topics)))
    for index in range(len(tree.topics) - 1, 0, -1):
        parent = tree.topics[index].parent
        last[parent] = max(last[parent], last[index])
    return last


def _ancestry(tree: Tree) -> sparse.csr_array:
    """(topics, topics): 1 where the column is the row's topic or one of its ancestors."""
    runs = [np.arange(first, last + 1) for first, last in enumerate(last_descendants(tree))]
    below = np.concatenate(runs)
    above = np.repeat(np.arange(len(runs)), [len(run) for run in runs])
    return sparse.csr_array((np.ones(len(below), dtype=np.int64), (below, above)))


def _parts(
    wholes: np.ndarray,
    parts: np.ndarray,
    tree: Tree,
    whole_matches: dict[int, int],
    part_matches: dict[int, int],
) -> dict[int, list[int]]:
    """Each whole that has several parts in `tree`, none of them inside another."""
    last = last_descendants(tree)
    found: dict[int, list[int]] = {}
    for whole, part in sorted(zip(wholes.tolist(), parts.tolist(), strict=True)):
        match = whole_matches.get(whole)
        belongs_elsewhere = part in part_matches and part != match
        holds_the_match = match is not None and part < match <= last[part]
        if whole == 0 or part == 0 or belongs_elsewhere or holds_the_match:
            continue
        outermost = found.setdefault(whole, [])
        if not outermost or part > last[outermost[-1]]:
            outermost.append(part)
    return {whole: outermost for whole, outermost in found.items() if len(outermost) > 1}


def _left(old: Tree, new: Tree, heirs: dict[int, int], was: np.ndarray, now: np.ndarray) -> np.ndarray:
    """For each document, whether it lies outside the new topic where a reader would look for it."""
    expected = np.array([heirs.get(index, -1) for index in range(len(old.topics))])[was]
    last = np.array(last_descendants(new))
    return (expected < 0) | (now < expected) | (now > last[expected])
