"""A tree as JSON, XML or indented text."""

import re
from collections.abc import Iterator
from html import escape

import orjson

from clustering.tree import Topic, Tree

_ILLEGAL_IN_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def as_json(tree: Tree, labeller: str) -> str:
    """One node: {"label", "documents", "dossiers", "children"}. `dossiers` has the groups of two or more."""
    parts = [""]
    for topic, _ in _visits(tree):
        if topic is None:
            parts.append("]}")
            continue
        node = {
            "label": _label(topic, labeller),
            "documents": topic.keys,
            "dossiers": [dossier for dossier in topic.dossiers if len(dossier) > 1],
        }
        comma = "," if parts[-1] == "]}" else ""
        parts.append(f'{comma}{orjson.dumps(node).decode()[:-1]},"children":[')
    return "".join(parts) + "\n"


def as_xml(tree: Tree, labeller: str) -> str:
    """Nested <topic> elements, with <document> and <dossier> elements in them."""
    lines = ['<?xml version="1.0" encoding="UTF-8"?>']
    for topic, depth in _visits(tree):
        indent = "  " * depth
        if topic is None:
            lines.append(f"{indent}</topic>")
            continue
        closeness = "" if topic.closeness is None else f' closeness="{topic.closeness:.3f}"'
        lines.append(f'{indent}<topic label="{_xml_text(_label(topic, labeller))}"{closeness}>')
        for dossier in topic.dossiers:
            documents = "".join(f'<document id="{_xml_text(key)}"/>' for key in dossier)
            lines.append(f"{indent}  <dossier>{documents}</dossier>" if len(dossier) > 1 else f"{indent}  {documents}")
    return "\n".join(lines) + "\n"


def as_text(tree: Tree, labeller: str) -> str:
    """One line a topic, with the number of documents in and below it."""
    rows = zip(tree.topics, tree.depths(), tree.sizes(), strict=True)
    return "".join(
        f"{'  ' * depth}{_CONTROL.sub(' ', _label(topic, labeller)) or 'All documents'} ({size})\n"
        for topic, depth, size in rows
    )


def _visits(tree: Tree) -> Iterator[tuple[Topic | None, int]]:
    """Each topic with its depth as it opens, and None as it closes."""
    open_topics = 0
    for topic, depth in [*zip(tree.topics, tree.depths(), strict=True), (None, 0)]:
        for closing in range(open_topics - 1, depth - 1, -1):
            yield None, closing
        if topic is not None:
            yield topic, depth
        open_topics = depth + 1


def _label(topic: Topic, labeller: str) -> str:
    return str(topic.labels.get(labeller, ""))


def _xml_text(text: str) -> str:
    escaped = escape(_ILLEGAL_IN_XML.sub("\ufffd", text))
    return escaped.replace("\n", "&#10;").replace("\r", "&#13;").replace("\t", "&#9;")
