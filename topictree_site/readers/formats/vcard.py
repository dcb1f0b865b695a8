"""vCard: one person a card."""

import io
import quopri
import re
from pathlib import Path
from typing import Any

from vobject import base, icalendar, vcard

from ..decoding import decode
from ..fields import one_line, plain_characters
from ..parsed import Parsed, Part
from ..problems import Unreadable

_CARD = re.compile(r"^[ \t]*BEGIN:VCARD", re.IGNORECASE | re.MULTILINE)
_CHARSET = re.compile(rb';CHARSET="?(?!UTF)([\w-]+)', re.IGNORECASE)
_SHOWN = ("NICKNAME", "TITLE", "ROLE", "ORG", "EMAIL", "TEL", "ADR", "URL", "NOTE")


def read(path: Path) -> Parsed:
    text = plain_characters(_decoded(path.read_bytes()))
    starts = [match.start() for match in _CARD.finditer(text)]
    cards = [text[start:end] for start, end in zip(starts, [*starts[1:], None], strict=False)]
    if not cards:
        raise Unreadable("damaged")
    if len(cards) > 1:
        return Parsed(parts=map(_part, cards), only_parts=True)
    values = _values(cards[0])
    name = _name(values)
    lines = [_plain(value) for field in _SHOWN for value in values.get(field, [])]
    return Parsed(
        "\n".join(filter(None, [name, *lines])),
        name,
        tags=[tag for value in values.get("CATEGORIES", []) for tag in icalendar.stringToTextValues(value)],
        modified=values.get("REV", [""])[0],
        trust_title=True,
    )


def _decoded(data: bytes) -> str:
    """A card that was saved again as UTF-8 still names its old charset."""
    declared = _CHARSET.search(data)
    is_utf8 = data.decode(errors="ignore").encode() == data
    return decode(data, declared[1].decode() if declared and not is_utf8 else "")


def _part(card: str) -> Part:
    values = _values(card)
    name = one_line(_name(values)) or "card"
    key = one_line(values.get("UID", [name])[0]).replace("/", "_")[:200]
    return Part(f"{name}.vcf", card.encode(), f"{key}.vcf")


def _values(card: str) -> dict[str, list[str]]:
    """Line by line, so that one line that a phone got wrong does not cost the card."""
    values: dict[str, list[str]] = {}
    for line, _ in base.getLogicalLines(io.StringIO(card, newline=None), allowQP=True):
        try:
            name, parameters, value, _ = base.parseLine(line.strip())
            words = [word.upper() for parameter in parameters for word in parameter]
            if "QUOTED-PRINTABLE" in words:
                charset = words[words.index("CHARSET") + 1] if "CHARSET" in words[:-1] else ""
                value = decode(quopri.decodestring(value.encode()), charset)
        except (base.ParseError, Unreadable):
            continue
        values.setdefault(name.upper(), []).append(value)
    return values


def _name(values: dict[str, list[str]]) -> str:
    if full := values.get("FN", [""])[0].strip():
        return _plain(full)
    family, _, given = values.get("N", [""])[0].partition(";")
    name = _plain(f"{given.partition(';')[0]} {family}")
    return name or _plain(values.get("ORG", values.get("EMAIL", [""]))[0])


def _plain(value: str) -> str:
    fields: list[Any] = vcard.splitFields(value)
    texts = (", ".join(map(str.strip, each)) if isinstance(each, list) else each for each in fields)
    return ", ".join(text.strip() for text in texts if text.strip())
