"""Markdown, with YAML or TOML front matter."""

import re
import tomllib
from collections import Counter
from pathlib import Path
from typing import Any

import yaml
from markdown_it import MarkdownIt

from ..columns import as_names, as_text
from ..fields import split_authors, split_tags
from ..parsed import Parsed
from . import html
from .text import read_text

_FRONT_MATTER = re.compile(r"\s*(---|\+\+\+)[ \t]*\n(.*?)^(?:\1|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)
_SIMPLE_LINE = re.compile(r"^([\w-]+)[ \t]*[:=][ \t]*(.+)$", re.MULTILINE)
_CONTINUATION = re.compile(r"\s|[-#\[\]]|$|\w+:\s*$")
_RENDERER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_KEYS = {
    "title": ("title",),
    "authors": ("authors", "author"),
    "tags": ("tags", "keywords", "categories"),
    "modified": ("modified", "lastmod", "updated", "date"),
}
_KNOWN_KEYS = {key for keys in _KEYS.values() for key in keys}
_TAG = re.compile(r"<(/?)([a-z][a-z\d-]*+)(?![^<>]*/>)", re.IGNORECASE)
# HTML that needs no end tag, or does no harm without one.
_MAY_STAY_OPEN = re.compile(
    r"br|hr|img|meta|link|input|source|col|wbr|p|li|[uod]l|d[dt]|t[dhr]|table|tbody|thead|h\d"
    r"|div|span|center|font|details|a|b|i|em|strong|su[bp]"
)


def read(path: Path) -> Parsed:
    text = read_text(path)
    match = _FRONT_MATTER.match(text)
    entries = _front_matter(match[1], match[2]) if match else {}
    parsed = html.parse(_rendered(text[match.end() :] if match and entries else text))
    front = {key.lower(): value for key, value in entries.items()}

    def stored(field: str) -> Any:
        return next((front[key] for key in _KEYS[field] if front.get(key)), None)

    parsed.title = as_text(stored("title"))
    parsed.trust_title = True
    parsed.authors = as_names(_names(stored("authors")), split_authors)
    parsed.tags = as_names(stored("tags"), split_tags)
    parsed.modified = stored("modified")
    # "Owner: Bo" and a summary are written for people, "layout: post" for a program.
    further = ((key, as_text(value)) for key, value in entries.items() if key.lower() not in _KNOWN_KEYS)
    notes = [f"{key}: {value}" for key, value in further if " " in value or not _is_setting(key)]
    parsed.content = "\n".join([*notes, parsed.content])
    return parsed


def _rendered(text: str) -> str:
    """A tag that is never closed is a placeholder, as in "<title>.docx". As HTML it could swallow all that follows."""
    markup = _RENDERER.render(text)
    if "<" not in text:
        return markup
    counts = Counter(_TAG.findall(markup.lower()))

    def shown(tag: re.Match[str]) -> str:
        name = tag[2].lower()
        is_markup = counts["", name] <= counts["/", name] or _MAY_STAY_OPEN.fullmatch(name)
        return tag[0] if is_markup else f"&lt;{tag[0][1:]}"

    closed, end, rest = _TAG.sub(shown, markup).rpartition("-->")
    return closed + end + rest.replace("<!--", "&lt;!--")


def _front_matter(fence: str, block: str) -> dict[str, Any]:
    """Nothing if the block is prose between two rules."""
    try:
        # The base loader keeps "no" and "1.10" as they were typed.
        loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
        front = tomllib.loads(block) if fence == "+++" else yaml.load(block, loader)
    except (yaml.YAMLError, tomllib.TOMLDecodeError):
        # People write "title: Plan: phase 2", which is not YAML but is clear.
        if not all(_SIMPLE_LINE.match(line) or _CONTINUATION.match(line) for line in block.splitlines()):
            return {}
        front = {name: value.strip("[]\"' ") for name, value in _SIMPLE_LINE.findall(block)}
    if not isinstance(front, dict):
        return {}
    entries = {str(key).strip(): value for key, value in front.items()}
    return entries if any(key.lower() in _KNOWN_KEYS or _is_setting(key) for key in entries) else {}


def _is_setting(key: str) -> bool:
    return key[:1].islower() and " " not in key


def _names(authors: Any) -> Any:
    if isinstance(authors, dict):
        authors = [authors]
    if isinstance(authors, list):
        return [each.get("name") if isinstance(each, dict) else each for each in authors]
    return authors
