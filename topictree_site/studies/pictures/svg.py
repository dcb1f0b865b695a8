"""Writing SVG. Colours are attributes, which a downloaded file needs; on a page, classes override them."""

import math
import re
import unicodedata
from xml.etree.ElementTree import Element, SubElement, tostring

from django.utils.safestring import SafeString, mark_safe

COLOURS = {
    "ink": "#1a2127",
    "faint": "#5a6570",
    "grid": "#e2e5e9",
    "rest": "#9aa4ae",
    "manual": "#b7791f",
    "se": "#0d9488",
    "dscore": "#5b5fd6",
    "topological": "#c0447f",
    "hue-0": "#4f8fd0",
    "hue-1": "#e08a3c",
    "hue-2": "#58a86b",
    "hue-3": "#cf6679",
    "hue-4": "#9478d0",
    "hue-5": "#b5a030",
}
HUES = [colour for colour in COLOURS if colour.startswith("hue")]
SERIES = ("manual", "se", "dscore", "topological")
LETTER_WIDTH = 6.4  # a generous mean, at the font size below

_NOT_XML = re.compile("[\x00-\x1f\ufffe\uffff]")


class Picture:
    def __init__(self, width: float, height: float, title: str, description: str, *, has_links: bool = False) -> None:
        self.root = Element("svg", xmlns="http://www.w3.org/2000/svg", viewBox=f"0 0 {width:.0f} {height:.0f}")
        # Assistive technology does not look inside an image, so a picture with links is a group.
        self.root.attrib |= {"role": "group" if has_links else "img", "aria-label": _clean(title)}
        self.root.attrib |= {"font-family": "Inter, system-ui, sans-serif", "font-size": "12"}
        self.add("title", text=title)
        self.add("desc", text=description)
        self.add("rect", width="100%", height="100%", fill="#fff", class_="paper")

    def add(
        self, tag: str, inside: Element | None = None, *, text: str = "", tip: str = "", **attributes: object
    ) -> Element:
        """`stroke_width` is written "stroke-width". `colour` is one of COLOURS; `tip` shows on hover."""
        if colour := attributes.pop("colour", None):
            paint = "stroke" if tag == "line" else "fill"
            attributes |= {paint: COLOURS[str(colour)], "class_": f"{colour} {attributes.get('class_', '')}".strip()}
        written = {
            name.rstrip("_").replace("_", "-"): f"{value:.1f}" if isinstance(value, float) else _clean(str(value))
            for name, value in attributes.items()
        }
        element = SubElement(self.root if inside is None else inside, tag, written)
        element.text = _clean(text)
        if tip:
            self.add("title", element, text=tip)
        return element

    def write(
        self, x: float, y: float, text: str, anchor: str = "start", colour: str = "ink", inside: Element | None = None
    ) -> Element:
        """`y` is the middle of the line."""
        return self.add("text", inside, text=text, x=x, y=y + 4, text_anchor=anchor, colour=colour)

    def markup(self) -> SafeString:
        return mark_safe(tostring(self.root, encoding="unicode"))


def series_colours(kinds: list[str]) -> list[str]:
    """Each tree has the colour of its pane, unless an earlier one has taken that."""
    spare = [colour for colour in reversed(SERIES) if colour not in kinds]
    return [spare.pop(0) if kind in kinds[:place] else kind for place, kind in enumerate(kinds)]


def shortened(text: str, width: float) -> str:
    used = 0.0
    for place, letter in enumerate(text):
        used += LETTER_WIDTH * (2 if unicodedata.east_asian_width(letter) in "WF" else 1)
        if used > width:
            return text[: place - 1].rstrip() + "…"
    return text


def ticks(low: float, high: float, count: int = 4) -> list[float]:
    """Whole, round numbers that span the range in about `count` steps."""
    rough = max((high - low) / count, 1)
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    first = math.floor(low / step)
    return [step * index for index in range(first, max(math.ceil(high / step), first + 1) + 1)]


def _clean(text: str) -> str:
    return _NOT_XML.sub(" ", text)
