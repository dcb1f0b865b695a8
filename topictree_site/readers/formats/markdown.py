"""Markdown, with YAML or TOML front matter."""

import re
import tomllib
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
_SIMPLE_LINE = re.compile(r"^(\w+)[ \t]*[:=][ \t]*(.+)$", re.MULTILINE)
_RENDERER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def read(path: Path) -> Parsed:
    text = read_text(path)
    match = _FRONT_MATTER.match(text)
    front = _front_matter(match[1], match[2]) if match else {}
    parsed = html.parse(_RENDERER.render(text[match.end() :] if match and front else text))

    def stored(*names: str) -> Any:
        return next((front[name] for name in names if front.get(name)), None)

    parsed.title = as_text(stored("title"))
    parsed.trust_title = True
    parsed.authors = as_names(_names(stored("authors", "author")), split_authors)
    parsed.tags = as_names(stored("tags", "keywords", "categories"), split_tags)
    parsed.modified = stored("modified", "lastmod", "updated", "date")
    return parsed


def _front_matter(fence: str, block: str) -> dict[str, Any]:
    try:
        # The base loader keeps "no" and "1.10" as they were typed.
        loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
        front = tomllib.loads(block) if fence == "+++" else yaml.load(block, loader)
    except (yaml.YAMLError, tomllib.TOMLDecodeError):
        # People write "title: Plan: phase 2", which is not YAML but is clear.
        front = {name: value.strip("[]\"' ") for name, value in _SIMPLE_LINE.findall(block)}
    if not isinstance(front, dict):
        return {}
    return {str(name).strip().lower(): value for name, value in front.items()}


def _names(authors: Any) -> Any:
    if isinstance(authors, dict):
        authors = [authors]
    if isinstance(authors, list):
        return [each.get("name") if isinstance(each, dict) else each for each in authors]
    return authors
