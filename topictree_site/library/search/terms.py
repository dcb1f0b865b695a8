"""Text to index terms.

A term is a stem without accents, followed by its language: "invoic_en". A query is stemmed in every
language, so each document is matched by the rules of its own and by no other's.
"""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from clustering.languages import STEMMED_LANGUAGES
from clustering.text import stems

LANGUAGES = STEMMED_LANGUAGES
FIELDS = ("title", "authors", "tags", "content")
LONGEST_TERM = 64
_MOST_KNOWN_CHUNKS = 150_000

# Where words are not spaced, a segmenter may cut a query otherwise than the text. So each character
# is a term, and a word is a phrase of them.
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_UNSPACED_CHARACTER = re.compile(f"[{UNSPACED}]")
_ACCENT = re.compile("[\u0300-\u036f]")


@dataclass(frozen=True, slots=True)
class Clause:
    """Something that a document must have: any one of the phrases, in one of the fields."""

    phrases: Sequence[Sequence[str]]
    field: str = ""  # empty for any field
    beginning: str = ""  # a term that begins so will do as well


def index_language(language: str) -> str:
    return language if language in LANGUAGES else "en"


def without_accents(text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text)))


class _KnownChunks(dict[str, str]):
    """The terms of each run of non-spaces in one language. Nearly all have been seen before."""

    def __init__(self, language: str) -> None:
        self.language = language

    def __missing__(self, chunk: str) -> str:
        found = " ".join(stems(chunk, self.language))
        if not found.isascii():
            found = _UNSPACED_CHARACTER.sub(r" \g<0> ", without_accents(found))
        found = " ".join([f"{stem[:LONGEST_TERM]}_{self.language}" for stem in found.split()])
        if len(chunk) <= LONGEST_TERM and len(self) < _MOST_KNOWN_CHUNKS:
            self[chunk] = found
        return found


_KNOWN = {language: _KnownChunks(language) for language in LANGUAGES}


def spaced_terms(text: str, language: str) -> str:
    return " ".join(map(_KNOWN[index_language(language)].__getitem__, text.split()))


def terms(text: str, language: str) -> list[str]:
    return spaced_terms(text, language).split()


def language_of(term: str) -> str:
    return term.rpartition("_")[2]
