"""Dates as people and programs spell them, turned into ISO text."""

import re
from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta
from functools import cache
from typing import Any

DAY_FIRST, MONTH_FIRST = "day-first", "month-first"

_NUMERIC = re.compile(r"(?<![\d./-])(\d{1,2})\s?([./-])\s?(\d{1,2})\s?\2\s?(?:\d{4}|\d{2})\b")
_SPREADSHEET_DAYS = re.compile(r"\d{5}(\.\d+)?")
_UNIX_TIME = re.compile(r"(\d{9,10})(\d{3}|\.\d+)?")
_NO_DATE = {"", "-", "–", "—", "n/a", "#n/a", "na", "null", "none", "nan", "\\n"}
_MONTHS = (
    "januar jänner janvier janv gennaio gen",
    "februar février févr febbraio",
    "märz mär mrz mars marzo",
    "avril avr aprile",
    "mai maggio mag",
    "juni juin giugno giu",
    "juli juillet juil luglio lug",
    "août agosto ago",
    "septembre settembre set",
    "oktober okt octobre ottobre ott",
    "novembre",
    "dezember dez décembre déc dicembre dic",
)
_WEEKDAYS = (
    "montag mo lundi lun lunedì",
    "dienstag di mardi martedì",
    "mittwoch mi mercredi mer mercoledì",
    "donnerstag do jeudi jeu giovedì gio",
    "freitag fr vendredi ven venerdì",
    "samstag sonnabend sa samedi sam sabato sab",
    "sonntag so dimanche dim domenica dom",
)
_FILLERS = ("uhr", "um", "den", "le", "à", "er", "il", "alle", "ore", "°", "º")
_RESPELLINGS = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in (
        (r"^(\d{4})\s?[年년]\s?(\d+)\s?[月월]\s?(\d+)\s?[日일]", r"\1-\2-\3 "),
        (r"^mar\b[.,]* (?=\d+\w* [^\W\d]{3}|\d+[./]\d+[./])", ""),  # Tuesday in French and Italian
        (r"(?<= )(\d\d?)\.(\d\d) uhr\b", r"\1:\2"),
        (r"(?<= )(\d\d?) uhr\b", r"\1:00"),
        (r"\b(\d\d?)\.(?=[^\W\d])", r"\1. "),
    )
]
# Hours east of UTC. Names with several meanings (CST, IST, BST) are left out, and their times stay as written.
_ZONES = {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "JST": 9}
_ZONES |= {"WET": 0, "WEST": 1, "CET": 1, "MEZ": 1, "CEST": 2, "MESZ": 2, "EET": 2, "EEST": 3}


class AmbiguousDate(ValueError):
    """Day and month could be either way round."""


def iso(moment: date | None) -> str:
    """A date stays a date; a time with a zone is given in UTC."""
    if not isinstance(moment, datetime):
        return moment.isoformat() if moment else ""
    if moment.tzinfo:
        return moment.astimezone(UTC).isoformat(timespec="seconds")
    if moment.time() == time.min:
        return moment.date().isoformat()
    return moment.isoformat(timespec="seconds")


def order_shown_by(value: str) -> str:
    """The order of day and month that this value proves, if it proves one."""
    match = _NUMERIC.search(value)
    if not match:
        return ""
    if int(match[3]) > 12:
        return MONTH_FIRST
    return DAY_FIRST if int(match[1]) > 12 else ""


def parse_date(value: str, order: str = "") -> str:
    """ISO text for a spelled date. ValueError if it is no date or could be two."""
    try:
        return iso(_moment(value, order))
    except (OverflowError, ArithmeticError) as error:
        raise ValueError(value) from error


def stored_date(value: object) -> str:
    """The date that a file claims, or nothing where the claim is unusable."""
    try:
        found = parse_date(str(value or "").strip())
    except ValueError:
        return ""
    # Programs with no date to store write the start of their calendar.
    return "" if found < "1700" or found[:10] in ("1899-12-30", "1970-01-01") else found


def _moment(value: str, order: str) -> date | None:
    try:
        return datetime.fromisoformat(value)
    except ValueError:
        value = " ".join(value.lstrip("'").split())
    if value.casefold() in _NO_DATE:
        return None
    if _SPREADSHEET_DAYS.fullmatch(value):
        return datetime(1899, 12, 30) + timedelta(seconds=round(float(value) * 86400))
    if match := _UNIX_TIME.fullmatch(value):
        return datetime.fromtimestamp(int(match[1]), UTC)
    for pattern, replacement in _RESPELLINGS:
        value = pattern.sub(replacement, value)
    if match := _NUMERIC.search(value):
        order = order_shown_by(value) or order or (DAY_FIRST if match[2] == "." else "")
        if not order and int(match[1]) != int(match[3]):
            raise AmbiguousDate(value)
    # What the value leaves out is taken from the default, so two defaults reveal a gap.
    first, second = (
        _parser().parse(value, datetime(year, 1, 1), dayfirst=bool(match) and order == DAY_FIRST, tzinfos=_offset)
        for year in (2000, 2004)
    )
    if first != second:
        raise ValueError(value)
    return first


def _offset(zone: str | None, stated: int | None) -> int | None:
    """Seconds east of UTC."""
    return _ZONES[zone] * 3600 if stated is None and zone in _ZONES else stated


@cache
def _parser() -> Any:
    from dateutil.parser import parser, parserinfo

    def beside(english: Sequence[tuple[str, ...]], others: Sequence[str]) -> list[tuple[str, ...]]:
        return [(*names, *more.split()) for names, more in zip(english, others, strict=True)]

    words = {
        "MONTHS": beside(parserinfo.MONTHS, _MONTHS),
        "WEEKDAYS": beside(parserinfo.WEEKDAYS, _WEEKDAYS),
        "JUMP": [*parserinfo.JUMP, *_FILLERS],
    }
    return parser(type("Words", (parserinfo,), words)())
