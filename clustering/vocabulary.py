"""A set of resources as numbers: streams of tokens, and the term that each token stands for."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, compress, count, product

import numpy as np
from scipy import sparse

from clustering.arrays import Indexes, Mask, Matrix, Pile, spans
from clustering.languages import stem_words, stop_words
from clustering.parallel import spread
from clustering.resources import Resource
from clustering.text import BREAK, is_unspaced, tokenise, word_of
from clustering.text import words as split_words

NO_TERM = -1
_BATCH = 4_000
# Years, quarters, versions and names like "x86" or "3D" tell things apart; other runs of digits are serial numbers.
_SERIAL_NUMBER = re.compile(r"(?!(?:19|20)\d\d$)(?:\d+$|0x|.*\d{4}|(?:\D*\d+\D+){2}\d|.*(?:\.\d+){3})")


@dataclass(frozen=True)
class Stream:
    """One attribute of every resource: row i has tokens[starts[i]:starts[i + 1]]."""

    tokens: Indexes
    starts: Indexes

    def positions(self, rows: Indexes, first: int | None = None) -> tuple[Indexes, Indexes]:
        """Where the tokens of these rows (or the first few of each) are, and how many each row has."""
        lengths = self.starts[rows + 1] - self.starts[rows]
        if first is not None:
            lengths = np.minimum(lengths, first)
        return spans(self.starts[rows], lengths), lengths


class Vocabulary:
    """Tokens and terms are numbered as they first occur. A term is a stem that is no stop word.

    Names (tags, authors) are read as text too, so that the tag "payroll" and the word meet in one term.
    """

    def __init__(self, resources: Sequence[Resource]) -> None:
        self.size = len(resources)
        self.streams, self.token_numbers = _streams(resources)
        self.tokens = list(self.token_numbers)

        usual = Counter(r.language for r in resources if r.language).most_common(1)
        spoken = np.array([r.language or (usual[0][0] if usual else "en") for r in resources])
        self.languages: list[str] = np.unique(spoken).tolist()
        uses = np.array([self._token_uses(spoken == language) for language in self.languages])
        self.token_uses: Indexes = uses.sum(axis=0)
        numbers = _numbering()
        #: Tokens that differ only in case or tie have one number here.
        self.word_of_token = np.array([numbers[word_of(token).lower()] for token in self.tokens], np.int32)
        self.stems, self.term_of, self.term_languages = self._find_terms(numbers, uses)

    def counts(self, attribute: str, first: int | None = None, rows: range | None = None) -> Matrix:
        """(resources, terms): how often each term occurs in an attribute, or in its first tokens."""
        rows = range(self.size) if rows is None else rows
        if attribute not in self.streams:
            return sparse.csr_array((len(rows), len(self.stems)), dtype=np.float32)
        stream, pile = self.streams[attribute], Pile(len(self.stems))
        for start in rows[::_BATCH]:
            positions, lengths = stream.positions(np.arange(start, min(rows.stop, start + _BATCH)), first)
            terms = self.term_of[stream.tokens[positions]]
            owners = np.repeat(np.arange(len(lengths)), lengths)
            cells, uses = np.unique((owners << 32 | terms)[terms != NO_TERM], return_counts=True)
            pile.add(uses, cells, np.searchsorted(cells >> 32, np.arange(len(lengths) + 1)))
        return pile.matrix()

    @cached_property
    def spellings(self) -> list[str]:
        """Each term as it is most often written."""
        # Headings and sentence starts capitalise ordinary words, so lower case counts double.
        votes = self.token_uses * (1 + np.fromiter(map(str.islower, self.tokens), bool))
        order = np.argsort(-votes, kind="stable")
        terms, firsts = np.unique(self.term_of[order], return_index=True)
        return [word_of(self.tokens[token]) for token in order[firsts[terms != NO_TERM]].tolist()]

    @cached_property
    def spelled_lengths(self) -> Indexes:
        return np.fromiter(map(len, self.spellings), int)

    def terms_of(self, words: Sequence[str]) -> set[int]:
        """The terms that these words stand for, in any of the collection's languages."""
        lowered = [word.lower() for text in words for word in split_words(text)]
        wanted = {stem for language in self.languages for stem in stem_words(lowered, language)}
        return {term for term, stem in enumerate(self.stems) if stem in wanted} if wanted else set()

    def terms_in(self, label: str) -> set[int]:
        """The terms of a label that was written from these tokens."""
        forms = {form for word in split_words(label) for form in (word, word.lower(), "-" + word, "_" + word)}
        return {int(self.term_of[self.token_numbers[form]]) for form in forms & self.token_numbers.keys()} - {NO_TERM}

    def _token_uses(self, rows: Mask) -> Indexes:
        uses = np.zeros(len(self.tokens), np.int64)
        for stream in self.streams.values():
            tokens = stream.tokens if rows.all() else stream.tokens[np.repeat(rows, np.diff(stream.starts))]
            np.add.at(uses, tokens, 1)
        return uses

    def _find_terms(self, numbers: dict[str, int], uses: Indexes) -> tuple[list[str], Indexes, Indexes]:
        """A word is read in the language that uses it most, so that a name has one stem in a mixed collection."""
        word_of_token = self.word_of_token
        word_languages = np.argmax([np.bincount(word_of_token, row) for row in uses], axis=0)
        terms = _numbering()
        term_of_word = np.full(len(numbers), NO_TERM, np.int32)
        for number, language in enumerate(self.languages):
            spoken = keep_terms(compress(numbers, (word_languages == number).tolist()), language)
            found = np.fromiter(map(terms.__getitem__, stem_words(spoken, language)), np.int32)
            term_of_word[np.fromiter(map(numbers.__getitem__, spoken), np.int32)] = found
        term_languages = np.zeros(len(terms), np.int32)
        term_languages[term_of_word[term_of_word != NO_TERM]] = word_languages[term_of_word != NO_TERM]
        return list(terms), term_of_word[word_of_token], term_languages


