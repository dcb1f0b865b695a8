"""Turn a row of a table, or a JSON object, into a record."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from .fields import clean_path, distinct, one_line, split_authors, split_tags
from .identify import ending_of, has_known_ending
from .record import Record

# Where a table has several spellings of one field, the earliest listed wins.
_SPELLINGS = {
    "id": "id documentid docid identifier key",
    "title": "title documenttitle titel titre titolo subject betreff name documentname filename",
    "authors": "authors author creator creators createdby autor autoren auteur auteurs autore",
    "tags": "tags tag keywords keyword labels categories schlagworte schlagwörter stichwörter"
    " stichworte motsclés parolechiave",
    "content": "content contents text body fulltext inhalt contenu texte testo description"
    " abstract summary beschreibung",
    "folder": "folder folderpath directory ordner dossier cartella path pfad",
    "modified": "modified lastmodified datemodified modifieddate updated date geändert datum created",
    "type": "type filetype documenttype typ tipo",
}
_FIELD_AND_RANK = {
    spelling: (name, rank) for name, spellings in _SPELLINGS.items() for rank, spelling in enumerate(spellings.split())
}
_PATH_SPELLINGS = ("path", "pfad")  # may name the file as well as its folder
_UNTITLED_LENGTH = 80


def _spelling(heading: str) -> str:
    return re.sub(r"[\W_]+", "", one_line(heading).casefold())


def _matches(headings: tuple[str, ...]) -> list[tuple[str, str]]:
    """Each heading that names a field, after the field's name; the best spellings come first."""
    found = [(*match, heading) for heading in headings if (match := _FIELD_AND_RANK.get(_spelling(heading)))]
    return [(name, heading) for name, _, heading in sorted(found, key=lambda match: match[1])]


@lru_cache(maxsize=256)
def match_columns(headings: tuple[str, ...]) -> tuple[dict[str, str], dict[str, str]]:
    """The heading of each known field, and of each further attribute, by name."""
    known: dict[str, str] = {}
    for name, heading in _matches(headings):
        known.setdefault(name, heading)
    further = {one_line(each).casefold(): each for each in headings if each not in known.values()}
    return known, {name: each for name, each in further.items() if name and name not in known}


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return "\n".join(map(as_text, value))
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)


def as_names(value: Any, split: Callable[[str], list[str]]) -> Sequence[str]:
    if not value:
        return ()
    if not isinstance(value, list):
        return tuple(split(as_text(value)))
    try:
        return _names(tuple(value))
    except TypeError:  # lists or objects inside the list
        return _names(tuple(map(as_text, value)))


@lru_cache(maxsize=8192)
def _names(values: tuple[Any, ...]) -> tuple[str, ...]:
    return tuple(distinct(map(as_text, values)))


class _Plan(NamedTuple):
    fields: list[str | None]
    further: dict[str, str]
    titles: list[str]  # SharePoint fills Name, and leaves Title to people
    has_paths: bool


@lru_cache(maxsize=256)
def _plan(headings: tuple[str, ...]) -> _Plan:
    known, further = match_columns(headings)
    titles = [heading for name, heading in _matches(headings) if name == "title"]
    has_paths = _spelling(known.get("folder", "")) in _PATH_SPELLINGS
    return _Plan([known.get(name) for name in _SPELLINGS], further, titles, has_paths)


def _is_file_name(name: str, titles: list[str]) -> bool:
    if has_known_ending(name):
        return True
    return ending_of(name)[:1].isalpha() and (name in titles or name.rpartition(".")[0] in titles)


def make_record(row: Mapping[Any, Any]) -> Record:
    """The record of a row, its date still as it was spelled."""
    headings, further, title_headings, has_paths = _plan(tuple(row))
    key, title, authors, tags, content, folder, modified, kind = map(row.get, headings)
    key, title, content = one_line(as_text(key)), one_line(as_text(title)), as_text(content)
    folder = _folder(as_text(folder))
    if has_paths or not title:
        titles = distinct(as_text(row[heading]) for heading in title_headings)
        above, _, last = folder.rpartition("/")
        if has_paths and _is_file_name(last, titles):
            key, folder = key or folder, above
            titles.append(last)
        title = titles[0] if titles else one_line(content.lstrip()[:_UNTITLED_LENGTH].partition("\n")[0]) or key
    record = Record(
        key or f"{folder}/{title}".lstrip("/"),
        title,
        as_names(authors, split_authors),
        as_names(tags, split_tags),
        content,
        folder,
        as_text(modified).strip() if modified else "",
        as_text(kind).strip(),
    )
    for name, heading in further.items():
        if values := distinct(re.split("[;\n]", as_text(row[heading]))):
            record.extra[name] = values
    return record


_folder = lru_cache(maxsize=4096)(clean_path)
