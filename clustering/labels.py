"""The two labellers, and the rules that make their terms read like folder names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from clustering import reader as reading
from clustering.arrays import Floats, Indexes, one_hot
from clustering.dscore import dscore, ranks
from clustering.level import Level, select
from clustering.phrases import Passages, Phrase
from clustering.reader import Reader
from clustering.tree import LABELLERS, Label
from clustering.vectors import Vectors

LONGEST_LABEL = 60
NAME_AGREEMENT = 0.5
TERM_AGREEMENT = 0.8
WIDESPREAD = 0.4
D_MIN = 0.15
D_STOP = 0.1
D_TERMS = 4
BAN_ALL = True


@dataclass(frozen=True)
class Naming:
    """A topic's label by each labeller, and the terms that the labels below it may not repeat."""

    labels: dict[str, Label]
    se_terms: list[int]
    taken: dict[str, frozenset[int]]
    #: The part of `taken` that is closed to all descendants, not only to the children.
    names: dict[str, frozenset[int]]

    @classmethod
    def root(cls, banned: frozenset[int]) -> "Naming":
        return cls({}, [], dict.fromkeys(LABELLERS, banned), dict.fromkeys(LABELLERS, banned))

    @property
    def closed(self) -> frozenset[int]:
        """The terms that neither labeller may use below."""
        return frozenset.intersection(*self.taken.values())


def usable_terms(vectors: Vectors, level: Level, groups: Indexes, count: int, taken: frozenset[int]) -> Floats:
    """(candidates, groups): each term's quality, or 0 where it may not label a group.

    A word that much of the collection has is boilerplate, unless it is what sets this very group apart.
    """
    allowed = np.repeat((level.quality * ~np.isin(level.terms, list(taken)))[:, None], count, axis=1)
    widespread = np.flatnonzero(vectors.frequencies[level.terms] > WIDESPREAD * len(vectors.resources))
    if len(widespread):
        members = one_hot(groups, count)
        present = select(vectors.present, level.rows, level.terms[widespread]).toarray()
        inside, sizes = present.T @ members, members.sum(axis=0)
        outside = present.sum(axis=0)[:, None] - inside
        allowed[widespread] *= inside / np.maximum(sizes, 1) - outside / np.maximum(len(groups) - sizes, 1) > 0.6
    return allowed  # type: ignore[no-any-return]


def name_groups(
    vectors: Vectors,
    level: Level,
    groups: Indexes,
    members: Sequence[Indexes],
    parent: Naming,
    se_terms: Sequence[Sequence[int]] | None = None,
) -> list[Naming]:
    """Label sibling topics with both labellers.

    groups: the sibling of each of the level's rows, or -1. members: the rows of each sibling.
    se_terms: candidates that were already fitted to the groups, if any.
    """
    count = len(members)
    shares = one_hot(groups, count).T @ level.recall.max(axis=0)
    usable = {
        name: usable_terms(vectors, level, groups, count, parent.taken[name]) * (shares.T > 0) for name in LABELLERS
    }
    if se_terms is None:
        se_terms = _explaining_terms(level, groups, usable["se"].copy())
    explained = [
        sorted((t for t in terms if shares[g, t]), key=lambda t: -shares[g, t] * level.quality[t] ** 2)
        for g, terms in enumerate(se_terms)
    ]
    chosen = {
        "se": explained,
        "dscore": _descriptive_terms(level, groups, usable["dscore"], [len(t) for t in explained]),
    }
    passages = [Passages(vectors, rows) for rows in members]
    worded = {}
    for name in LABELLERS:
        terms = [level.terms[list(label)].tolist() for label in chosen[name]]
        worded[name] = _word_siblings(vectors, passages, members, terms, parent.taken[name])
    return [_naming({name: worded[name][group] for name in LABELLERS}, parent, vectors) for group in range(count)]


def _explaining_terms(level: Level, groups: Indexes, usable: Floats) -> list[list[int]]:
    """SE: of the terms that a group's members share, those that lead a reader to it."""
    filed = groups >= 0
    if not filed.any() or not len(level.terms):
        return [[] for _ in range(usable.shape[1])]
    inner = Level(
        level.rows[filed], level.points[filed], level.terms, level.recall[:, filed], level.directions, level.quality
    )
    reader = Reader(inner, usable.shape[1])
    for _ in range(reading.MOST_TERMS):
        if not reader.extend(groups[filed], usable):
            break
    return reader.labels


