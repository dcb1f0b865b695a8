"""Descriptive scores (Treeratpituk and Callan): how well a phrase describes a cluster, given its parent."""

import numpy as np

from clustering.arrays import Floats


def ranks(frequencies: Floats, among: Floats | None = None) -> Floats:
    """1 for the most frequent; ties share a rank. `among` has all the rivals, if there are more."""
    rivals = np.sort(frequencies if among is None else among)
    return (len(rivals) + 1 - np.searchsorted(rivals, frequencies, side="right")).astype(np.float32)


def dscore(frequencies: Floats, size: float, parent_ranks: Floats, among: Floats | None = None) -> Floats:
    """DScore(p) = 0.6 · DF_S(p) / |S| + 0.4 · (log rank_P(p) − log rank_S(p)), for each phrase p."""
    return 0.6 * frequencies / size + 0.4 * np.log(parent_ranks / ranks(frequencies, among))
