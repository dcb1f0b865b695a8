"""Are two resources the same document? Nearness cannot say: two invoices are nearer than two drafts.

So the titles must agree, apart from words like "v2 final", and the texts must differ as edits do,
not as the filled-in fields of one template do.
"""

import re
from enum import Enum
from itertools import pairwise

from rapidfuzz.distance import Indel

from clustering.resources import Resource
from clustering.text import TIES, word_of

_VERSION_WORDS = frozenset(
    """
    amended approved backup bak clean comments copy corrected draft edit edited final fixed last latest new old
    original rev reviewed revised revision signed update updated v ver version wip
    aktualisiert aktuell alt endgültig entwurf fassung finale kopie korrigiert neu überarbeitet
    ancien brouillon copie corrigé définitif nouveau révisé bozza copia definitivo versione borrador versión
    csv doc docx htm html md odp ods odt pdf ppt pptx rtf txt xls xlsx 副本 最终 最终版 草稿 コピー 最終
    """.split()
)
_NUMBERED_VERSION = re.compile(r"(?:v|ver|rev|version|draft|final|copy)\d[\d.]*[a-z]?")
_COPY_NUMBER = re.compile(r" \. +\d +\.$")  # "Offer (2)", as tokens
_SERIAL = re.compile(r"(?!(?:19|20)\d\d$).*\d{4}")
_OF = frozenset({"of", "von", "de", "di"})

_SELF_EVIDENT_WORDS = 40  # a text this long is not the same by chance
_SAME_TEXT = 0.1
_HEAD_WORDS = 60
_FIELD_SHARE = 0.6


class Verdict(Enum):
    SAME = "same"
    DOUBTFUL = "doubtful"
    DIFFERENT = "different"


def bare_title(resource: Resource) -> tuple[str, ...]:
    """The title's words in lower case, without the version words at either end."""
    title = _COPY_NUMBER.sub("", resource.texts.get("title", "")).lower()
    words = [word for token in title.split() if (word := word_of(token))]
    while len(words) > 1:
        if words[-1] in _VERSION_WORDS or _NUMBERED_VERSION.fullmatch(words[-1]):
            del words[-1]
        elif len(words) > 2 and words[-2] in _VERSION_WORDS and len(words[-1]) < 4 and words[-1][0].isdigit():
            del words[-2:]
        elif words[0] in _VERSION_WORDS - {"new", "old", "last", "edit", "update", "backup", "clean"}:
            del words[: 2 if len(words) > 2 and words[1] in _OF else 1]
        else:
            break
    return tuple(words)


def compare(first: Resource, second: Resource, threshold: float) -> Verdict:
    """`threshold` is the largest share of the text that may differ between two versions."""
    short, long = sorted((bare_title(first), bare_title(second)), key=len)
    extended = 0 < len(short) < len(long) and long[: len(short)] == short
    if short != long and not extended and in_one_series(short, long):
        return Verdict.DIFFERENT
    retitled = first.texts.get("title", "").lower() != second.texts.get("title", "").lower()
    ours, theirs = _body(first), _body(second)
    if not ours or not theirs:
        if short != long or not short:
            return Verdict.DIFFERENT
        copies = first.names == second.names and first.modified == second.modified
        return Verdict.SAME if retitled or copies else Verdict.DOUBTFUL

    distance = _distance(ours, theirs)
    if distance > threshold:
        return Verdict.DOUBTFUL if short == long and distance < 1.5 * threshold else Verdict.DIFFERENT
    removed, added = set(ours) - set(theirs), set(theirs) - set(ours)
    if short != long:
        if not extended and (distance > _SAME_TEXT or len(ours) < _SELF_EVIDENT_WORDS):
            return Verdict.DIFFERENT
        # Where text and title differ by the same word, that word is the subject.
        if (set(short) ^ set(long)) & {word.lower() for word in removed | added}:
            return Verdict.DIFFERENT
    renumbered = _has_serial(ours, removed) and _has_serial(theirs, added)
    if _are_fields(removed, added) or (renumbered and not (retitled and short == long)):
        return Verdict.DOUBTFUL
    return Verdict.SAME


def in_one_series(first: tuple[str, ...], second: tuple[str, ...]) -> bool:
    """Whether two different titles follow one pattern: "Invoice 17" and "Invoice 18"."""
    ours, theirs = set(first), set(second)
    return ours != theirs and 3 * len(ours & theirs) >= min(len(ours), len(theirs)) > 0


def _body(resource: Resource) -> list[str]:
    tokens = " ".join(text for attribute, text in resource.texts.items() if attribute != "title").split()
    return [word for token in tokens if (word := token.lstrip(TIES))]


def _distance(ours: list[str], theirs: list[str]) -> float:
    """The share of words that were changed. Word pairs are compared too, so that moving a passage costs little."""
    if ours == theirs:
        return 0.0
    pairs, their_pairs = set(pairwise(ours)), set(pairwise(theirs))
    moved = len(pairs ^ their_pairs) / max(1, len(pairs) + len(their_pairs)) if pairs else 1.0
    return max(1e-6, min(moved, Indel.normalized_distance(ours, theirs)))


def _has_serial(words: list[str], changed: set[str]) -> bool:
    return any(word in changed and _SERIAL.match(word) for word in words[:_HEAD_WORDS])


def _are_fields(removed: set[str], added: set[str]) -> bool:
    """Whether one name was swapped for another, with little else changed but numbers."""
    names = [sum(word[0].isupper() for word in words) for words in (removed, added)]
    numbers = sum(word[0].isdigit() for word in removed | added)
    return all(names) and sum(names) + numbers >= _FIELD_SHARE * (len(removed) + len(added))
