"""Terms that stemming leaves apart although a reader sees one word in them."""

from collections.abc import Mapping, Sequence

import numpy as np
from rapidfuzz.distance import Prefix
from scipy import sparse

from clustering.arrays import Indexes, Matrix

SHORTEST_PART = 4


def parts(stems: Sequence[str], frequencies: Indexes) -> Matrix:
    """(terms, terms): 1 where a term begins or ends with a commoner one, as "Steuergesetz" does with "Steuer"."""
    known = {stem: term for term, stem in enumerate(stems) if frequencies[term] > 2 and len(stem) >= SHORTEST_PART}
    wholes, found = [], []
    for term, stem in enumerate(stems):
        lengths = range(len(stem) - 1, SHORTEST_PART - 1, -1)
        for part in (
            next((known[stem[:n]] for n in lengths if stem[:n] in known), None),
            next((known[stem[-n:]] for n in lengths[2:] if stem[-n:] in known), None),
        ):
            if part is not None and frequencies[part] > frequencies[term]:
                wholes.append(term)
                found.append(part)
    cells = (np.array(wholes, np.int32), np.array(found, np.int32))
    return sparse.csr_array((np.ones(len(found), np.float32), cells), shape=(len(stems), len(stems)))


def other_forms(terms: Mapping[str, int]) -> dict[int, list[int]]:
    """For each term that has any, all forms of its word: "print" and "printer", "criteria" and "criterion"."""
    families: dict[int, list[int]] = {}
    head = ""
    for stem in sorted(terms):
        if head[:5] == stem[:5] and _are_forms(head, stem):
            family = families[terms[stem]] = families.setdefault(terms[head], [terms[head]])
            family.append(terms[stem])
        else:
            head = stem
    return families


def _are_forms(first: str, second: str) -> bool:
    if len(first) < 5 or not first.isalpha():
        return False
    shared = Prefix.similarity(first, second)
    return len(second) - shared <= 3 and (shared == len(first) or (shared >= 6 and len(first) - shared <= 2))
