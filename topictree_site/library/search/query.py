"""What someone typed, as clauses for the index. Only quotation marks mean anything."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from topictree_site.library.search.terms import LANGUAGES, Clause, terms, without_accents

LONGEST_QUERY = 200

_PART = re.compile(r'["“„«]([^"“”„«»]*)["”“»]|([^\s"“”„«»、，]+)')
_SHORTEST_BEGINNING = 2
_SHORTEST_STEM, _LONGEST_ENDING = 5, 4


@dataclass(frozen=True, kw_only=True)
class Query:
    text: str = ""
    author: str = ""
    tag: str = ""
    type: str = ""
    since: date | None = None
    until: date | None = None

    def __bool__(self) -> bool:
        return any(vars(self).values())

    def text_clauses(self, languages: Sequence[str] = LANGUAGES, *, unfinished: bool = False) -> list[Clause]:
        """One for each word or quoted phrase. "Wi-Fi" and "a/b" are phrases too."""
        parts = _PART.findall(self.text)
        clauses = [_clause(quoted or bare, languages) for quoted, bare in parts]
        last = parts[-1][1] if parts else ""
        if unfinished and len(last) >= _SHORTEST_BEGINNING and last.isalnum():
            clauses[-1] = _unfinished_clause(last, languages)
        return [clause for clause in clauses if clause.phrases]

    def name_clauses(self, languages: Sequence[str] = LANGUAGES) -> list[Clause]:
        names = {"authors": self.author, "tags": self.tag}
        return [_clause(name, languages, field) for field, name in names.items() if name]


def _clause(text: str, languages: Sequence[str], field: str = "") -> Clause:
    return Clause([found for language in languages if (found := terms(text, language))], field)


def _unfinished_clause(word: str, languages: Sequence[str]) -> Clause:
    """Half a word may begin a stem ("invo"), or be a stem and half its ending ("invoici")."""
    whole = _clause(word, languages).phrases
    if any(len(phrase) > 1 for phrase in whole):
        return Clause(whole)
    word = without_accents(word.lower())
    lengths = range(max(_SHORTEST_STEM, len(word) - _LONGEST_ENDING), len(word))
    cut = [[f"{word[:length]}_{language}"] for length in lengths for language in languages]
    return Clause([*whole, *cut], beginning=word)
