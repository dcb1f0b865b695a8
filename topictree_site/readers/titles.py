"""Choose a document's title from what it stores, its first heading and its file name."""

import re
from collections.abc import Callable, Sequence

from .fields import one_line
from .parsed import Parsed

LONGEST_HEADING = 200
_LONGEST_TITLE = 500
_OPENING_LINES = 12
_HEADING_TO_BODY = 1.15

# The words of Office's default titles and authors, in the languages that it is most used in.
_PRESENTATION = (
    r"(?:pr[eéäæ]sentation|presentazione|presentación|apresentação|presentatie|presentasjon|prezentac(?:ja|e)"
    r"|bemutató|esitys|sunusu|презентац[иі]я|演示文稿|簡報|プレゼンテーション|프레젠테이션)"
)
_SLIDE = r"(?:slide|slajd|folie|dia(?:positiv[aeo])?|bild|lysbilde|snímek|слайд|幻灯片|投影片|スライド|슬라이드)"
_USER = (
    r"(?:user|benutzer|anwender|utilisateur|usu[aá]rio|utente|gebruiker|användare|bruger|użytkownik|felhasználó"
    r"|kullanıcısı|пользователь|用户|使用者|ユーザー|사용자)"
)
_OF = r"(?:(?:de|do|di|aplikace|programu|systemu|standard\ di)\ )?"

_JUNK = re.compile(
    rf"""
    microsoft\ (?:office\ )?(?:word|powerpoint|excel|visio|outlook)(?:\ [-–]\ .*|[ -]do[ck]ument)?
    | (?:(?:new|neues?|nouveau|nuovo|untitled|unbenanntes?|blank)\ )?
      (?:(?:powerpoint|wps|word|excel)[ -])?
      (?:do[ck]ument[oi]?|doc|{_PRESENTATION}|{_SLIDE}|book|mappe
        |classeur|cartel|workbook|spreadsheet|sheet|tabelle|page|image|scan|scanned\ (?:image|document)
        |title|titel|titre|titolo|layout|print|default|normal|template|vorlage)
      (?:\ {_OF}powerpoint|\ title|\ sans\ (?:titre|nom))?[ _-]?\d*
    | (?:untitled|unbenannt|unknown(?:\ title)?|no\ (?:slide\ )?title|ohne\ titel|sans\ (?:titre|nom)
        |senza\ (?:titolo|nome)|kein\ folientitel|none|null|无标题|無題)[ _-]?\d*
    | \S.*\.(?:docx?|dotx?|rtf|odt|pptx?|xlsx?|pdf|indd|qx[dp]|dvi|tmp|cdr|jpe?g|tiff?)
    | [a-z]:\\.* | (?:img|dsc[nf]?|skm\w*)[ _-]?\d+ | .*\ digital\ camera | [\W_]*+\d?\d?[\W_]*
    """,
    re.IGNORECASE | re.VERBOSE,
)
# What a program calls a new document: "Slide 1". Unlike other junk, it at least says what the file is.
_NUMBERED_DEFAULT = re.compile(r"[^\W\d_]+ ?\d{1,2}")
_VAGUE_NAME = re.compile(
    r"(?:[\W_]|test|sample|example|misc|various|new|copy|untitled|temp|tmp|file|scan|ocr|pdf|(?:doc|ppt|xls)x?+)++",
    re.IGNORECASE,
)
_BLANKS_TO_FILL = re.compile(r"[_.…]{4,}")
_NOBODY = re.compile(
    rf"(?:(?:microsoft office|windows|word)[ -])?{_USER}|{_USER} {_OF}(?:microsoft office|windows)"
    r"|your user name|unknown|admin(?:istrator)?|anonymous|python-(?:docx|pptx)|openpyxl|apache poi",
    re.IGNORECASE,
)


def is_junk(title: str) -> bool:
    return _JUNK.fullmatch(title) is not None


def is_nobody(author: str) -> bool:
    """Whether this is a program's stand-in for an author, which would tie strangers together."""
    return _NOBODY.fullmatch(author) is not None


def choose_title(parsed: Parsed, filename: str) -> str:
    stored = one_line(parsed.title)[:_LONGEST_TITLE]
    if stored and (parsed.trust_title or not is_junk(stored)):
        return stored
    heading = one_line(_BLANKS_TO_FILL.sub(" ", parsed.heading))
    if len(heading) <= LONGEST_HEADING and not is_junk(heading):
        return heading
    stem, _, ending = filename.rpartition(".")
    is_ending = len(ending) <= 8 and ending.isalnum() and not ending.isdigit()
    name = one_line(stem.replace("_", " ") if is_ending else "") or filename
    return stored if _NUMBERED_DEFAULT.fullmatch(stored) and _VAGUE_NAME.fullmatch(name) else name


def largest_opening_lines(lines: Sequence[str], size_of: Callable[[int], float]) -> str:
    """The opening lines in the largest type, if that stands out from the body. `size_of` takes a line's index."""
    if len(lines) < 2:
        return ""
    sizes = [size_of(index) for index in range(min(len(lines), _OPENING_LINES))]
    largest = max(sizes)
    body = sorted(map(size_of, range(1, len(lines), len(lines) // 8 + 1)))
    if largest < body[(len(body) - 1) // 2] * _HEADING_TO_BODY:
        return ""
    start = end = sizes.index(largest)
    while end < len(sizes) and sizes[end] >= largest * 0.97:
        end += 1
    return " ".join(lines[start:end])
