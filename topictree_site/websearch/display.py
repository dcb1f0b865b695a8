"""A tree beside its ranked list, for "websearch/_organised.html"."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from django.http import QueryDict
from django.utils.translation import gettext as _

from topictree_site.browse.rows import Row, render_tree
from topictree_site.websearch.outline import Heading, lineages


class TopicLink(NamedTuple):
    key: str
    name: str
    url: str


@dataclass
class Item:
    """One result of the list. `url` is empty unless it is safe to link to."""

    title: str
    url: str
    snippet: str
    byline: str = ""
    note: str = ""
    icon: str = "globe"
    # The rest is set from the tree.
    path: list[TopicLink] = field(default_factory=list)
    near: list[TopicLink] = field(default_factory=list)
    hidden: bool = False


def organised(outline: Sequence[Heading], items: Sequence[Item], parameters: QueryDict) -> dict[str, Any]:
    """The list is narrowed to the topic that `parameters` name."""
    ways = lineages(outline)
    members: list[list[int]] = [[] for _heading in outline]
    # A topic is named by its best result and its depth, so that its address outlasts a revision of the tree.
    topic_of: dict[str, int] = {}
    for heading, way in zip(outline, ways, strict=True):
        for depth, index in enumerate(way, 1):
            members[index] += heading["ranks"]
            topic_of |= {f"{rank}-{depth}": index for rank in heading["ranks"]}
    links = [_link("", _("All results"), parameters)] + [
        _link(f"{min(members[index])}-{len(ways[index])}", outline[index]["name"], parameters)
        for index in range(1, len(outline))
    ]
    chosen = topic_of.get(parameters.get("topic", ""), 0)

    rows: list[list[Row]] = [[] for _heading in outline]
    for index, heading in enumerate(outline[1:], 1):
        row = Row("folder", links[index].key, heading["name"], links[index].url, ", ".join(heading["terms"]))
        row.count, row.closeness, row.children = len(members[index]), heading["closeness"], rows[index]
        row.open, row.selected = index in ways[chosen], index == chosen
        rows[heading["parent"]].append(row)
    for index, heading in enumerate(outline):
        for rank in heading["ranks"]:
            item = items[rank - 1]
            item.path = [links[step] for step in ways[index]]
            item.hidden = bool(chosen) and chosen not in ways[index]
            url = f"{links[index].url}#result-{rank}"
            rows[index].append(Row("document", f"result-{rank}", item.title, url, icon=item.icon))
        for rank in heading["near"]:
            items[rank - 1].near.append(links[index])
    return {
        "tree": render_tree(rows[0], _("Topics of the results")),
        "has_topics": len(outline) > 1,
        "items": items,
        "everything": links[0],
        "chosen": links[chosen],
        "shown": sum(not item.hidden for item in items),
    }


def _link(key: str, name: str, parameters: QueryDict) -> TopicLink:
    query = parameters.copy()
    query.setlist("topic", [key] if key else [])
    return TopicLink(key, name, f"?{query.urlencode()}")
