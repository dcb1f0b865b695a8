"""Marking a query's words in a text, and cutting out the passage that shows most of them."""

import re
from collections.abc import Iterator, Sequence
from html import escape
from itertools import islice

from django.utils.safestring import SafeString, mark_safe

from topictree_site.library.search.terms import (
    UNSPACED,
    Clause,
    index_language,
    language_of,
    spaced_terms,
    without_accents,
)

SNIPPET_CHARACTERS = 240
_LEAD_CHARACTERS = 60
_MOST_MARKS = 60
_SPACED_LETTER = rf"[^\W_{UNSPACED}]"
_WORD = re.compile(rf"[{UNSPACED}]|(?:{_SPACED_LETTER}|[+#\u0300-\u036f]|(?<=\d)\.(?=\d))+")
# One character for one, so that positions in the plain text hold for the real one.
_PLAIN = {code: without_accents(chr(code).lower())[:1] or " " for code in range(0x41, 0x530)}

Mark = tuple[int, int, int]  # start, end, and which clause it meets


def highlighted(text: str, clauses: Sequence[Clause], language: str) -> SafeString:
    return _with_marks(text, _marks(text, clauses, language), 0, len(text))


def snippet(text: str, clauses: Sequence[Clause], language: str) -> SafeString:
    marks = _marks(text, clauses, language)

    def clauses_shown(first: Mark) -> int:
        reach = first[0] + SNIPPET_CHARACTERS - _LEAD_CHARACTERS
        return len({clause for start, end, clause in marks if first[0] <= start and end <= reach})

    best = max(marks, key=clauses_shown)[0] if marks else 0
    start = max(best - _LEAD_CHARACTERS, 0)
    if start:
        start = max(start, text.find(" ", start, best) + 1)
    end = start + SNIPPET_CHARACTERS
    if end < len(text) and (space := text.rfind(" ", end - 20, end)) > 0:
        end = space
    passage = _with_marks(text, marks, start, end)
    return mark_safe(f"{'… ' if start else ''}{passage}{' …' if end < len(text) else ''}")


def _with_marks(text: str, marks: list[Mark], start: int, end: int) -> SafeString:
    pieces = []
    for first, last, _ in marks:
        if start <= first and last <= end:
            pieces += [escape(text[start:first]), "<mark>", escape(text[first:last]), "</mark>"]
            start = last
    return mark_safe("".join([*pieces, escape(text[start:end])]))


def _marks(text: str, clauses: Sequence[Clause], language: str) -> list[Mark]:
    language = index_language(language)
    plain = text.lower() if text.isascii() else text.translate(_PLAIN)
    marks = set()
    for number, clause in enumerate(clauses):
        for phrase in clause.phrases:
            if language_of(phrase[0]) == language:
                found = islice(_occurrences(text, plain, phrase, language), _MOST_MARKS)
                marks |= {(start, end, number) for start, end in found}
        if clause.beginning:
            words = islice(_words_beginning(plain, clause.beginning), _MOST_MARKS)
            marks |= {(word.start(), word.end(), number) for word in words}
    return sorted(marks)


def _occurrences(text: str, plain: str, phrase: Sequence[str], language: str) -> Iterator[tuple[int, int]]:
    # Stemming a whole text is slow; a stem nearly always begins as its words do.
    stem = phrase[0].rpartition("_")[0]
    for first in _words_beginning(plain, stem[: 2 if len(stem) > 3 else 1]):
        if spaced_terms(text[first.start() : first.end()], language) == phrase[0]:
            words = list(islice(_WORD.finditer(text, first.start()), len(phrase)))
            if [spaced_terms(word[0], language) for word in words] == list(phrase):
                yield first.start(), words[-1].end()


def _words_beginning(plain: str, letters: str) -> Iterator[re.Match[str]]:
    unspaced = re.match(f"[{UNSPACED}]", letters)
    at = plain.find(letters)
    while at >= 0:
        inside_word = not unspaced and at and re.match(_SPACED_LETTER, plain[at - 1])
        if not inside_word and (word := _WORD.match(plain, at)):
            yield word
        at = plain.find(letters, at + 1)
