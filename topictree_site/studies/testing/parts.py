"""A frozen folder is stored in parts, one for each readership."""

from collections import defaultdict
from collections.abc import Iterable
from typing import TypeAlias

from topictree_site.library.batches import batches
from topictree_site.studies.models import FrozenFolder, FrozenFolderQuerySet

Parts: TypeAlias = dict[int, FrozenFolder]  # by readership


def parts_of(folders: FrozenFolderQuerySet, numbers: Iterable[int]) -> defaultdict[int, Parts]:
    stored: defaultdict[int, Parts] = defaultdict(dict)
    for batch in batches(numbers):
        for part in folders.filter(number__in=batch).order_by("readership"):
            stored[part.number][part.readership] = part
    return stored
