"""Shows a stored message, such as a job's title or error, in the language of whoever reads it.

Workers, commands and pages store finished sentences, each in the language that it runs in. The
catalogues have every such sentence in every language, so it can be recognised and said again.
"""

import re
from functools import cache
from typing import NamedTuple

import polib
from django.utils.formats import number_format
from django.utils.translation import gettext, ngettext

from topictree_site.locale import TRANSLATED, catalogue_path

_PLACEHOLDER = re.compile(r"%\((\w+)\)([sd])")
_GROUPED_NUMBER = re.compile(r"[0-9]{1,3}(,[0-9]{3}){1,5}")
_BREAK = re.compile(r"(?<=[.:]) ")


class _Template(NamedTuple):
    """One language's wording of a message with placeholders."""

    message: str
    plural: str
    literals: list[str]  # before, between and after the placeholders
    names: list[str]
    kinds: list[str]  # "s" or "d"

    def values_in(self, text: str) -> dict[str, str | int] | None:
        if not (text.startswith(self.literals[0]) and text.endswith(self.literals[-1])):
            return None
        holes = ["([0-9]{1,18})" if kind == "d" else "(.+?)" for kind in self.kinds]
        *steps, last = (hole + re.escape(after) for hole, after in zip(holes, self.literals[1:], strict=True))
        # Atomic groups keep the time linear, whatever a file's name holds.
        pattern = "".join(f"(?>{step})" for step in steps) + last
        if not (match := re.fullmatch(pattern, text.removeprefix(self.literals[0]), re.DOTALL)):
            return None
        found = zip(self.names, self.kinds, match.groups(), strict=True)
        return {name: int(value) if kind == "d" else _localised(value) for name, kind, value in found}

    def say(self, values: dict[str, str | int]) -> str:
        count = values.get("count")
        wording = ngettext(self.message, self.plural, 1 if count in (1, "1") else 2) if self.plural else None
        return (wording or gettext(self.message)) % values


def retranslate(text: str) -> str:
    """Text that is no message of the site stays as it is. Never give it what people have named."""
    return _recognised(text) or _localised(text)


def english(text: str) -> str:
    """The English for a message without placeholders, from any language."""
    return _catalogue()[0].get(text, text)


def _recognised(text: str, sentences_left: int = 3) -> str | None:
    plain, templates = _catalogue()
    if not text or text in plain:
        return text and gettext(plain[text])
    # Advice or a cause may follow another message, or a file's name.
    for gap in list(_BREAK.finditer(text))[-4:] if sentences_left else ():
        head, tail = text[: gap.start()], text[gap.end() :]
        if tail not in plain or not tail.endswith("."):
            continue
        if said := head if head.endswith(":") else _recognised(head, sentences_left - 1):
            return f"{said} {gettext(plain[tail])}"
    for template in templates:
        if values := template.values_in(text):
            return template.say(values)
    return None


def _localised(text: str) -> str:
    if _GROUPED_NUMBER.fullmatch(text):
        return number_format(int(text.replace(",", "")), force_grouping=True)
    return text


@cache
def _catalogue() -> tuple[dict[str, str], list[_Template]]:
    """The plain messages by their wordings, and the templates, the most telling first."""
    entries = [entry for code in TRANSLATED for entry in polib.mofile(str(catalogue_path(code, ".mo")))]
    wordings: dict[str, polib.MOEntry] = {}
    for entry in entries:
        wordings |= dict.fromkeys([entry.msgstr, *entry.msgstr_plural.values()], entry)
    for entry in entries:  # where another language spells a word like an English one, English wins
        wordings |= dict.fromkeys([entry.msgid, entry.msgid_plural], entry)
    plain, templates = {}, []
    for wording, entry in wordings.items():
        if not wording or entry.msgctxt:
            continue
        parts = _PLACEHOLDER.split(wording)
        literals = [part.replace("%%", "%") for part in parts[::3]]
        if len(parts) == 1:
            plain[wording] = entry.msgid
        elif re.search(r"\w{3}", " ".join(literals)):
            templates.append(_Template(entry.msgid, entry.msgid_plural, literals, parts[1::3], parts[2::3]))
    # The opening words count twice: further on, a file's name could have supplied them.
    templates.sort(key=lambda template: -len(template.literals[0] + "".join(template.literals)))
    return plain, templates
