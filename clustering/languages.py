"""What differs between languages: detection, stems and stop words. Languages are ISO 639-1 codes."""

from functools import cache

import pycld2
import Stemmer

UNKNOWN = ""
_SAMPLE_CHARACTERS = 600

_SNOWBALL = {
    "ar": "arabic", "ca": "catalan", "cs": "czech", "da": "danish", "de": "german", "el": "greek",
    "en": "english", "eo": "esperanto", "es": "spanish", "et": "estonian", "eu": "basque", "fa": "persian",
    "fi": "finnish", "fr": "french", "ga": "irish", "hi": "hindi", "hu": "hungarian", "hy": "armenian",
    "id": "indonesian", "it": "italian", "lt": "lithuanian", "ne": "nepali", "nl": "dutch", "no": "norwegian",
    "pl": "polish", "pt": "portuguese", "ro": "romanian", "ru": "russian", "sr": "serbian", "st": "sesotho",
    "sv": "swedish", "ta": "tamil", "tr": "turkish", "yi": "yiddish",
}  # fmt: skip
STEMMED_LANGUAGES = tuple(_SNOWBALL)
_KNOWN = {*_SNOWBALL, "zh", "ja", "ko"}

# Lists of function words only. The longer lists of stopwordsiso hold topic words too ("research").
_SHORT_LISTS = {
    "da": "DANISH", "de": "GERMAN", "en": "EN_PLUS", "es": "SPANISH", "fr": "FRENCH", "it": "ITALIAN",
    "nl": "DUTCH", "no": "NORWEGIAN", "pt": "PORTUGUESE", "ru": "RUSSIAN", "sv": "SWEDISH", "tr": "TURKISH",
}  # fmt: skip


def detect_language(tokens: str) -> str:
    """The language of a tokenised text, or UNKNOWN where the text is too short to tell."""
    code: str = pycld2.detect(tokens[:_SAMPLE_CHARACTERS], isPlainText=True)[2][0][1][:2]
    return code if code in _KNOWN else UNKNOWN


def stem_words(words: list[str], language: str) -> list[str]:
    """Stems of lower-case words. English rules leave the words of other scripts alone."""
    # A stemmer is not thread-safe, and without its cache it costs nothing to make.
    return Stemmer.Stemmer(_SNOWBALL.get(language, "english"), 0).stemWords(words)


@cache
def stop_words(language: str) -> frozenset[str]:
    """Words that carry no subject."""
    if language not in _SHORT_LISTS:
        return weak_words(language)
    from bm25s import stopwords

    return frozenset(getattr(stopwords, f"STOPWORDS_{_SHORT_LISTS[language]}"))


@cache
def weak_words(language: str) -> frozenset[str]:
    """Words that are more often filler than subject."""
    import stopwordsiso

    return frozenset(stopwordsiso.stopwords(language))
