"""Pictures of times on a scale of seconds: single searches, and intervals."""

from collections.abc import Callable, Sequence
from statistics import fmean
from typing import NamedTuple

from topictree_site.studies.pictures.bars import Series
from topictree_site.studies.pictures.svg import Picture, shortened, ticks
from topictree_site.studies.wording import number, seconds

WIDTH, MARGIN, ROW = 400, 22, 54


class Interval(NamedTuple):
    name: str
    mean: float
    bounds: tuple[float, float] | None


def dots_picture(title: str, description: str, trees: Sequence[Series], hollow: Sequence[Sequence[bool]]) -> Picture:
    values = [value for tree in trees for value in tree.values]
    picture, x_of = _scale(title, description, [tree.name for tree in trees], values)
    for row, tree in enumerate(trees):
        middle = ROW * row + 34
        for place, (value, is_hollow) in enumerate(sorted(zip(tree.values, hollow[row], strict=True))):
            y = middle + 5 * (place * 2 % 5 - 2)  # neighbours on the scale lie at different heights
            picture.add("circle", cx=x_of(value), cy=y, r=4, opacity=0.8, colour=tree.colour, tip=seconds(value))
            if is_hollow:
                picture.add("circle", cx=x_of(value), cy=y, r=2.4, fill="#fff", class_="hole")
        if tree.values:
            x, tip = x_of(fmean(tree.values)), seconds(fmean(tree.values))
            picture.add("line", x1=x, x2=x, y1=middle - 14, y2=middle + 14, stroke_width=2, colour="ink", tip=tip)
    return picture


def intervals_picture(title: str, description: str, intervals: Sequence[Interval]) -> Picture:
    values = [value for interval in intervals for value in (interval.mean, *(interval.bounds or ()))]
    picture, x_of = _scale(title, description, [interval.name for interval in intervals], values)
    for row, (_name, mean, bounds) in enumerate(intervals):
        y = ROW * row + 34
        picture.add("line", x1=x_of(0), x2=x_of(0), y1=y - 14, y2=y + 14, stroke_dasharray="3 2", colour="ink")
        if bounds:
            low, high = map(x_of, bounds)
            picture.add("line", x1=low, x2=high, y1=y, y2=y, stroke_width=3, stroke_linecap="round", colour="se")
        picture.add("circle", cx=x_of(mean), cy=y, r=5, colour="se", tip=seconds(mean))
    return picture


def _scale(
    title: str, description: str, names: Sequence[str], values: Sequence[float]
) -> tuple[Picture, Callable[[float], float]]:
    """A picture with a named row for each name, and where a value lies on its scale."""
    picture = Picture(WIDTH, ROW * len(names) + 16, title, description)
    scale = ticks(min([0, *values]), max([0, *values]), 6)

    def x_of(value: float) -> float:
        return MARGIN + (WIDTH - 2 * MARGIN) * (value - scale[0]) / (scale[-1] - scale[0])

    for row, name in enumerate(names):
        picture.write(0, ROW * row + 9, shortened(name, WIDTH))
        for tick in scale:
            picture.add("line", x1=x_of(tick), x2=x_of(tick), y1=ROW * row + 20, y2=ROW * row + 48, colour="grid")
    for tick in scale:
        text = seconds(tick) if tick == scale[-1] else number(tick)
        picture.write(x_of(tick), ROW * len(names) + 5, text, "middle", "faint").set("font-size", "10")
    return picture, x_of
