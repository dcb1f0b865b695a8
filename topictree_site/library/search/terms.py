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


def terms(text: str, language: str) -> list[str]:
    language = index_language(language)
    found = " ".join(stems(text, language))
    if not found.isascii():
        found = _UNSPACED_CHARACTER.sub(r" \g<0> ", without_accents(found))
    return [f"{stem[:LONGEST_TERM]}_{language}" for stem in found.split()]


def language_of(term: str) -> str:
    return term.rpartition("_")[2]