def keep_terms(words: Iterable[str], language: str) -> list[str]:
    """Those of some lower-case words that can say something about a subject."""
    stops = stop_words(language)
    return [
        word
        for word in words
        if word not in stops and 1 < len(word) <= 40 and ((word.isascii() and word.isalpha()) or _says_something(word))
    ]


def is_term(word: str, language: str) -> bool:
    return bool(keep_terms([word], language))


def _says_something(word: str) -> bool:
    if is_unspaced(word):
        return word not in stop_words("zh") and word not in stop_words("ja")
    return word.isalpha() or not _SERIAL_NUMBER.match(word)


def tokens_of(resource: Resource, attribute: str) -> str:
    names = resource.names.get(attribute)
    return tokenise("\n".join(names)) if names else resource.texts.get(attribute, "")


def _streams(resources: Sequence[Resource]) -> tuple[dict[str, Stream], dict[str, int]]:
    """Each attribute's stream, and each token's number. Batches are numbered on their own, side by side."""

    def number_batch(batch: tuple[str, int]) -> tuple[Indexes, list[int], list[str]]:
        attribute, start = batch
        own = _numbering()
        return *_numbered(resources[start : start + _BATCH], attribute, own), list(own)

    attributes = sorted({name for resource in resources for name in chain(resource.texts, resource.names)})
    starts = range(0, len(resources), _BATCH)
    numbers = _numbering()
    numbers[BREAK]
    streams = {}
    with spread(number_batch, len(resources)) as number_all:
        batches = number_all(product(attributes, starts[1:]))
        for attribute in attributes:
            parts, all_lengths = [], [0]
            for start in starts:
                if start:
                    local, lengths, tokens = next(batches)
                    part: Indexes = np.fromiter(map(numbers.__getitem__, tokens), np.int32)[local]
                else:  # a first batch needs no numbers of its own
                    part, lengths = _numbered(resources[:_BATCH], attribute, numbers)
                parts.append(part)
                all_lengths += lengths
            streams[attribute] = Stream(np.concatenate(parts), np.cumsum(all_lengths))
    numbers.default_factory = None
    return streams, numbers


def _numbering() -> defaultdict[str, int]:
    """Gives each new key the next number."""
    return defaultdict(count().__next__)


def _numbered(resources: Sequence[Resource], attribute: str, numbers: dict[str, int]) -> tuple[Indexes, list[int]]:
    """An attribute's tokens end to end as numbers, and how many each resource has."""
    lengths = []

    def split(resource: Resource) -> list[str]:
        tokens = tokens_of(resource, attribute).split()
        tokens.append(BREAK)  # no phrase runs from one resource into the next
        lengths.append(len(tokens))
        return tokens

    return np.fromiter(map(numbers.__getitem__, chain.from_iterable(map(split, resources))), np.int32), lengths


def name_counts(resources: Sequence[Resource], attribute: str) -> tuple[Matrix, list[str]]:
    """(resources, names): which resource has which name, ignoring case; and each name as first written."""
    columns: dict[str, int] = {}
    names, cells, starts = list[str](), list[int](), [0]
    for resource in resources:
        for folded, name in {name.casefold(): name for name in resource.names.get(attribute, ())}.items():
            if folded not in columns:
                columns[folded] = len(names)
                names.append(name)
            cells.append(columns[folded])
        starts.append(len(cells))
    ones = np.ones(len(cells), np.float32)
    return sparse.csr_array((ones, np.array(cells, np.int32), starts), shape=(len(resources), len(names))), names
