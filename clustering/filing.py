"""Filing a new resource in a finished tree, a level at a time, from the topics' stored profiles alone.

A profile maps "language stem" to a weight, and "language stem!" to the idf of a term of the label.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from clustering.languages import stem_words
from clustering.resources import CONTENT, Resource
from clustering.settings import TreeSettings
from clustering.text import word_of
from clustering.vectors import OPENING_TOKENS
from clustering.vocabulary import is_term, tokens_of

#: Below this, a resource has too little in common with a topic to go into it.
POOR_FIT = 0.04
#: A lone resource has no idf, so its length is taken as that of a vector of typical terms.
TYPICAL_IDF = 4.0
#: What a label's word coming to mind is worth, beside similarity to the topic.
LABEL_BONUS = 0.12


class Choice(NamedTuple):
    #: The child to go into, or None to stay in the parent.
    index: int | None  # type: ignore[assignment]
    #: Similarity to the best child, from 0 to 1.
    fit: float


class _Terms(NamedTuple):
    weights: dict[str, float]
    #: How surely each term comes to mind, by the resource's name and by its content.
    by_name: dict[str, float]
    by_content: dict[str, float]


def profile_key(language: str, stem: str) -> str:
    return f"{language} {stem}"


class Filer:
    """Reads a resource once, however many levels it then descends."""

    def __init__(self, resource: Resource, settings: TreeSettings) -> None:
        self._resource, self._settings = resource, settings
        self._languages: set[str] = set()
        self._terms = _Terms({}, {}, {})

    def choose(self, profiles: Sequence[Mapping[str, float]]) -> Choice:
        """The child, given by its profile, under which a reader would look for the resource."""
        for language in {key[:2] for profile in profiles for key in profile} - self._languages:
            self._read(language)
        weights, by_name, by_content = self._terms
        fits, scores = [], []
        for profile in profiles:
            fits.append(
                sum(weights[key] * profile[key] for key in sorted(profile.keys() & weights.keys())) / TYPICAL_IDF
            )
            label = [key[:-1] for key in profile if key[-1] == "!"]
            matches = sum(1 - math.prod(1 - view.get(key, 0) for key in label) for view in (by_name, by_content))
            scores.append(fits[-1] + LABEL_BONUS * matches)
        if max(scores, default=0) < POOR_FIT:
            return Choice(None, max(fits, default=0.0))
        best = scores.index(max(scores))
        return Choice(best, min(1.0, fits[best]))

    def _read(self, language: str) -> None:
        self._languages.add(language)
        resource, total = self._resource, Counter[str]()
        attributes = {name: self._settings.weights.get(name, 0.0) for name in (*resource.texts, *resource.names)}
        if CONTENT not in resource.texts:
            attributes = {name: weight or 0.1 for name, weight in attributes.items()}
        for attribute, weight in attributes.items():
            words = [word_of(token).lower() for token in tokens_of(resource, attribute).split()] if weight else []
            counts = _keys(words, language)
            length = math.hypot(*counts.values())
            damped = math.hypot(*(1 + math.log(count) for count in counts.values()))
            for key, count in counts.items():
                total[key] += weight * (1 + math.log(count)) / damped  # type: ignore[assignment]
                prominence = 0.8 * min(1, count / length / 0.25) ** 2 if attribute == CONTENT else 0.8
                views = self._terms[1:] if attribute == CONTENT else self._terms[1:2]
                for view in views:
                    view[key] = max(view.get(key, 0), prominence)
            if attribute == CONTENT:
                self._terms.by_content.update(dict.fromkeys(_keys(words[:OPENING_TOKENS], language), 0.8))
        length = math.hypot(*total.values())
        self._terms.weights.update({key: weight / length for key, weight in total.items()})


def _keys(words: list[str], language: str) -> Counter[str]:
    counts = Counter(word for word in words if word)
    terms = [word for word in counts if is_term(word, language)]
    keys = Counter[str]()
    for word, stem in zip(terms, stem_words(terms, language), strict=True):
        keys[profile_key(language, stem)] += counts[word]
    return keys
