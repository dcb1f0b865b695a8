"""Text to tokens, words and stems.

A token is a word with the mark that tied it to the word before, if any ("Wi-Fi" is "Wi" and "-Fi"),
so that a phrase can be written again as its authors wrote it. A lone mark ends a phrase.
"""

import re
import unicodedata
from collections.abc import Callable
from functools import cache

from clustering.languages import stem_words

BREAK = "."
TIES = ".-/_'"
_MARKS = TIES + "+#"

_ASCII = bytes(range(128))
_BREAKING = bytes(code for code in _ASCII if not (chr(code).isalnum() or chr(code) in _MARKS + " "))
_TO_NEWLINE = bytes.maketrans(_BREAKING, b"\n" * len(_BREAKING))
_NON_ASCII_SIGN = re.compile(r"[^\x00-\x7f\w]")
_DECIMAL_POINT = re.compile(r" \.(?<=\d \.)(?=\d)")
_KANA = re.compile(r"[\u3040-\u30ff]")
_UNSPACED = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]+")


def tokenise(text: str, *, segmented: bool = True) -> str:
    """The tokens of a text, separated by spaces. Chinese and Japanese are `segmented` into words, which is slow."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text)
        # In Latin script they are few, so the patterns look through them far sooner than through the text.
        non_ascii = text.encode(errors="surrogatepass").translate(None, _ASCII).decode(errors="surrogatepass")
        if _NON_ASCII_SIGN.search(non_ascii):
            text = _NON_ASCII_SIGN.sub(lambda match: _plain_sign(match[0]), text)
        if segmented and _UNSPACED.search(non_ascii):
            segment = _segmenter(japanese=bool(_KANA.search(text)))
            text = _UNSPACED.sub(lambda match: f" {' '.join(segment(match[0]))} ", text)
    # Translating bytes is many times quicker than a regular expression over every word.
    text = text.encode().translate(_TO_NEWLINE).decode()
    for tie in TIES:
        text = text.replace(tie, " " + tie)
    return _DECIMAL_POINT.sub(".", text).replace("\n", f" {BREAK} ")


def word_of(token: str) -> str:
    """A token without its tie; empty for a lone mark. "C++" and "C#" keep their signs."""
    return token.lstrip(_MARKS)


def words(text: str, *, segmented: bool = True) -> list[str]:
    return [word for token in tokenise(text, segmented=segmented).split() if (word := word_of(token))]


def stems(text: str, language: str) -> list[str]:
    """One stem for each of the text's words, stop words included."""
    return stem_words([word.lower() for word in words(text)], language)


def write_phrase(tokens: list[str]) -> str:
    """Tokens as running text."""
    phrase = word_of(tokens[0])
    for token in tokens[1:]:
        unspaced = token[0] in TIES or (is_unspaced(token) and is_unspaced(phrase[-1]))
        phrase += token if unspaced else " " + token
    return phrase


def is_unspaced(word: str) -> bool:
    """Whether a word is in a script that is written without spaces."""
    return bool(_UNSPACED.match(word))


@cache
def _plain_sign(sign: str) -> str:
    category = unicodedata.category(sign)
    if category.startswith("M") and not "\ufe00" <= sign <= "\ufe0f":
        return sign  # the vowel signs of Indic scripts are part of the word
    if category == "Cf":
        return ""  # soft hyphens and the like are invisible
    return {"\u2019": "'", "\u2010": "-"}.get(sign, "\n")


@cache
def _segmenter(*, japanese: bool) -> Callable[[str], list[str]]:
    # Imported on first use: the dictionaries take longer to load than a small build takes.
    if japanese:
        import tinysegmenter

        return tinysegmenter.TinySegmenter().tokenize
    import rjieba

    return rjieba.cut
