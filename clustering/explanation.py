"""Similarity explanations (SE): why two clusters were merged, and whether two merges had the same reason."""

from typing import NamedTuple

import numpy as np

from clustering.arrays import Floats, Indexes

_LEAST_SIMILARITY = 0.01


class Shares(NamedTuple):
    """A sparse vector over elements, which are in ascending order."""

    elements: Indexes
    values: Floats

    def plus(self, other: "Shares", factor: float = 1) -> "Shares":
        elements = np.concatenate([self.elements, other.elements])
        order = np.argsort(elements, kind="stable")  # linear on two sorted runs
        firsts = np.flatnonzero(np.diff(elements[order], prepend=-1))
        values = np.concatenate([self.values, factor * other.values])[order]
        return Shares(elements[order][firsts], np.add.reduceat(values, firsts))


def explain(first: Shares, first_size: int, second: Shares, second_size: int) -> Shares:
    """For each element j, the share of pairs in C × D in which both have it: df_C(j) · df_D(j) / (|C| · |D|).

    `first` and `second` are the document frequencies of C and D.
    """
    if len(first.elements) > len(second.elements):
        first, second = second, first
    places = np.minimum(np.searchsorted(second.elements, first.elements), len(second.elements) - 1)
    shared = second.elements[places] == first.elements
    pairs = first.values[shared] * second.values[places[shared]]
    return Shares(first.elements[shared], pairs / (first_size * second_size))


def same_reason(first: Shares, second: Shares, attribute_of: Indexes, weights: Floats) -> float:
    """SESim(E, F) = Σᵢ αᵢ · Πⱼ simⱼ, where simⱼ = 1 − |Eᵢⱼ − Fᵢⱼ|, or 0.01 where that is 0.

    An attribute that neither explanation mentions has the empty product, 1.
    """
    elements, differences = first.plus(second, -1)
    similarity = 1 - np.abs(differences)
    products = np.ones(len(weights))
    np.multiply.at(products, attribute_of[elements], np.where(similarity > 0, similarity, _LEAST_SIMILARITY))
    return float(weights @ products)
