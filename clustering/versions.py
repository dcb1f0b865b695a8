"""Are two resources the same document? Nearness cannot say: two invoices are nearer than two drafts.

So the titles or the files' names must agree, apart from words like "v2 final", and the texts must differ as
edits do, not as the filled-in fields of one template do.
"""

import re
from collections import Counter
from enum import Enum
from itertools import pairwise, product

from rapidfuzz.distance import Indel, Levenshtein

from clustering.resources import Resource
from clustering.text import TIES, tokenise
from clustering.vocabulary import is_term
from clustering.word_lists import VERSION_WORDS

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
_FIELD_SHARE = 0.5
_THROUGHOUT = 2
_PRINTED_GROWTH = 3  # at most so many times more distinct words come from headers, charts and slide masters


class Verdict(Enum):
    SAME = "same"
    DOUBTFUL = "doubtful"
    DIFFERENT = "different"


def bare_title(resource: Resource) -> tuple[str, ...]:
    """The title's words in lower case, without the version words at either end."""
    return _bare(resource.texts.get("title", ""))


def bare_filename(resource: Resource) -> tuple[str, ...]:
    """The same of the file's name, without its ending."""
    return _bare(tokenise(resource.filename.rpartition(".")[0], segmented=False).strip())


def named_as_versions(first: Resource, second: Resource) -> bool:
    """Whether the files' names differ, but only in version words or in the ending."""
    if first.filename.lower() == second.filename.lower():
        return False  # every folder has its "notes.txt"
    return bare_filename(first) == bare_filename(second) != ()


def _bare(tokens: str) -> tuple[str, ...]:
    title = tokens.lower()
    title = _COPY_NUMBER.sub("", title) if title.endswith(".") else title
    words = title.translate(_UNTIED).split()
    while len(words) > 1:
        if words[-1] in VERSION_WORDS or _NUMBERED_VERSION.fullmatch(words[-1]):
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
        if words[start] in VERSION_WORDS or _NUMBERED_VERSION.fullmatch(words[start]):
            return start
    return 0


def compare(first: Resource, second: Resource, threshold: float, *, common_title: bool) -> Verdict:
    """threshold: the largest share of the text that may differ between two versions.

    common_title: many different texts have this title ("Leave request"), so it is weak evidence.
    """
    short, long = sorted((bare_title(first), bare_title(second)), key=len)
    # Each format comes by its title in another way, so the files' names may stand in for the titles.
    named_alike = named_as_versions(first, second)
    extended = _extends(short, long) or (named_alike and not _numbered_apart(short, long))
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
    is_printed = _is_pdf(first) != _is_pdf(second)
    if named_alike and is_printed:
        distance = min(distance, _printed_distance(ours, theirs))
    if common_title and distance and (distance > threshold or (brief and not retitled)):
        return Verdict.DIFFERENT
    if distance > threshold:
        return Verdict.DOUBTFUL if short == long and distance < 1.5 * threshold and not brief else Verdict.DIFFERENT
    removed, added = set(ours) - set(theirs), set(theirs) - set(ours)
    if is_printed:
        removed, added = _not_respelled(removed, theirs), _not_respelled(added, ours)
    if short != long:
        if not extended and (distance > _SAME_TEXT / (1 + 2 * brief) or len(ours) < _SELF_EVIDENT_WORDS):
            return Verdict.DIFFERENT
        # Where text and title differ by the same word, that word is the subject.
        both = (set(short) ^ set(long)) & {word.lower() for word in removed | added}
        if any(not word.isdigit() and is_term(word, first.language or "en") for word in both - VERSION_WORDS):
            return Verdict.DIFFERENT
    marked = retitled and short == long
    return Verdict.DOUBTFUL if _fields_differ(ours, theirs, removed, added, marked) else Verdict.SAME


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


def _numbered_apart(first: tuple[str, ...], second: tuple[str, ...]) -> bool:
    return in_one_series(first, second) and any(map(str.isdigit, "".join(set(first) ^ set(second))))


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


def _not_respelled(words: set[str], others: list[str]) -> set[str]:
    """Printing sets headings in capitals, and joins two words whose hyphen ends a line."""
    known = set(map(str.lower, (*others, *map("".join, pairwise(others)))))
    return {word for word in words if word.lower() not in known}


def _is_pdf(resource: Resource) -> bool:
    return resource.filename.lower().endswith(".pdf")


def _printed_distance(ours: list[str], theirs: list[str]) -> float:
    """Printing repeats headers, reorders boxes and leaves notes out, so only the vocabularies are compared."""
    few, many = sorted(({word.lower() for word in words} for words in (ours, theirs)), key=len)
    if len(few) < max(_SELF_EVIDENT_WORDS, len(many) / _PRINTED_GROWTH):
        return 1.0
    # Doubled, since any two texts on one subject share half their words.
    return max(1e-6, 2 * len(few - many) / len(few))


def _extends(short: tuple[str, ...], long: tuple[str, ...]) -> bool:
    """Whether a title only adds a remark or a date to another. "Release 10.1" does not, to "Release 10"."""
    if not 0 < len(short) < len(long) or long[: len(short)] != short:
        return False
    return not (short[-1][-1].isdigit() and long[len(short)].isdigit() and len(long) - len(short) < 3)


def _fields_differ(ours: list[str], theirs: list[str], removed: set[str], added: set[str], marked: bool) -> bool:
    """Whether the texts differ as two uses of a template do. `marked`: a title says that it is a version."""
    changed, in_fields, names_swapped = 0, 0, False
    replaced = Counter[tuple[str, str]]()
    for kind, start, end, their_start, their_end in Levenshtein.opcodes(ours, theirs).as_list():
        if kind == "equal":
            continue
        old, new = ours[start:end], theirs[their_start:their_end]
        changed += len(old) + len(new)
        identifiers = sum(word[0].isupper() or word[0].isdigit() for word in old + new)
        if identifiers == len(old) + len(new) or 0 < len(old) == len(new) <= 2:
            in_fields += identifiers
        for was, now in zip(old, new, strict=False):
            if was in removed and now in added:
                replaced[was, now] += 1
                names_swapped |= was[0].isupper() and now[0].isupper()
                if start < _HEAD_WORDS and not marked and _SERIAL.match(was) and _SERIAL.match(now):
                    return True
    renamed = any(times >= _THROUGHOUT and was[0].isalpha() for (was, _), times in replaced.items())
    return renamed or (names_swapped and in_fields >= _FIELD_SHARE * changed)
