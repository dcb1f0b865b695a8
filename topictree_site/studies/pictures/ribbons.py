"""The flow picture: two columns of folders, joined by ribbons as wide as the documents that they share."""

from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

import numpy as np
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from clustering.arrays import Floats
from topictree_site.studies.comparison.flow import Address, Band, Flow
from topictree_site.studies.pictures.svg import HUES, Picture, shortened
from topictree_site.studies.wording import number

MOST_BANDS = 21
WIDTH, LABEL_WIDTH, BAR_WIDTH, TOP, ROW, GAP = 760, 195, 9, 28, 15, 3
_REST = -1


class _Column(NamedTuple):
    bands: list[Band]
    slots: Floats  # the height that each takes up: its bar's, or its label's if that is more
    tops: Floats  # of the bars


def flow_picture(flow: Flow, title: str, description: str, address: Address | None) -> Picture:
    """Without `address` nothing in it is a link."""
    left_bands, right_bands = _with_rest(flow.left), _with_rest(flow.right)
    sizes = _sizes(flow, left_bands, right_bands)
    # A band that lies level with those that feed it has few ribbons crossing to it.
    levels = np.arange(len(left_bands)) @ sizes**2 / np.maximum(1, (sizes**2).sum(axis=0))
    order = sorted(range(len(right_bands)), key=lambda place: (right_bands[place].folder == _REST, levels[place]))
    right_bands, sizes = [right_bands[place] for place in order], sizes[:, order]

    scale = min(340, 60 + 28 * max(sizes.shape)) / max(1, flow.total)
    height = max(_slots(bands, scale).sum() for bands in (left_bands, right_bands))
    left, right = _column(left_bands, scale, height), _column(right_bands, scale, height)
    picture = Picture(WIDTH, TOP + height + 4, title, description, has_links=address is not None)
    for x, shape, folder, anchor in (
        (LABEL_WIDTH, flow.overlap.left, flow.left_folder, "end"),
        (WIDTH - LABEL_WIDTH, flow.overlap.right, flow.right_folder, "start"),
    ):
        heading = shortened(shape.name(folder) if folder else shape.choice.name, LABEL_WIDTH)
        picture.write(x, 9, heading, anchor, "faint").set("font-weight", "600")

    def link(parent: Element | None, source: Band | None, target: Band | None, **attributes: Any) -> Element:
        opened = (
            source.folder if source and source.opens else flow.left_folder,
            target.folder if target and target.opens else flow.right_folder,
        )
        if address and opened != (flow.left_folder, flow.right_folder):
            return picture.add("a", parent, href=address(*opened), **attributes)
        return picture.add("g", parent)

    starts = left.tops[:, None] + scale * (sizes.cumsum(axis=1) - sizes)
    ends = right.tops + scale * (sizes.cumsum(axis=0) - sizes)
    for row, source in enumerate(left_bands):
        group = picture.add("g", class_="source")
        colour = "rest" if source.folder == _REST else HUES[row % len(HUES)]
        for column in np.flatnonzero(sizes[row]).tolist():
            size, target = int(sizes[row, column]), right_bands[column]
            # The keyboard reaches the same places through the bands, and through the table.
            ribbon = link(group, source, target, tabindex=-1, aria_hidden="true")
            outline = _ribbon(starts[row, column], ends[row, column], max(0.4, scale * size))
            tip = f"{source.name} → {target.name}: {_documents(size)}"
            picture.add("path", ribbon, d=outline, opacity=0.4, colour=colour, class_=f"ribbon to-{column}", tip=tip)
        _draw_band(picture, link(group, source, None), left, row, scale, colour, on_left=True)
    for column, target in enumerate(right_bands):
        band = link(picture.add("g", class_="target", data_ribbons=f"to-{column}"), None, target)
        _draw_band(picture, band, right, column, scale, "faint", on_left=False)
    return picture


def _with_rest(bands: list[Band]) -> list[Band]:
    if len(bands) <= MOST_BANDS:
        return bands
    rest = bands[MOST_BANDS - 1 :]
    name = _("(%(count)s smaller folders)") % {"count": number(len(rest))}
    return [*bands[: MOST_BANDS - 1], Band(_REST, name, sum(band.size for band in rest), opens=False)]


def _sizes(flow: Flow, left: list[Band], right: list[Band]) -> Floats:
    """(left bands, right bands): the documents that they share."""
    cells, places = flow.table.tocoo(), []
    for bands, folders, count in zip((left, right), (cells.row, cells.col), cells.shape, strict=True):
        band_of = np.full(count + 1, len(bands) - 1)  # the spare entry is that of _REST
        band_of[[band.folder for band in bands]] = np.arange(len(bands))
        places.append(band_of[folders])
    sizes = np.zeros((len(left), len(right)))
    np.add.at(sizes, (places[0], places[1]), cells.data)
    return sizes


def _slots(bands: list[Band], scale: float) -> Floats:
    return np.array([max(ROW, scale * band.size) + GAP for band in bands])


def _column(bands: list[Band], scale: float, height: float) -> _Column:
    slots = _slots(bands, scale)
    slots = slots + (height - slots.sum()) / max(1, len(bands))
    return _Column(bands, slots, TOP + slots.cumsum() - slots / 2 - scale * np.array([b.size for b in bands]) / 2)


def _ribbon(start: float, end: float, width: float) -> str:
    left, middle, right = LABEL_WIDTH + BAR_WIDTH, WIDTH // 2, WIDTH - LABEL_WIDTH - BAR_WIDTH
    there = f"C{middle} {start:.1f} {middle} {end:.1f} {right} {end:.1f}"
    back = f"C{middle} {end + width:.1f} {middle} {start + width:.1f} {left} {start + width:.1f}"
    return f"M{left} {start:.1f}{there}v{width:.1f}{back}z"


def _draw_band(
    picture: Picture, link: Element, column: _Column, place: int, scale: float, colour: str, *, on_left: bool
) -> None:
    band, top, slot = column.bands[place], column.tops[place], column.slots[place]
    height, count = scale * band.size, number(band.size)
    picture.add("title", link, text=f"{band.name}: {_documents(band.size)}")
    x, middle = LABEL_WIDTH if on_left else WIDTH - LABEL_WIDTH - BAR_WIDTH, top + height / 2
    reach: dict[str, Any] = {
        "x": 0 if on_left else x,
        "y": middle - slot / 2,
        "width": LABEL_WIDTH + BAR_WIDTH,
        "height": slot,
    }
    picture.add("rect", link, fill="none", pointer_events="all", **reach)
    picture.add("rect", link, x=x, y=top, width=BAR_WIDTH, height=max(1.0, height), rx=1.5, colour=colour)
    name = shortened(band.name, LABEL_WIDTH - 14 - 7 * len(count))
    label = picture.write(
        x - 6 if on_left else x + BAR_WIDTH + 6, middle, name, "end" if on_left else "start", inside=link
    )
    picture.add("tspan", label, text=count, dx=6, colour="faint")


def _documents(count: int) -> str:
    return ngettext("%(count)s document", "%(count)s documents", count) % {"count": number(count)}
