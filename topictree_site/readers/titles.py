"""Choose a document's title from what it stores, its first heading and its file name."""

import re

from .fields import one_line
from .parsed import Parsed

LONGEST_HEADING = 200
_LONGEST_TITLE = 500

_JUNK = re.compile(
    r"""
    microsoft\ (?:office\ )?(?:word|powerpoint|excel|visio|outlook)(?:\ [-–]\ .*|[ -]do[ck]ument)?
    | (?:(?:new|neues?|nouveau|nuovo|untitled|unbenanntes?|blank)\ )?
      (?:(?:powerpoint|word|excel)[ -])?
      (?:do[ck]ument[oi]?|doc|pr[eéä]sentation|presentazione|slide|folie|diapositiv[ae]|book|mappe
        |classeur|cartel|workbook|spreadsheet|sheet|tabelle|page|image|scan|scanned\ (?:image|document)
        |title|titel|titre|titolo|layout|print|default|normal|template|vorlage)
      (?:\ (?:standard\ di\ )?powerpoint|\ title|\ sans\ (?:titre|nom))?[ _-]?\d*
    | (?:untitled|unbenannt|unknown(?:\ title)?|no\ (?:slide\ )?title|ohne\ titel|sans\ (?:titre|nom)
        |senza\ (?:titolo|nome)|kein\ folientitel|none|null|无标题|無題|演示文稿|幻灯片)[ _-]?\d*
    | powerpoint\ (?:演示文稿|プレゼンテーション)
    | \S.*\.(?:docx?|dotx?|rtf|odt|pptx?|xlsx?|pdf|indd|qx[dp]|dvi|tmp|cdr|jpe?g|tiff?)
    | [a-z]:\\.* | (?:img|dsc[nf]?|skm\w*)[ _-]?\d+ | .*\ digital\ camera | [\W_]*
    """,
    re.IGNORECASE | re.VERBOSE,
)
_NOBODY = re.compile(
    r"(?:microsoft office|windows|word)[ -](?:user|benutzer|anwender)|user|benutzer|unknown"
    r"|admin(?:istrator)?|anonymous|python-(?:docx|pptx)|openpyxl|apache poi",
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
    heading = one_line(parsed.heading)
    if len(heading) <= LONGEST_HEADING and not is_junk(heading):
        return heading
    stem, _, ending = filename.rpartition(".")
    is_ending = len(ending) <= 8 and ending.isalnum() and not ending.isdigit()
    return one_line(stem.replace("_", " ") if is_ending else "") or filename
