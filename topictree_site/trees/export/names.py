"""File names that are legal and distinct on Windows, macOS and Linux."""

import re
import unicodedata
from collections import Counter
from itertools import count

from django.utils.translation import gettext as _

# Far below the 255 that file systems allow, since Windows programs often limit whole paths.
LONGEST_NAME_BYTES = 120

_ILLEGAL = re.compile(r'[<>:"/\\|?*]')
_EXTENSION = re.compile(r"\.[A-Za-z0-9]{1,10}$")
_DEVICE = re.compile(r"^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³])(?= *(\.|$))", re.I)
_JOINERS = "\u200c\u200d"  # invisible, but part of Persian and Indic spelling


class Directory:
    """Hands out the names within one directory."""

    def __init__(self) -> None:
        self._taken: set[str] = set()
        self._tries: Counter[str] = Counter()

    def name(self, wanted: str, extension: str = "") -> str:
        stem = _legal(wanted)
        first = _fitted(stem, extension)
        for attempt in count(self._tries[_identity(first)] + 1):
            name = first if attempt == 1 else _fitted(stem, f" ({attempt}){extension}")
            if _identity(name) not in self._taken:
                break
        self._tries[_identity(first)] = attempt
        self._taken.add(_identity(name))
        return name


def export_name(collection: str, tree: str, format: str) -> str:
    return Directory().name(f"{collection} ({tree})", "" if format == "folders" else f".{format}")


def extension_of(filename: str) -> str:
    found = _EXTENSION.search(filename)
    return found[0] if found else ""


def _legal(text: str) -> str:
    text = unicodedata.normalize("NFC", text)
    if not text.isprintable():
        text = "".join(sign if sign.isprintable() or sign in _JOINERS else " " for sign in text)
    text = _ILLEGAL.sub(lambda sign: "" if sign[0] in '?*"' else "-", text.replace(": ", " - "))
    # With one of these in front, a name is hidden, an option in a shell, or a formula in the manifest.
    return " ".join(text.split()).lstrip(".-=+@ ")


def _fitted(stem: str, ending: str) -> str:
    room = LONGEST_NAME_BYTES - len(ending) - 1
    stem = stem.encode()[:room].decode(errors="ignore").rstrip(". ") or _("Untitled")
    return _DEVICE.sub(r"\g<0>_", stem) + ending


def _identity(name: str) -> str:
    """What file systems that ignore case and composition take a name for."""
    return unicodedata.normalize("NFD", name.upper().casefold())
