"""Dossiers: the copies, versions and formats of one document."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from clustering.arrays import Indexes, Matrix
from clustering.resources import CONTENT, Resource
from clustering.settings import Corrections, TreeSettings
from clustering.versions import Verdict, bare_filename, bare_title, compare, in_one_series, named_as_versions, swaps

Title = tuple[str, ...]
Pairs = list[tuple[int, int]]

_HASHES = 12
_BAND = 4
_FEW_NAMESAKES = 6
_SERIES = 4
#: More look-alikes than this are a series made from one template, and may be filed apart.
_LARGEST_BUNDLE = 4


def find_version(resource: Resource, candidates: Iterable[Resource], settings: TreeSettings) -> str | None:
    """The key of the first candidate that is the same document."""
    candidates = list(candidates)
    common = bare_title(resource) in _common_titles(candidates, [bare_title(other) for other in candidates])
    for other in candidates:
        if compare(resource, other, settings.dossier_threshold, common_title=common) is Verdict.SAME:
            return other.key
    return None


def find_dossiers(
    resources: Sequence[Resource], counts: Matrix, threshold: float, corrections: Corrections
) -> tuple[Indexes, Indexes]:
    """For each resource, the number of its dossier and of its bundle.

    A bundle is a few dossiers that may be one; they stay in one topic. `counts` are the terms of the texts.
    """
    found: dict[Verdict, Pairs] = {verdict: [] for verdict in Verdict}
    separated = set(corrections.separated)
    rows = np.array([row for row, resource in enumerate(resources) if resource.key not in separated], int)
    eligible = [resources[row] for row in rows.tolist()]
    titles = [bare_title(resource) for resource in eligible]
    common = _common_titles(eligible, titles)
    signatures = _min_hashes(counts)[:, rows]
    for first, second in sorted({*_candidates(titles, signatures), *_named_as_versions(eligible, signatures)}):
        verdict = compare(eligible[first], eligible[second], threshold, common_title=titles[first] in common)
        found[verdict].append((rows[first], rows[second]))
    same = _without_series(resources, found[Verdict.SAME]) + joined_pairs(resources, corrections)
    dossier_of = components(len(resources), same)
    bundle_of = components(len(resources), same + found[Verdict.DOUBTFUL])
    dossiers_in = np.bincount(bundle_of[np.unique(dossier_of, return_index=True)[1]])
    bundle_of = np.where(dossiers_in[bundle_of] > _LARGEST_BUNDLE, len(resources) + dossier_of, bundle_of)
    return dossier_of, np.unique(bundle_of, return_inverse=True)[1]


def joined_pairs(resources: Sequence[Resource], corrections: Corrections) -> Pairs:
    row_of = {resource.key: row for row, resource in enumerate(resources)} if corrections.joined else {}
    groups = [[row_of[key] for key in group if key in row_of] for group in corrections.joined]
    return [(group[0], row) for group in groups for row in group[1:]]


def components(size: int, pairs: Pairs) -> Indexes:
    first, second = np.array(pairs, int).reshape(-1, 2).T
    links = sparse.coo_array((np.ones(len(pairs), bool), (first, second)), shape=(size, size))
    return connected_components(links, directed=False)[1]


def newest_first(members: Sequence[Resource]) -> list[str]:
    """By date; on the same day, "v10 final" comes before "v2", and that before the plain title."""

    def age(resource: Resource) -> tuple[str, bool, list[int], bool]:
        title = resource.texts.get("title", "").lower()
        numbers = "".join(sign if sign.isdecimal() else " " for sign in title).split()
        return resource.modified, "final" in title, [int(n[:9]) for n in numbers], "draft" not in title

    return [r.key for r in (members if len(members) == 1 else sorted(members, key=age, reverse=True))]


def _without_series(resources: Sequence[Resource], pairs: Pairs) -> Pairs:
    """Authors do not make the same edit ("vans" to "offices") in many documents; templates do."""
    swapped = [swaps(resources[first], resources[second]) for first, second in pairs]
    dossier_of = components(len(resources), pairs)
    edits = {(swap, dossier_of[first]) for (first, _), found in zip(pairs, swapped, strict=True) for swap in found}
    dossiers = Counter(swap for swap, _ in edits)
    return [pair for pair, found in zip(pairs, swapped, strict=True) if all(dossiers[s] < _SERIES for s in found)]


def _common_titles(resources: Sequence[Resource], titles: Sequence[Title]) -> set[Title]:
    sharing = Counter(titles)
    pairs = zip(titles, resources, strict=True)
    texts = {(title, resource.texts.get(CONTENT)) for title, resource in pairs if sharing[title] > _FEW_NAMESAKES}
    return {title for title, count in Counter(title for title, _ in texts).items() if count > _FEW_NAMESAKES}


def _named_as_versions(resources: Sequence[Resource], signatures: Indexes) -> Pairs:
    rows = [row for row, resource in enumerate(resources) if resource.filename]
    near = _candidates([bare_filename(resources[row]) for row in rows], signatures[:, rows]) if rows else ()
    pairs = ((rows[first], rows[second]) for first, second in near)
    return [(first, second) for first, second in pairs if named_as_versions(resources[first], resources[second])]


def _candidates(titles: Sequence[Title], signatures: Indexes) -> set[tuple[int, int]]:
    """A few pairs for each resource: its neighbours when all are sorted by title, and by MinHash of their terms."""
    rank = {title: number for number, title in enumerate(sorted(set(titles)))}
    title_rank = np.array([rank[title] for title in titles], int)
    bands = [signatures[start : start + _BAND].sum(axis=0) for start in range(0, _HASHES, _BAND)]
    whole = signatures.sum(axis=0)
    pairs = set(_namesakes(title_rank))
    for key in (whole, *signatures[:_BAND], *bands):
        order = np.lexsort((whole, key, title_rank))
        pairs.update(_neighbours(order, np.diff(title_rank[order]) == 0))
    order = np.argsort(title_rank, kind="stable")
    for first, second in _neighbours(order, np.diff(title_rank[order]) > 0):
        if titles[first][: len(titles[second])] == titles[second][: len(titles[first])]:
            pairs.add((first, second))
    for band in bands:
        order = np.lexsort((whole, band))
        alike = _neighbours(order, (np.diff(band[order]) == 0) & (band[order][1:] > 0))
        pairs.update(pair for pair in alike if not in_one_series(titles[pair[0]], titles[pair[1]]))
    return pairs


def _namesakes(title_rank: Indexes) -> Iterator[tuple[int, int]]:
    sharing = np.bincount(title_rank)[title_rank]
    groups: dict[int, list[int]] = {}
    for row in np.flatnonzero((sharing > 1) & (sharing <= _FEW_NAMESAKES)).tolist():
        groups.setdefault(title_rank[row], []).append(row)
    for group in groups.values():
        yield from combinations(group, 2)


def _neighbours(order: Indexes, linked: np.ndarray) -> Iterator[tuple[int, int]]:
    first, second = order[:-1][linked], order[1:][linked]
    return zip(np.minimum(first, second).tolist(), np.maximum(first, second).tolist(), strict=True)


def _min_hashes(counts: Matrix) -> Indexes:
    """(hashes, resources); 0 for a resource without terms."""
    signatures = np.zeros((_HASHES, counts.shape[0]), np.int64)
    filled = np.diff(counts.indptr) > 0
    hashes = np.random.default_rng(0).integers(1, 2**31, (_HASHES, counts.shape[1]), np.int32)
    for signature, values in zip(signatures, hashes, strict=True):
        signature[filled] = np.minimum.reduceat(values[counts.indices], counts.indptr[:-1][filled])
    return signatures
