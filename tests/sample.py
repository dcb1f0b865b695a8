"""A small company drive, and ways to look at what became of it."""

import json
import random

from topictree_site.library.counts import adjust, tally
from topictree_site.library.models import Document, Folder, FolderCount
from topictree_site.workflows.importing.running import import_now

PLANTED = ("heronwatch", "quillfeather", "marshlight", "reedbed", "egretfolder")
SUBJECTS = {
    "People/Payroll": "salary payslip pension overtime bonus deduction wages allowance",
    "IT/Network": "firewall router packet subnet gateway switch tunnel latency",
    "IT/Printers": "printer toner cartridge scanner duplex paper tray driver",
}
SECRET_FOLDER = "Board/Egretfolder"


def records(each=8):
    """Ordinary notes, and as many again in the secret folder that mix ordinary and planted words."""
    chance = random.Random(0)

    def note(folder, words, number, **fields):
        return {
            "id": f"{folder}/{number}",
            "title": " ".join(chance.sample(words, 2)).capitalize() + f" {number}",
            "content": " ".join(chance.choices(words, k=25) + [f"{words[0]}{number}x{n}" for n in range(12)]),
            "folder": folder,
            "modified": f"2024-03-{number + 1:02}",
        } | fields

    notes = [note(folder, words.split(), n) for folder, words in SUBJECTS.items() for n in range(each)]
    for number in range(each):
        secret = note(SECRET_FOLDER, ["marshlight", "reedbed", "salary", "bonus"], number)
        signs = {"title": f"Heronwatch {secret['title']}", "authors": ["Quillfeather"], "tags": ["Project Heronwatch"]}
        notes.append(secret | signs)
    # A secret version of an open document, so that the two share a dossier.
    notes.append(notes[0] | {"id": "copy", "folder": SECRET_FOLDER, "content": notes[0]["content"] + " reedbed"})
    return notes


def load(collection, folder, notes=None):
    path = folder / "drive.jsonl"
    path.write_text("\n".join(map(json.dumps, records() if notes is None else notes)))
    return import_now(collection, path)


def folder_at(path):
    return Folder.objects.get(source_path=path)


def documents_in(path):
    return list(Document.objects.filter(folder__source_path=path).order_by("pk"))


def can_read(user, thing):
    return type(thing).objects.visible_to(user).filter(pk=thing.pk).exists()


def assert_in_order(collection):
    """The stored counts and paths are true, and nothing is more open than the folder that it lies in."""
    counts = FolderCount.objects.exclude(total=0, direct=0).values_list("folder", "readership", "direct", "total")
    kept = set(counts.all())
    recount(collection.pk)
    assert kept == set(counts.all())
    for folder in collection.folders.exclude(parent=None).select_related("readership", "parent__readership"):
        assert folder.ancestry == folder.parent.lineage
        assert folder.readership.clauses >= folder.parent.readership.clauses
        assert folder.binned_at or not folder.parent.binned_at
    for document in collection.documents.select_related("readership", "folder__readership"):
        assert document.readership.clauses >= document.folder.readership.clauses
        assert document.binned_at or not document.folder.binned_at


def recount(collection_id):
    """Counts a whole collection afresh."""
    FolderCount.objects.filter(folder__collection=collection_id).delete()
    adjust(tally(Document.objects.filter(collection=collection_id)))
