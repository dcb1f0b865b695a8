"""The markup of a collapsible tree, for any page that shows one.

Make `Row`s, put `render_tree(rows, label)` in the page and include "shared/tree_assets.html" in its
head. The markup is the ARIA navigation tree, whose items are real links; `static/site/tree.js` adds
the keys and loads levels. Rows are joined here because a template loop is much slower.
"""

from bisect import bisect
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from secrets import token_hex

from django.utils.formats import get_format
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext as _

CLOSENESS_STEPS = (0.04, 0.09, 0.14, 0.19, 0.25, 0.33, 0.45)
_ICONS = {
    type_: icon
    for icon, types in {
        "image": "jpg jpeg png gif tif tiff webp bmp avif svg",
        "mail": "eml msg mbox",
        "user": "vcf vcard",
        "sheet": "xls xlsx xlsm ods csv tsv",
        "presentation": "ppt pptx odp",
        "globe": "html htm",
    }.items()
    for type_ in types.split()
}


@dataclass(slots=True)
class Row:
    """One line of a tree. It can be opened if it has `children` or a `children_url`."""

    kind: str  # folder, dossier, document, note, or more: a link to rows that take its place
    key: str
    name: str
    url: str = ""
    terms: str = ""  # shown dimmer, after the name
    count: int | None = None
    icon: str = ""  # of a document; see `document_icon`
    lock: str = ""  # who may read it, if not everyone who sees the tree
    closeness: float | None = None  # to the next sibling, from 0 to 1
    children: Sequence["Row"] | None = None
    children_url: str = ""  # answers with `render_rows` of the children
    open: bool = False
    selected: bool = False
    position: tuple[int, int] | None = None  # (from 1, of how many), where a list is paged


def document_icon(type_: str) -> str:
    return _ICONS.get(type_, "file-text")


def render_tree(rows: Iterable[Row], label: str) -> SafeString:
    return mark_safe(f'<ul class="tree" role="tree" aria-label="{escape(label)}">{render_rows(rows)}</ul>')


def render_rows(rows: Iterable[Row]) -> SafeString:
    thousands = str(get_format("THOUSAND_SEPARATOR"))
    pieces = []
    waiting: list[Row | str] = [*reversed(list(rows))]  # rows, and the markup that ends one
    while waiting:
        if isinstance(row := waiting.pop(), str):
            pieces.append(row)
        else:
            opening, ending = _around_children(row, thousands)
            pieces.append(opening)
            waiting += [ending, *reversed(row.children or ())]
    return mark_safe("".join(pieces))


def _around_children(row: Row, thousands: str) -> tuple[str, str]:
    name, terms = escape(row.name), escape(row.terms)
    attributes = f'class="row {row.kind} {row.icon}" data-key="{escape(row.key)}"'
    text = f'<span class="name">{name}</span> <span class="terms">{terms}</span>' if terms else name
    inside = f'<span class="label">{text}</span>'
    below = ending = ""
    if row.children_url:
        attributes += f' data-children="{escape(row.children_url)}"'
    if row.kind != "more" and (row.children_url or row.children is not None):
        attributes += f' aria-expanded="{"true" if row.open else "false"}"'
        inside = f'<span class="toggle"></span>{inside}'
    if row.children is not None:
        group = f"group-{token_hex(6)}"
        attributes += f' aria-owns="{group}"'
        hidden = "" if row.open else " hidden"
        below, ending = f'<ul role="group" id="{group}"{hidden}>', "</ul>"
    if row.selected:
        attributes += ' aria-selected="true"'
    if row.position:
        attributes += f' aria-posinset="{row.position[0]}" aria-setsize="{row.position[1]}"'
    if row.lock:
        inside += f'<span class="lock" role="img" title="{escape(row.lock)}"></span>'
    if row.count is not None:
        inside += f' <span class="count">{f"{row.count:,}".replace(",", thousands)}</span>'
    if row.closeness is not None:
        said = escape(_("Closeness to the next topic: %(number)d%%") % {"number": round(100 * row.closeness)})
        step = bisect(CLOSENESS_STEPS, row.closeness)
        attributes += f' aria-description="{said}"'
        ending += f'<span class="closeness step-{step}" title="{said}" aria-hidden="true"></span>'
    if row.url:
        attributes += f' href="{escape(row.url)}"'
    return f'<li role="none"><a role="treeitem" {attributes}>{inside}</a>{below}', f"{ending}</li>"
