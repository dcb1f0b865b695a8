"""`make translations`: brings the catalogues in line with the source, compiles them, and lists what is untranslated.

The compiled files are committed, so that installing Topictree needs no gettext; this command does.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import polib

from topictree_site.locale import TRANSLATED, catalogue_path

CHECKOUT = Path(__file__).resolve().parents[2]


def source_messages(checkout: Path = CHECKOUT) -> polib.POFile:
    """Every message in the Python code and the templates. Scripts get theirs from templates."""
    # Django writes beside the files that it reads, and into the catalogues that its settings name.
    environment = {name: value for name, value in os.environ.items() if name != "DJANGO_SETTINGS_MODULE"}
    with TemporaryDirectory() as copy:
        for folder in ("templates", "topictree_site"):
            skipped = shutil.ignore_patterns("__pycache__", "locale", "migrations")
            shutil.copytree(checkout / folder, Path(copy, folder), ignore=skipped)
        Path(copy, "locale").mkdir()
        command = [sys.executable, "-m", "django", "makemessages", "--locale=en", "--add-location=file", "-v0"]
        subprocess.run(command, cwd=copy, env=environment, check=True)
        return polib.pofile(Path(copy, "locale/en/LC_MESSAGES/django.po"))


def update(language: str, messages: polib.POFile) -> list[polib.POEntry]:
    """Returns the messages that still need a translation."""
    old = polib.pofile(catalogue_path(language, ".po"))
    known = {(entry.msgid_with_context, entry.msgid_plural): entry for entry in old}
    new = polib.POFile(wrapwidth=0)
    new.header, new.metadata = old.header, old.metadata
    for message in messages:
        entry = known.get((message.msgid_with_context, message.msgid_plural)) or polib.POEntry(**vars(message))
        entry.occurrences = message.occurrences
        entry.flags = sorted({*message.flags, *(["fuzzy"] if entry.fuzzy else [])})
        new.append(entry)
    new.save(catalogue_path(language, ".po"), newline="\n")
    new.save_as_mofile(catalogue_path(language, ".mo"))
    return [entry for entry in new if not entry.translated()]


def main() -> int:
    if not shutil.which("xgettext"):
        sys.exit("Updating the catalogues needs GNU gettext. Install it, for example with `apt install gettext`.")
    messages = source_messages()
    missing = {language: update(language, messages) for language in TRANSLATED}
    for language, entries in missing.items():
        if entries:
            print(f"Translate these in {catalogue_path(language, '.po')}, then run this again:")
            print(*(f"  {entry.msgid}" for entry in entries), sep="\n")
    return int(any(missing.values()))


if __name__ == "__main__":
    sys.exit(main())
