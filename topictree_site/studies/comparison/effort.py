"""An estimate of the time that someone who never errs needs to reach a document.

They read each list from the top down to the right row and click it: folders, then a dossier if
there is one, then the document, which is taken to be anywhere among its folder's rows.
"""

from typing import NamedTuple

import numpy as np

from clustering.text import words
from topictree_site.studies.shapes import Shape

CLICK_SECONDS = 1.5  # aiming, clicking, and finding one's place again
WORDS_A_MINUTE = 240
TITLE_WORDS = 3  # read of a title before passing on


class Effort(NamedTuple):
    """Means over all documents."""

    clicks: float
    label_words: float
    titles: float

    @property
    def parts(self) -> tuple[float, float, float]:
        """Seconds of clicking, of reading folder names and of reading titles."""
        word = 60 / WORDS_A_MINUTE
        return self.clicks * CLICK_SECONDS, self.label_words * word, self.titles * TITLE_WORDS * word

    @property
    def seconds(self) -> float:
        return sum(self.parts)


def effort(shape: Shape) -> Effort:
    read = np.zeros(len(shape))  # in the parent's list, down to and including each folder
    listed = [0] * len(shape)
    for folder, parent in enumerate(shape.parents[1:].tolist(), 1):
        listed[parent] += max(1, len(words(str(shape.nodes[folder].label))))
        read[folder] = listed[parent]
    versions = shape.dossier_sizes
    rows = shape.direct - np.bincount(shape.dossier_folders, versions - 1, len(shape))
    total = max(1, shape.direct.sum())
    return Effort(
        clicks=float(shape.direct @ (shape.depths + 1) + versions.sum()) / total,
        # A folder lists its sub-folders first, so all their names come before its own documents.
        label_words=float(shape.sizes @ read + shape.direct @ listed) / total,
        titles=float(shape.direct @ (rows + 1) + versions @ (versions + 1)) / 2 / total,
    )
