"""Bar charts."""

from collections.abc import Sequence
from typing import NamedTuple

from topictree_site.browse.templatetags.ui import percent
from topictree_site.studies.pictures.svg import LETTER_WIDTH, Picture, shortened, ticks
from topictree_site.studies.wording import seconds


class Series(NamedTuple):
    name: str
    colour: str
    values: Sequence[float]


def histogram_picture(title: str, description: str, unit: str, bins: Sequence[str], trees: Sequence[Series]) -> Picture:
    """Heights are shares, so that a tree of 50 folders can stand beside one of 5,000."""
    width, left, top, bottom = 340, 38, 30, 170
    picture = Picture(width, bottom + 38, title, description)
    for place, tree in enumerate(trees):
        x = place * width / len(trees)
        picture.add("rect", x=x, y=3, width=10, height=10, rx=2, colour=tree.colour)
        picture.write(x + 15, 8, shortened(tree.name, width / len(trees) - 18), colour="faint")
    shares = [[100 * value / max(1, sum(tree.values)) for value in tree.values] for tree in trees]
    scale = ticks(0, max(map(max, shares)), 5)
    for tick in scale:
        y = bottom - (bottom - top) * tick / scale[-1]
        picture.add("line", x1=left, x2=width, y1=y, y2=y, colour="grid")
        picture.write(left - 5, y, percent(tick / 100), "end", "faint").set("font-size", "10")
    slot = (width - left) / len(bins)
    bar = min(22, 0.76 * slot / len(trees))
    for column, name in enumerate(bins):
        middle = left + slot * (column + 0.5)
        picture.write(middle, bottom + 11, name, "middle", "faint").set("font-size", "10")
        for place, tree in enumerate(trees):
            if share := shares[place][column]:
                height = max(1.5, (bottom - top) * share / scale[-1])
                x, tip = middle + bar * (place - len(trees) / 2), f"{tree.name}, {name}: {tree.values[column]}"
                picture.add("rect", x=x, y=bottom - height, width=bar - 1, height=height, colour=tree.colour, tip=tip)
    picture.write((left + width) / 2, bottom + 29, unit, "middle", "faint")
    return picture


def stacked_picture(title: str, description: str, parts: Sequence[str], trees: Sequence[Series]) -> Picture:
    """One bar of seconds for each tree, its parts in ever paler shades."""
    width, row, shades = 400, 56, (1, 0.6, 0.3)
    picture = Picture(width, row * len(trees) + 18, title, description)
    longest = max(sum(tree.values) for tree in trees) or 1
    for place, tree in enumerate(trees):
        x, y = 0.0, row * place
        picture.write(0, y + 8, shortened(tree.name, width - 80))
        picture.write(width, y + 8, f"≈ {seconds(sum(tree.values))}", "end").set("font-weight", "600")
        for part, value, shade in zip(parts, tree.values, shades, strict=True):
            length, tip = width * value / longest, f"{part}: {seconds(value)}"
            picture.add("rect", x=x, y=y + 20, width=length, height=22, opacity=shade, colour=tree.colour, tip=tip)
            x += length
    x, y = 0.0, row * len(trees)
    for part, shade in zip(parts, shades, strict=True):
        picture.add("rect", x=x, y=y + 2, width=10, height=10, rx=2, opacity=shade, colour="faint")
        picture.write(x + 15, y + 7, part, colour="faint")
        x += 30 + LETTER_WIDTH * len(part)
    return picture
