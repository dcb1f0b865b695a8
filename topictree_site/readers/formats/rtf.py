"""Rich Text Format."""

import re
from collections.abc import Callable
from pathlib import Path

from striprtf.striprtf import rtf_to_text

from ..fields import split_authors, split_tags
from ..parsed import Parsed
from ..titles import is_junk, largest_opening_lines
from .text import lines_with_words

_CODE_PAGE = re.compile(r"\\ansicpg(\d+)")
_REVISED = re.compile(r"\\(?:revtim|creatim)\s*\\yr(\d+)\s*\\mo(\d+)\s*\\dy(\d+)")
# Pictures and embedded objects are most of a large file, and hold no text.
_HEX_DATA = re.compile(r"(?:[0-9a-fA-F]{60,}+\s*+){2,}+")
_HEADING_STYLE = re.compile(r"\{\\s(\d+)\b[^;]{0,1000}? (?:title|heading \d);", re.IGNORECASE)
_FORMATTING = re.compile(r"\\[\\{}]|[{}]|\\(fs|s|plain|pard)(?![a-z])(\d{0,5})(?!\d) ?")
_OPENING_PARAGRAPHS = 40
_STYLED = 99_999  # stands for the size of text in a heading's style
_USUAL_SIZE = 24  # half points
# Private characters around a number, which the text's size has from there on.
_SIZE_MARK = re.compile("\U000f0000(\\d{1,5})\U000f0001")
# Headers, footers, notes and text boxes, which the converter leaves out.
_ASIDE = re.compile(r"\{\s*(?:\\\*\s*)?\\((?:header|footer)[lrf]?|footnote|shptxt|dptxbxtext)(?![a-z]) ?")
_BRACE = re.compile(r"\\[\\{}]|[{}]")
_END_OF_BODY = "\U000f0002"
_CELL_END = re.compile(r"(\\\\)|\\(?:nest)?cell(?![a-z])")


def read(path: Path) -> Parsed:
    return parse(path.read_bytes())


def parse(data: bytes) -> Parsed:
    source = _HEX_DATA.sub("", data.decode("latin-1"))
    # Some writers leave bytes unescaped; as escapes they are read in the file's code page.
    source = re.sub("[\x80-\xff]", lambda match: f"\\'{ord(match[0]):02x}", source)
    source = _CELL_END.sub(lambda match: match[1] or "\\tab", source)
    page = _CODE_PAGE.search(source, 0, 1000)
    encoding = f"cp{page[1]}" if page and page[1] not in ("0", "10000") else "cp1252"

    def text(rtf: str) -> str:
        halves = rtf_to_text(rtf, encoding, errors="replace")
        return halves.encode("utf-16", "surrogatepass").decode("utf-16", "replace")

    def stored(name: str) -> str:
        group = re.search(rf"\{{\\{name}\b ?((?:\\.|[^\\{{}}])*+)\}}", source)
        return text(f"{{\\rtf1 {group[1]}}}") if group else ""

    dates = [f"{int(y):04}-{int(m):02}-{int(d):02}" for y, m, d in _REVISED.findall(source)]
    body, _, asides = text(_with_asides_at_the_end(source)).partition(_END_OF_BODY)
    return Parsed(
        f"{body}\n{lines_with_words(asides)}".strip(),
        stored("title"),
        _heading(source, text) if is_junk(stored("title").strip()) else "",
        authors=split_authors(stored("author")),
        tags=split_tags(stored("keywords")),
        modified=max(dates, default=""),
    )


def _with_asides_at_the_end(source: str) -> str:
    """They stay inside the document, whose fonts say how their bytes are read."""
    asides = [f"{{{_rest_of_group(source, start.end())}}}\\par " for start in _ASIDE.finditer(source)]
    if not asides:
        return source
    body = _rest_of_group(source, source.find("{") + 1)
    return f"{{{body} {_END_OF_BODY}{''.join(asides)}}}"


def _rest_of_group(source: str, start: int) -> str:
    depth = 1
    for brace in _BRACE.finditer(source, start):
        depth += (brace[0] == "{") - (brace[0] == "}")
        if not depth:
            return source[start : brace.start()]
    return source[start:]


def _heading(source: str, text: Callable[[str], str]) -> str:
    """The first paragraph in a heading's style, or else the opening lines in the largest type."""
    opening = "\\par ".join(re.split(r"\\par\b ?", source, maxsplit=_OPENING_PARAGRAPHS)[:_OPENING_PARAGRAPHS])
    lines, sizes = [], []
    size = _USUAL_SIZE
    for line in text(_with_size_marks(opening)).splitlines():
        first, *rest = _SIZE_MARK.split(line)
        runs = [(size, first), *zip(map(int, rest[::2]), rest[1::2], strict=True)]
        size = runs[-1][0]
        if written := [each for each, words in runs if words.strip()]:
            lines.append("".join(words for _, words in runs))
            sizes.append(written[0])
    if _STYLED in sizes:
        return lines[sizes.index(_STYLED)]
    return largest_opening_lines(lines, sizes.__getitem__)


def _with_size_marks(source: str) -> str:
    """The converter drops all formatting, so sizes are written into the text."""
    heading_styles = set(_HEADING_STYLE.findall(source))
    groups = [(_USUAL_SIZE, False)]  # the size in each open group, and whether it is in a heading's style

    def marked(match: re.Match[str]) -> str:
        before = size, is_styled = groups[-1]
        word, number = match[1], match[2]
        if match[0] == "{":
            groups.append(before)
        elif match[0] == "}" and len(groups) > 1:
            groups.pop()
        elif word in ("fs", "plain"):
            groups[-1] = int(number or _USUAL_SIZE), is_styled
        elif word:
            groups[-1] = size, number in heading_styles
        size, is_styled = groups[-1]
        return match[0] + f"\U000f0000{_STYLED if is_styled else size}\U000f0001" * (groups[-1] != before)

    return _FORMATTING.sub(marked, source)