def _descriptive_terms(level: Level, groups: Indexes, usable: Floats, lengths: Sequence[int]) -> list[list[int]]:
    """DScore: the best term, then the best for the members that no term describes yet.

    A resource counts towards a term's DF as far as the term is prominent in it.
    """
    labels: list[list[int]] = [[] for _ in lengths]
    if not len(level.terms):
        return labels
    prominent = level.recall.mean(axis=0)
    in_parent = prominent.sum(axis=0)
    parent_ranks = ranks(in_parent)
    taken = np.zeros(len(level.terms), bool)
    for group in np.argsort(-np.bincount(groups + 1, minlength=len(lengths) + 1)[1:], kind="stable").tolist():
        rows = prominent[groups == group]
        undescribed, inside = np.ones(len(rows), np.float32), rows.sum(axis=0)
        own = usable[:, group] * inside / np.maximum(in_parent, 1e-6)
        for step in range(max(1, lengths[group])):
            frequencies = (undescribed @ rows) * (own > 0) * ~taken
            # The minimum DF: a term must describe a good part of what the best one does, and mostly here.
            telling = frequencies * own
            if telling.max() <= (D_STOP * len(rows) * 0.3 if step else 0):
                break
            scores = dscore(frequencies, undescribed.sum(), parent_ranks)
            term = int(np.where(telling >= D_MIN * 4 * telling.max(), scores, -np.inf).argmax())
            labels[group].append(term)
            taken[term] = True
            undescribed *= 1 - rows[:, term]
    return labels


def _word_siblings(
    vectors: Vectors,
    passages: Sequence[Passages],
    members: Sequence[Indexes],
    terms: Sequence[list[int]],
    taken: frozenset[int],
) -> list[list[Phrase]]:
    """Each sibling's terms as phrases. No sibling takes another's first term, so no two labels are equal."""
    heads = frozenset(label[0] for label in terms if label)
    worded: list[list[Phrase]] = []
    for passage, label in zip(passages, terms, strict=True):
        phrases, used = list[Phrase](), set[int]()
        for term in label:
            if term not in used:
                agreement = TERM_AGREEMENT if phrases else NAME_AGREEMENT
                phrase = passage.phrase(term, agreement, label, taken | used | heads - {label[0]})
                if sum(len(p.text) + 3 for p in phrases) + len(phrase.text) <= LONGEST_LABEL:
                    phrases.append(phrase)
                    used |= phrase.terms
        worded.append(phrases)
    for phrases, rows in zip(worded, members, strict=True):
        if not phrases:
            names = {other[0].text.casefold() for other in worded if other}
            phrases.append(_last_resort(vectors, rows, taken | heads, names))
            heads |= phrases[0].terms
    return worded


def _last_resort(vectors: Vectors, rows: Indexes, taken: frozenset[int], names: set[str]) -> Phrase:
    """For a topic whose members share no usable term: the most telling word of any, or else a number."""
    present = vectors.present[rows[:100]]
    terms, counts = np.unique(present.indices, return_counts=True)
    scores = counts * vectors.quality[terms] * vectors.rarity[terms] * ~np.isin(terms, list(taken))
    if scores.any():
        term = int(terms[scores.argmax()])
        return Phrase(vectors.vocabulary.spellings[term], frozenset([term]))
    return Phrase(next(name for n in range(1, len(names) + 2) if (name := f"#{n}") not in names), frozenset())


def _naming(worded: Mapping[str, list[Phrase]], parent: Naming, vectors: Vectors) -> Naming:
    labels, taken, names = {}, {}, {}
    for labeller, (name, *others) in worded.items():
        labels[labeller] = Label(_capitalised(name.text, vectors), tuple(phrase.text for phrase in others))
        names[labeller] = parent.names[labeller] | name.terms
        taken[labeller] = names[labeller].union(*(phrase.terms for phrase in others if BAN_ALL))
    return Naming(labels, sorted({term for phrase in worded["se"] for term in phrase.terms}), taken, names)


def _capitalised(name: str, vectors: Vectors) -> str:
    """A name starts with a capital, unless nobody ever writes it so ("kubectl", "iPhone")."""
    first = name.replace("-", " ").split()[0]
    written = vectors.vocabulary.token_numbers
    ordinary = first.islower() and first.isalpha() and (first.capitalize() in written or len(vectors.resources) < 200)
    return name[0].upper() + name[1:] if ordinary else name
