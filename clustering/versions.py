"""Are two resources the same document? Nearness cannot say: two invoices are nearer than two drafts.

So the titles must agree, apart from words like "v2 final", and the texts must differ as edits do,
not as the filled-in fields of one template do.
"""

import re
from enum import Enum
from itertools import product

from rapidfuzz.distance import Indel

from clustering.resources import Resource
from clustering.text import TIES

_VERSION_WORDS = frozenset(
    [
        "amended",
        "approved",
        "backup",
        "bak",
        "clean",
        "comments",
        "copy",
        "corrected",
        "draft",
        "edit",
        "edited",
        "final",
        "fixed",
        "last",
        "latest",
        "new",
        "old",
        "original",
        "rev",
        "reviewed",
        "revised",
        "revision",
        "signed",
        "update",
        "updated",
        "v",
        "ver",
        "version",
        "wip",
        "aktualisiert",
        "aktuell",
        "alt",
        "endgültig",
        "entwurf",
        "fassung",
        "finale",
        "kopie",
        "korrigiert",
        "neu",
        "überarbeitet",
        "ancien",
        "brouillon",
        "copie",
        "corrigé",
        "définitif",
        "nouveau",
        "révisé",
        "bozza",
        "copia",
        "definitivo",
        "versione",
        "borrador",
        "versión",
        "csv",
        "doc",
        "docx",
        "htm",
        "html",
        "md",
        "odp",
        "ods",
        "odt",
        "pdf",
        "ppt",
        "pptx",
        "rtf",
        "txt",
        "xls",
        "xlsx",
        "副本",
        "最终",
        "最终版",
        "草稿",
        "コピー",
        "最終",
    ]
)
# At the start of a title, most of those words are its subject: "Backup policy", "New starters".
_LEADING_WORDS = frozenset({"copy", "draft", "final", "revised", "updated", "kopie", "entwurf", "copie", "copia"})
_UNTIED = str.maketrans(TIES, " " * len(TIES))
_NUMBERED_VERSION = re.compile(r"(?:v|ver|rev|version|draft|final|copy)\d+[a-z]?")
_COPY_NUMBER = re.compile(r" \. +\d +\.$")  # "Offer (2)", as tokens
_SERIAL = re.compile(r"(?!(?:19|20)\d\d$).*\d{4}")
_OF = frozenset({"of", "von", "de", "di"})

_SELF_EVIDENT_WORDS = 25  # a text this long is not the same by chance
_FORM_WORDS = 150  # a shorter text under a common title is a filled-in form
_SAME_TEXT = 0.1
_HEAD_WORDS = 60
_FIELD_SHARE = 0.6


class Verdict(Enum):
    SAME = "same"
    DOUBTFUL = "doubtful"
    DIFFERENT = "different"


def bare_title(resource: Resource) -> tuple[str, ...]:
    """The title's words in lower case, without the version words at either end."""
    title = resource.texts.get("title", "").lower()
    title = _COPY_NUMBER.sub("", title) if title.endswith(".") else title
    words = title.translate(_UNTIED).split()
    while len(words) > 1:
        if words[-1] in _VERSION_WORDS or _NUMBERED_VERSION.fullmatch(words[-1]):
            del words[-1]
        elif words[-1].isdigit() and (start := _version_number_start(words)):
            del words[start:]
        elif words[0] in _LEADING_WORDS:
            del words[: 2 if len(words) > 2 and words[1] in _OF else 1]
        else:
            break
    return tuple(words)


def _version_number_start(words: list[str]) -> int:
    """Where a closing "version 2.1" or "v2.1" begins, or 0."""
    for start in range(len(words) - 2, max(0, len(words) - 5), -1):
        if len(words[start + 1]) > 2 or not words[start + 1].isdigit():
            break
        if words[start] in _VERSION_WORDS or _NUMBERED_VERSION.fullmatch(words[start]):
            return start
    return 0


def compare(first: Resource, second: Resource, threshold: float, *, common_title: bool) -> Verdict:
    """threshold: the largest share of the text that may differ between two versions.

    common_title: many different texts have this title ("Leave request"), so it is weak evidence.
    """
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

    distance, brief = _distance(ours, theirs), len(ours) < _FORM_WORDS
    if common_title and distance and (distance > threshold or (brief and not retitled)):
        return Verdict.DIFFERENT
    if distance > threshold:
        return Verdict.DOUBTFUL if short == long and distance < 1.5 * threshold and not brief else Verdict.DIFFERENT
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


def swaps(first: Resource, second: Resource) -> set[frozenset[str]]:
    """The pairs of words that may have been put in each other's place in two short texts."""
    ours, theirs = set(_body(first)), set(_body(second))
    if len(ours) > _FORM_WORDS or len(ours ^ theirs) > 12:
        return set()
    return {frozenset(pair) for pair in product(ours - theirs, theirs - ours) if "".join(pair).isalpha()}


def in_one_series(first: tuple[str, ...], second: tuple[str, ...]) -> bool:
    """Whether two different titles follow one pattern: "Invoice 17" and "Invoice 18"."""
    ours, theirs = set(first), set(second)
    return ours != theirs and 4 * len(ours & theirs) >= min(len(ours), len(theirs)) > 0


def _body(resource: Resource) -> list[str]:
    tokens = " ".join(text for attribute, text in resource.texts.items() if attribute != "title").split()
    return [word for token in tokens if (word := token.lstrip(TIES))]


def _distance(ours: list[str], theirs: list[str]) -> float:
    """The share of words that were changed. Runs of three are compared too, so moving a passage costs little."""
    if ours == theirs:
        return 0.0
    runs, their_runs = (set(zip(words, words[1:], words[2:], strict=False)) for words in (ours, theirs))
    moved = len(runs ^ their_runs) / (len(runs) + len(their_runs)) if runs else 1.0
    return max(1e-6, min(moved, Indel.normalized_distance(ours, theirs)))


def _has_serial(words: list[str], changed: set[str]) -> bool:
    return any(word in changed and _SERIAL.match(word) for word in words[:_HEAD_WORDS])


def _are_fields(removed: set[str], added: set[str]) -> bool:
    """Whether one name was swapped for another, with little else changed but numbers."""
    names = [sum(word[0].isupper() for word in words) for words in (removed, added)]
    numbers = sum(word[0].isdigit() for word in removed | added)
    return all(names) and sum(names) + numbers >= _FIELD_SHARE * (len(removed) + len(added))
