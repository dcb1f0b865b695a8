"""What trees are like by themselves: counts, and how branching, depth and documents are distributed."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django_stubs_ext import StrOrPromise

from clustering.arrays import Indexes
from topictree_site.browse.templatetags.ui import percent
from topictree_site.studies.shapes import Shape
from topictree_site.studies.wording import number


class Distribution(NamedTuple):
    title: StrOrPromise
    meaning: StrOrPromise
    unit: StrOrPromise
    starts: Sequence[int]  # the least value of each bin
    values: Callable[[Shape], Indexes]


DISTRIBUTIONS = {
    "branching": Distribution(
        gettext_lazy("Branching factor"),
        gettext_lazy("Sub-folders of each folder that has any. Long lists are slow to read."),
        gettext_lazy("Sub-folders"),
        (1, 2, 3, 6, 11, 21, 51),
        lambda shape: shape.branching[shape.branching > 0],
    ),
    "depth": Distribution(
        gettext_lazy("Leaf depth"),
        gettext_lazy("Clicks to each folder that has no sub-folders. Each is a chance to go wrong."),
        gettext_lazy("Depth"),
        (0, 1, 2, 3, 4, 5, 6, 7, 8, 11),
        lambda shape: shape.depths[shape.branching == 0],
    ),
    "documents": Distribution(
        gettext_lazy("Documents a folder"),
        gettext_lazy("Documents directly in each folder. Full folders are slow to scan."),
        gettext_lazy("Documents"),
        (0, 1, 2, 6, 16, 51, 201),
        lambda shape: shape.direct,
    ),
}


def histogram(distribution: Distribution, shapes: Sequence[Shape]) -> tuple[list[str], Indexes]:
    """The bins' names and (trees, bins) counts, without the empty bins at either end."""
    starts = distribution.starts
    names = [str(a) if a + 1 == b else f"{a}–{b - 1}" for a, b in pairwise(starts)]
    names.append(f"{starts[-1]}+")
    counts = np.array([np.histogram(distribution.values(shape), [*starts, np.inf])[0] for shape in shapes])
    used = np.flatnonzero(counts.any(axis=0))
    span = slice(used[0], used[-1] + 1) if len(used) else slice(1)
    return names[span], counts[:, span]


def counts(shape: Shape) -> dict[str, str]:
    documents, leaves = shape.direct.sum(), shape.branching == 0
    return {
        _("Documents"): number(documents),
        _("Folders"): number(len(shape) - 1),
        _("Folders at the top level"): number(shape.branching[0]),
        _("Folders without sub-folders"): number(leaves[1:].sum()),
        _("Dossiers of several documents"): number(len(shape.dossier_sizes)),
        _("Greatest depth"): number(shape.depths.max()),
        _("Most documents in one folder"): number(shape.direct.max()),
        _("Documents in inner folders"): percent(shape.direct[~leaves].sum() / max(1, documents)),
    }
