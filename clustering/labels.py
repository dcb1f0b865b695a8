"""The two labellers: which terms stand for each of a set of sibling topics."""

from collections.abc import Mapping, Sequence

import numpy as np

from clustering.arrays import Floats, Indexes, among, one_hot
from clustering.dscore import dscore, ranks
from clustering.level import Level
from clustering.reader import MOST_TERMS, Reader
from clustering.tree import LABELLERS, Label
from clustering.vectors import WIDESPREAD, Vectors
from clustering.wording import Naming, word_siblings

#: For each sibling, the labels that it had before, by labeller.
Formers = Sequence[Mapping[str, Label]]

_SETS_APART = 0.6
_FORMER_NAME, _FORMER_TERM = 2.0, 1.5
#: A DScore term must describe this share of what the best one does; a further term, this share of the members.
_NEAR_BEST = 0.75
_LEAST_COVERAGE = 0.03


def term_factors(
    vectors: Vectors, level: Level, groups: Indexes, parent: Naming, labeller: str, formers: Formers
) -> Floats:
    """(groups, candidates): how welcome each term is in each group's label; 0 where it is not allowed.

    A word that much of the collection has is boilerplate, unless it is what sets this very group apart.
    People remember names, so a former label's terms are favoured.
    """
    factors = np.tile(level.quality * ~among(level.terms, parent.taken[labeller]), (len(formers), 1))
    widespread = np.flatnonzero(vectors.frequencies[level.terms] > WIDESPREAD * len(vectors.resources))
    if len(widespread):
        members, present = one_hot(groups, len(formers)), level.present[widespread]
        inside, sizes = present @ members, members.sum(axis=0)
        outside = (present.sum(axis=1)[:, None] - inside) / np.maximum(len(groups) - sizes, 1)
        factors[:, widespread] *= (inside / np.maximum(sizes, 1) - outside > _SETS_APART).T
    candidate_of = {term: candidate for candidate, term in enumerate(level.terms.tolist())} if any(formers) else {}
    for group, labels in enumerate(formers):
        if former := labels.get(labeller):
            for text, favour in ((former.name, _FORMER_NAME), (" ".join(former.terms), _FORMER_TERM)):
                for term in vectors.vocabulary.terms_in(text) & candidate_of.keys():
                    factors[group, candidate_of[term]] *= favour
    return factors


def name_groups(
    vectors: Vectors,
    level: Level,
    groups: Indexes,
    members: Sequence[Indexes],
    parent: Naming,
    formers: Formers,
    fitted: Sequence[Sequence[int]] | None = None,
) -> list[Naming]:
    """Label sibling topics with both labellers.

    groups: the sibling of each of the level's rows, or -1. members: all rows of each sibling.
    fitted: the candidates of SE labels that were made together with the groups, if any.
    """
    prominent = level.mean_recall / vectors.rarity[level.terms, None]
    shared = (prominent @ one_hot(groups, len(members))).T
    factors = {name: term_factors(vectors, level, groups, parent, name, formers) * (shared > 0) for name in LABELLERS}
    if fitted is None:
        fitted = _explaining_terms(level, groups, factors["se"].copy())
    # The name is the term that most members share, other things being equal.
    fitness = shared * factors["se"] ** 2
    explaining = [
        sorted((term for term in terms if shared[group, term]), key=fitness[group].__getitem__, reverse=True)
        for group, terms in enumerate(fitted)
    ]
    descriptive = _descriptive_terms(prominent, groups, factors["dscore"], [len(terms) for terms in explaining])
    chosen = {
        name: [level.terms[terms].tolist() for terms in labels]
        for name, labels in (("se", explaining), ("dscore", descriptive))
    }
    return word_siblings(vectors, members, chosen, parent)


def _explaining_terms(level: Level, groups: Indexes, factors: Floats) -> list[list[int]]:
    """SE: of the terms that a group's members share, those that lead a reader to it."""
    filed = groups >= 0
    reader = Reader(level.only(filed), len(factors))
    for _ in range(MOST_TERMS if len(level.terms) else 0):
        if not reader.extend(groups[filed], factors):
            break
    return reader.labels


def _descriptive_terms(prominent: Floats, groups: Indexes, factors: Floats, lengths: Sequence[int]) -> list[list[int]]:
    """DScore: the best term, then the best for the members that no term describes yet.

    A resource counts towards a term's DF as far as the term is prominent in it.
    """
    labels: list[list[int]] = [[] for _ in lengths]
    in_parent = prominent.sum(axis=1)
    parent_ranks, free = ranks(in_parent), np.ones(len(in_parent), bool)
    for group in np.argsort(-np.bincount(groups + 1, minlength=len(lengths) + 1)[1:], kind="stable").tolist():
        members = prominent.take(np.flatnonzero(groups == group), axis=1)
        undescribed = np.ones(members.shape[1], np.float32)
        own = factors[group] * (members @ undescribed) / np.maximum(in_parent, 1e-6)
        eligible = free & (own > 0)
        for step in range(max(1, lengths[group])):
            frequencies = (members @ undescribed) * eligible
            # The minimum DF: a term must describe nearly as many as the best one does, and mostly here.
            telling = frequencies * own
            best = telling.max(initial=0)
            if best <= (_LEAST_COVERAGE * len(undescribed) if step else 0):
                break
            near = np.flatnonzero(telling >= _NEAR_BEST * best)
            if len(near) > 1:
                near = near[[dscore(frequencies[near], undescribed.sum(), parent_ranks[near], frequencies).argmax()]]
            labels[group].append(term := int(near[0]))
            free[term] = eligible[term] = False
            undescribed *= 1 - members[term]
    return labels
