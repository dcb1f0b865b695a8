"""A resource: what the builder knows of a document. It is analysed once, and can be stored."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import orjson

from clustering.languages import detect_language
from clustering.text import tokenise

CONTENT = "content"
#: The start of a text says what it is about, and a book should not cost more than a report.
ANALYSED_CHARACTERS = 60_000


@dataclass(frozen=True, slots=True)
class Resource:
    key: str
    #: Attributes that are running text, as tokens.
    texts: dict[str, str]
    #: Attributes that are lists of names.
    names: dict[str, list[str]]
    language: str = ""
    modified: str = ""
    #: Only for finding the versions and formats of one document; topics never depend on it.
    filename: str = ""
    #: A sentence embedding as half-precision floats, if `clustering.meaning` has added one.
    embedding: bytes = b""

    def dumps(self) -> bytes:
        """The analysis as JSON, without key and embedding."""
        return orjson.dumps((self.texts, self.names, self.language, self.modified, self.filename))

    @classmethod
    def loads(cls, key: str, data: bytes | memoryview) -> Self:
        return cls(key, *orjson.loads(data))

    def __reduce__(self) -> tuple[type[Self], tuple[object, ...]]:
        # A frozen dataclass's own way of crossing to another process is several times slower.
        fields = self.key, self.texts, self.names, self.language, self.modified, self.filename, self.embedding
        return type(self), fields


def analyse(
    key: str,
    attributes: Mapping[str, str | Sequence[str]],
    modified: str = "",
    filename: str = "",
    language: str | None = None,
) -> Resource:
    """Analyse a document. A string is text (title, content); a sequence is names (authors, tags).

    `key` is opaque to the builder. `modified` is an ISO date, which orders the versions in a dossier.
    `filename`, without its folder, helps to find those versions.
    `language` is an ISO 639-1 code; by default it is detected.
    """
    texts, names = {}, {}
    for attribute, value in sorted(attributes.items()):
        if isinstance(value, str):
            if tokens := tokenise(value[:ANALYSED_CHARACTERS]).strip():
                texts[attribute] = tokens
        elif found := [name for name in dict.fromkeys(" ".join(raw.split()) for raw in value) if name]:
            names[attribute] = found
    if language is None:
        language = detect_language(" ".join(sorted(texts.values(), key=len)))
    return Resource(key, texts, names, language, modified, filename)


def in_content_order(resources: Sequence[Resource]) -> list[Resource]:
    """The one order in which every stage sees resources, so that the input's order changes nothing."""
    titles = [resource.texts.get("title", "") for resource in resources]
    sharing = Counter(titles)

    def rank(row: int) -> tuple[str, bytes, str]:
        return resources[row].texts.get("content", ""), resources[row].dumps(), resources[row].key

    namesakes = sorted((row for row, title in enumerate(titles) if sharing[title] > 1), key=rank)
    rows = [row for row, title in enumerate(titles) if sharing[title] == 1] + namesakes
    return [resources[row] for row in sorted(rows, key=titles.__getitem__)]
