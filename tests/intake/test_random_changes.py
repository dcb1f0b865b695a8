"""Whatever people do in a source, the site has all that was not erased, and nothing gains readers."""

import os
import random
from itertools import count

import pytest

from tests.intake import samples
from tests.intake.test_importing import assert_counts_are_true
from tests.intake.test_moves_in_a_source import erase_at
from topictree_site.library.models import Document, Folder
from topictree_site.workflows.importing import importer
from topictree_site.workflows.importing.running import import_now
from topictree_site.workflows.restricting import restrict_folder

SEEDS = int(os.environ.get("RANDOM_IMPORTS", 4))
PATHS = [f"{archive}{folder}/{name}.txt" for archive in ("", "z.zip/") for folder in "ABC" for name in "pqrs"]
CHANGES = ["add", "edit", "move", "move over", "make way", "copy", "delete", "swap"]


class Source:
    """Files, or a list without ids whose rows all have one title."""

    def __init__(self, drive, seed):
        self.drive, self.random, self.numbers = drive, random.Random(seed), count()
        self.is_list = bool(seed % 2)
        self.texts = {path: self.new_text() for path in self.random.sample(PATHS, 10)}
        self.erased, self.copied, self.written = set(), set(), {}

    def new_text(self):
        return f"text {next(self.numbers)}"

    def change(self, hidden):
        """No path is changed twice between two imports, where nobody could tell what happened."""
        texts = self.texts
        used = self.random.sample(sorted(texts), 6)
        free = self.random.sample([path for path in PATHS if path not in texts], 3)
        for one, other, new in zip(used[:3], used[3:], free, strict=True):
            change, text = self.random.choice(CHANGES), texts[one]
            print(change, one, other, new)
            # In a list, a row that shifts into the place of an erased one that is lost looks like its edit.
            can_lose = len(texts) > 7 and not (self.is_list and {text, texts[other]} & self.erased)
            if change == "add" and len(texts) < 18:
                texts[new] = self.new_text()
            elif change == "edit" and not (text in self.erased and (self.is_list or text in self.copied)):
                texts[one] = self.new_text()
                self.erased |= {texts[one]} if text in self.erased else set()
            elif change == "move":
                texts[new] = texts.pop(one)
            elif change == "move over" and can_lose:
                texts[other] = texts.pop(one)
            elif change == "make way" and len(texts) < 18:
                texts[new], texts[one] = text, self.new_text()
            elif change == "copy" and text not in hidden and len(texts) < 18 and not self.is_list:
                texts[new] = text
                self.copied.add(text)
            elif change == "delete" and can_lose:
                del texts[one]
            elif change == "swap":
                texts[one], texts[other] = texts[other], text

    def write(self):
        if self.is_list:
            rows = [f"Pay,{os.path.dirname(path)},{text}" for path, text in sorted(self.texts.items())]
            return samples.write(self.drive, {"l.csv": "\n".join(["Title,Folder,Content", *rows])}) / "l.csv"
        files = {path: text for path, text in self.texts.items() if not path.startswith("z.zip/")}
        if packed := {path.removeprefix("z.zip/"): text for path, text in self.texts.items() if path not in files}:
            files["z.zip"] = packed
        for path in self.written.keys() - files.keys():
            (self.drive / path).unlink()
        for path, contents in files.items():
            if self.written.get(path) != contents:
                samples.write(self.drive, {path: samples.archive(contents) if path == "z.zip" else contents})
                os.utime(self.drive / path, (1e9, 1e9 + 10 * next(self.numbers)))
        self.written = files
        return self.drive


def values(documents, field):
    return set(documents.values_list(field, flat=True))


@pytest.mark.usefixtures("without_children")
@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_changes_lose_nothing_and_reveal_nothing(seed, drive, collection, admin, reader, board, monkeypatch):
    source = Source(drive, seed)
    choose = source.random.choice
    monkeypatch.setattr(importer, "BATCH_DOCUMENTS", choose([1, 2, 1000]))
    import_now(collection, source.write())
    present = Document.objects.filter(gone_at=None).order_by("source_id")
    for _round in range(4):
        restrict_folder(admin, choose(Folder.objects.exclude(parent=None).order_by("source_path")), [board])
        if single := list(present.exclude(text__content__in=source.copied).values_list("source_id", "text__content")):
            key, text = choose(single)
            print("erase", key, text)
            erase_at(collection, key)
            source.erased.add(text)
        readable = Document.objects.visible_to(reader)
        hidden_ids = values(Document.objects, "pk") - values(readable, "pk")
        hidden_texts = values(present, "text__content") - values(readable, "text__content")
        source.change(hidden_texts)
        report = import_now(collection, source.write())

        wanted = {path: text for path, text in source.texts.items() if text not in source.erased}
        stored = list(present.values_list("source_id", "text__content"))
        assert sorted(text for _key, text in stored) == sorted(wanted.values())
        assert source.is_list or dict(stored) == wanted
        assert report.kept_out == len(source.texts) - len(wanted)
        assert not hidden_ids & values(readable, "pk")
        assert not hidden_texts & values(readable, "text__content")
    assert_counts_are_true(collection)
