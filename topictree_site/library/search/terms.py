"""Text to index terms.

A term is a stem without accents, followed by its language: "invoic_en". A query is stemmed in every
language, so each document is matched by the rules of its own and by no other's.
"""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from clustering.languages import STEMMED_LANGUAGES, stem_words
from clustering.text import words

LANGUAGES = STEMMED_LANGUAGES
FIELDS = ("title", "authors", "tags", "content")
LONGEST_TERM = 64
_MOST_KNOWN_CHUNKS = 200_000

# Where words are not spaced, a segmenter may cut a query otherwise than the text. So each character
# is a term, and a word is a phrase of them.
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_UNSPACED_CHARACTER = re.compile(f"([{UNSPACED}])")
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


# For each language, the terms of each run of non-spaces. Nearly all in a text have been seen before.
_KNOWN: dict[str, dict[str, str]] = {language: {} for language in LANGUAGES}


def spaced_terms(text: str, language: str) -> str:
    language = index_language(language)
    known, chunks = _KNOWN[language], text.split()
    found: list[Any] = list(map(known.get, chunks))
    try:
        return " ".join(found)
    except TypeError:  # there is a None among them
        unknown = [index for index, spaced in enumerate(found) if spaced is None]
    new = _terms_of({chunks[index] for index in unknown}, language)
    for index in unknown:
        found[index] = new[chunks[index]]
    if len(known) > _MOST_KNOWN_CHUNKS:
        known.clear()
    known.update(pair for pair in new.items() if len(pair[0]) <= LONGEST_TERM)
    return " ".join(found)


def _terms_of(chunks: Collection[str], language: str) -> dict[str, str]:
    """Each step takes all chunks at once. A capital, which lower-case text cannot hold, keeps them apart."""
    text = unicodedata.normalize("NFKC", "\n".join(chunks)).lower().replace("\n", " X ")
    stems = stem_words(words(_spaced(text), segmented=False), language)
    found = spelled(" ".join(stems), language).split(f"X_{language}")
    return dict(zip(chunks, map(str.strip, found), strict=True))


def spelled(spaced_stems: str, language: str) -> str:
    stems = _spaced(without_accents(spaced_stems)).split()
    return " ".join([f"{stem[:LONGEST_TERM]}_{language}" for stem in stems])


def _spaced(text: str) -> str:
    return text if text.isascii() else " ".join(_UNSPACED_CHARACTER.split(text))


def field_terms(language: str, attributes: Mapping[str, str | Sequence[str]], filename: str) -> list[str]:
    """The terms of each of FIELDS. The file's name and further attributes count as content."""
    values = {name: [value] if isinstance(value, str) else value for name, value in attributes.items()}
    further = [text for name, texts in values.items() if name not in FIELDS for text in texts]
    values["content"] = [*values["content"], filename, *further]
    # The spacer keeps a phrase within one name.
    return [" _ ".join([spaced_terms(text, language) for text in values[name] if text]) for name in FIELDS]


def terms(text: str, language: str) -> list[str]:
    return spaced_terms(text, language).split()


def language_of(term: str) -> str:
    return term.rpartition("_")[2]
