"""Which terms make good names, and which are filler."""

import numpy as np

from clustering.arrays import Floats, Indexes
from clustering.languages import stop_words, weak_words
from clustering.text import is_unspaced
from clustering.vocabulary import Vocabulary
from clustering.word_lists import FILLERS, FORM_WORDS

_FORM_WORD = 0.4
_TOKENS_SEEN = 10_000_000
# Factors on a term's quality.
WEAK = 0.8
UNTITLED = 0.7
NO_NOUN = 0.85


def name_quality(vocabulary: Vocabulary, frequencies: Indexes, heading_frequencies: Indexes) -> Floats:
    """From 0 to 1 for each term. Words that authors put in titles and tags make the best names."""
    never = FILLERS.union(*(stop_words(language) for language in ("en", _main(vocabulary))))
    weak = [weak_words(language) for language in vocabulary.languages]

    def rate(spelling: str, language: int) -> float:
        word = spelling.lower()
        if word in never or (not word.isascii() and is_unspaced(word) and _is_grammar(word)):
            return 0
        if word in FORM_WORDS:
            return _FORM_WORD
        if word in weak[language] or word[0].isdigit() or (len(word) > 6 and word.endswith(("ed", "ly"))):
            return WEAK
        return WEAK if len(word) == 2 and spelling.isascii() and not spelling.isupper() else 1

    quality = np.fromiter(map(rate, vocabulary.spellings, vocabulary.term_languages.tolist()), np.float32)
    quality *= frequencies > 0
    titled = heading_frequencies / (frequencies + 1)
    if titled.any():
        usual = heading_frequencies.sum() / frequencies.sum()
        quality *= UNTITLED + (1 - UNTITLED) * np.minimum(1, (heading_frequencies / usual + 1) / (frequencies + 2))
    return quality * (NO_NOUN + (1 - NO_NOUN) * np.clip(titled, _noun_likeness(vocabulary), 1)).astype(np.float32)


def _noun_likeness(vocabulary: Vocabulary) -> Floats:
    """From 0 to 1. Nouns often end a phrase; verbs and adjectives seldom do."""
    uses, endings = np.zeros((2, len(vocabulary.stems) + 1))
    marks = vocabulary.word_of_token == vocabulary.word_of_token[0]  # token 0 is a lone mark
    for stream in vocabulary.streams.values():
        tokens = stream.tokens[:_TOKENS_SEEN]
        terms = vocabulary.term_of[tokens[:-1]] + 1
        uses += np.bincount(terms, minlength=len(uses))
        endings += np.bincount(terms[marks[tokens[1:]]], minlength=len(uses))
    usual = (endings[1:].sum() + 1) / (uses[1:].sum() + 1)
    return np.minimum(1, 1.5 * (endings[1:] + 2 * usual) / (uses[1:] + 3) / usual).astype(np.float32)


def _main(vocabulary: Vocabulary) -> str:
    return vocabulary.languages[np.bincount(vocabulary.term_languages, minlength=1).argmax()]


def _is_grammar(word: str) -> bool:
    """Japanese writes endings and particles in hiragana."""
    return "\u3040" <= word[-1] <= "\u309f"
