"""The other topics that a document is near to."""

from collections.abc import Mapping, Sequence

import numpy as np

from clustering.arrays import largest
from clustering.filing import Filer
from clustering.resources import Resource
from clustering.settings import TreeSettings

#: The cosine to a topic's centroid from which a document counts as near to it.
NEAR = 0.15
MOST_NEAR = 2


def near_topics(resource: Resource, profiles: Sequence[Mapping[str, float]], settings: TreeSettings) -> list[int]:
    """Indexes of the stored profiles that a resource is near to, the nearest first."""
    filer = Filer(resource, settings)
    fits = np.array([filer.choose([profile]).fit for profile in profiles])
    nearest: list[int] = largest(fits * (fits >= NEAR), MOST_NEAR).tolist()
    return nearest
