"""The German and French catalogues. A language model wrote both."""

from pathlib import Path

TRANSLATED = ("de", "fr")


def catalogue_path(language: str, suffix: str) -> Path:
    return Path(__file__).parent / language / "LC_MESSAGES" / f"django{suffix}"
