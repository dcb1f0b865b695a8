"""Levels to the rows of a pane, each with the link that works without JavaScript."""

from collections.abc import Mapping
from dataclasses import replace

from django.contrib.humanize.templatetags.humanize import intcomma
from django.urls import reverse
from django.utils.translation import gettext as _

from topictree_site.browse.forest import labeller_of
from topictree_site.browse.levels import PAGE_ROWS, Entry, Level
from topictree_site.browse.rows import Row, document_icon
from topictree_site.browse.state import KINDS, TOP, State


class PaneRows:
    """URLs are joined from parts that are made once: reversing one for each row is slow."""

    def __init__(
        self,
        collection_id: int,
        tree: str,
        state: State,
        levels: Mapping[str, Level],
        selected: str = "",
    ) -> None:
        self.tree, self.levels, self.selected = tree, levels, selected
        page = reverse("browse", args=[collection_id])
        kept = replace(state, pane="", selection=None)
        # A document's link has no open rows, so that every pane opens the way to it.
        self._document_url = f"{page}?{replace(kept, open={}).query_string()}&".replace("?&", "?")
        self._branch_url = f"{page}?{kept.query_string()}&pane={tree}&open-{tree}="
        narrowing = State(search=state.search).query_string()
        level = reverse("level", args=[collection_id, tree])
        self._level_url = f"{level}?{narrowing}&key=".replace("?&", "?")

    def of(self, key: str = TOP, *, earlier: bool = True, later: bool = True) -> list[Row]:
        """The rows of a level, with those of the open levels below it."""
        rows = self._page(key, earlier, later)
        unfilled = list(rows)
        while unfilled:
            if (row := unfilled.pop()).open:
                row.children = self._page(row.key)
                unfilled += row.children
        return rows

    def _page(self, key: str, earlier: bool = True, later: bool = True) -> list[Row]:
        entries, start, total = self.levels[key]
        rows = [self._row(entry) for entry in entries]
        if total > PAGE_ROWS:
            for place, row in enumerate(rows, start + 1):
                row.position = (place, total)
        if earlier and start:
            name = _("Show earlier (%(number)s)") % {"number": intcomma(min(start, total))}
            rows.insert(0, self._more(name, key, max(start - PAGE_ROWS, 0), "earlier"))
        if later and (left := total - start - PAGE_ROWS) > 0:
            numbers = {"left": intcomma(left), "total": intcomma(total)}
            name = _("Show more (%(left)s of %(total)s left)") % numbers
            rows.append(self._more(name, key, start + PAGE_ROWS, "later"))
        return rows or [Row("note", "", _("Empty"))]

    def _more(self, name: str, key: str, start: int, side: str) -> Row:
        level_url = f"{self._level_url}{key}&start={start}&side={side}"
        return Row("more", side, name, f"{self._branch_url}{key}~{start}", children_url=level_url)

    def _row(self, entry: Entry) -> Row:
        key = entry.key
        row = Row(entry.kind, key, entry.name, count=entry.size, selected=key == self.selected)
        if entry.kind == "document":
            row.url, row.icon = f"{self._document_url}document={key[1:]}", document_icon(entry.type)
            return row
        row.open, row.children_url = key in self.levels, self._level_url + key
        selects = f"document={entry.newest}" if entry.newest else f"{KINDS[key[0]]}={key[1:]}"
        row.url = f"{self._branch_url}{'-' if row.open else ''}{key}&{selects}"
        if entry.restricted:
            row.lock = _("Restricted")
        if topic := entry.topic:
            label = topic.label(labeller_of(self.tree))
            row.name, row.terms, row.lock = label.name, ", ".join(label.terms), topic.audience
            row.closeness = topic.closeness
            row.url += f"&tree={self.tree}"
        return row
