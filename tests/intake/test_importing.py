import json
import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from itertools import count
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.utils import timezone

from clustering.builder import build_tree
from clustering.resources import analyse
from clustering.settings import TreeSettings
from tests.intake import samples
from tests.sample import recount
from topictree_site.jobs.progress import JobFailed
from topictree_site.library.models import Collection, Document, Erasure, Folder, FolderCount
from topictree_site.library.originals import open_original
from topictree_site.library.readerships import Readerships, clauses_of
from topictree_site.library.search.index import backend
from topictree_site.library.search.terms import Clause, terms
from topictree_site.trees.filing import unfiled
from topictree_site.workflows.editing import rename_folder
from topictree_site.workflows.importing import arrivals, importer, storing
from topictree_site.workflows.importing.demo import write_demo
from topictree_site.workflows.importing.models import Report, Schedule
from topictree_site.workflows.importing.running import import_now, start_import
from topictree_site.workflows.importing.schedules import start_due_imports
from topictree_site.workflows.rebuilding import rebuild_now


def counts(report):
    return {name: getattr(report, name) for name in Report.COUNTS if getattr(report, name)}


def stored(key):
    return Document.objects.get(source_id=key)


def original(holder):
    with open_original(holder.original) as file:
        return file.read()


def found(words):
    with connection.cursor() as cursor:
        cursor.execute(*backend().matches([Clause([[term]]) for term in terms(words, "en")]))
        return Document.objects.filter(pk__in=[pk for (pk,) in cursor.fetchall()])


def lines(*records):
    return "\n".join(map(json.dumps, records))


def assert_counts_are_true(collection):
    def current():
        rows = FolderCount.objects.exclude(total=0)
        return set(rows.values_list("folder", "readership", "direct", "total"))

    kept = current()
    recount(collection.pk)
    assert kept == current()


def restrict(collection, name):
    admins_only = Readerships(collection.pk).id_of(clauses_of([]))
    Folder.objects.filter(name=name).update(readership=admins_only, group_ids=[])
    Document.objects.filter(folder__name=name).update(readership=admins_only)
    recount(collection.pk)


def test_bad_files_are_kept_and_reported_and_a_retry_makes_no_duplicates(take_in, collection):
    files = {f"notes/{number}.txt": f"Note {number}" for number in range(10)}
    files |= {"20241399 memo.txt": "Memo", "Thumbs.db": "x", "empty.txt": "", "a.bin": b"\0\1\2"}
    files |= {"cut.pdf": samples.pdf()[:300], "locked.pdf": samples.pdf(password="secret")}
    first = take_in(files)
    assert counts(first) == {"added": 15, "skipped": 1}
    causes = {problem.where: problem.cause for problem in first.problems.all()}
    assert set(causes) == {"a.bin", "cut.pdf", "empty.txt", "locked.pdf"}
    assert "password" in causes["locked.pdf"] and "damaged" in causes["cut.pdf"]
    for key, cause in causes.items():
        assert (stored(key).problem, original(stored(key))) == (cause, files[key] or b"")
    assert (stored("20241399 memo.txt").title, stored("cut.pdf").title) == ("20241399 memo", "cut")
    for retry in (False, True):
        again = take_in(wishes={"retry": retry})
        assert counts(again) == {"unchanged": 15, "skipped": 1}
        assert {problem.where: problem.cause for problem in again.problems.all()} == causes
    assert_counts_are_true(collection)


def test_unchanged_files_are_not_read_and_the_source_is_not_written(take_in, drive, monkeypatch):
    def state():
        return {path: path.stat().st_mtime_ns for path in [drive, *drive.rglob("*")]}

    samples.write(drive, {"a.txt": "one", "in.mbox": samples.mbox(samples.mail())})
    before = state()
    take_in()
    monkeypatch.setattr("topictree_site.readers.children.CHILD_MODULE", "no_such_module")
    assert counts(take_in()) == {"unchanged": 2}
    assert state() == before


def test_a_changed_file_is_a_new_version_and_a_touched_one_is_not(take_in, drive):
    take_in({"a.txt": "first draft", "b.txt": "same"})
    os.utime(drive / "b.txt", (5e8, 5e8))
    assert counts(take_in({"a.txt": "second"})) == {"updated": 1, "unchanged": 1}
    document = stored("a.txt")
    version = document.versions.get()
    assert (document.text.content, original(document)) == ("second", b"second")
    assert (version.content, original(version)) == ("first draft", b"first draft")


def test_a_moved_file_moves_and_a_copy_is_new(take_in, drive, collection):
    take_in({"old/a.txt": "one", "old/m.eml": samples.mail(attachments=[("b.txt", b"two")])})
    before = stored("old/a.txt")
    (drive / "old").rename(drive / "new")
    assert counts(take_in()) == {"moved": 3}
    after = stored("new/a.txt")
    assert (after.pk, after.folder.name) == (before.pk, "new")
    assert not Folder.objects.filter(name="old").exists()
    assert after.source_path == str(drive / "new/a.txt")
    assert counts(take_in({"copy.txt": "one"})) == {"added": 1, "unchanged": 3}
    (drive / "new").rename(drive / "old")
    assert counts(take_in()) == {"moved": 3, "unchanged": 1}
    assert_counts_are_true(collection)


def test_a_file_that_is_gone_is_marked_until_it_returns(take_in, drive, tmp_path):
    take_in({"a.txt": "one", "b.txt": "two"})
    (drive / "a.txt").rename(tmp_path / "a.txt")
    assert counts(take_in()) == {"gone": 1, "unchanged": 1}
    assert stored("a.txt").gone_at and original(stored("a.txt")) == b"one"
    (tmp_path / "a.txt").rename(drive / "a.txt")
    take_in()
    assert (stored("a.txt").gone_at, Document.objects.count()) == (None, 2)


def test_what_cannot_be_listed_is_not_gone(take_in, drive, monkeypatch):
    take_in({"shut/a.txt": "one"})
    listdir = os.listdir

    def refuse(path):
        if str(path).endswith("shut"):
            raise PermissionError(13, "Permission denied")
        return listdir(path)

    monkeypatch.setattr(os, "listdir", refuse)
    report = take_in()
    assert (counts(report), report.problems.get().where) == ({"unchanged": 1}, "shut")


def test_a_mailbox_that_changed_keeps_its_old_messages(take_in):
    one, two, three = (samples.mail(subject) for subject in ("One", "Two", "Three"))
    take_in({"in.mbox": samples.mbox(one, two)})
    report = take_in({"in.mbox": samples.mbox(two, three)})
    assert counts(report) == {"added": 1, "unchanged": 1, "gone": 1}
    assert Document.objects.exclude(gone_at=None).get().title == "One"


def test_an_interrupted_import_resumes(take_in, monkeypatch):
    monkeypatch.setattr(importer, "BATCH_DOCUMENTS", 4)
    write = storing.Store.write

    def fail_later(store, batch, also):
        if store.report.added >= 8:
            raise JobFailed("the power failed")
        return write(store, batch, also)

    files = {f"{number}.txt": f"Note {number}" for number in range(5)}
    files["z.zip"] = samples.archive({f"{number}.txt": f"Inner {number}" for number in range(9)})
    with monkeypatch.context() as patch, pytest.raises(JobFailed):
        patch.setattr(storing.Store, "write", fail_later)
        take_in(files)
    assert counts(take_in()) == {"added": 6, "unchanged": 8}
    assert Document.objects.count() == 14


def test_edits_made_on_the_site_outlast_an_import(take_in, drive, collection):
    take_in({"a/x.md": "---\ntitle: Old\ntags: [one]\n---\nText", "b/y.txt": "Y", "z.txt": "Z"})
    Folder.objects.filter(name="b").update(name="Renamed")
    moved_to = stored("b/y.txt").folder
    Document.objects.filter(source_id="a/x.md").update(title="Mine", folder=moved_to, edited=["title", "folder"])
    erased = stored("z.txt")
    Erasure.objects.create(collection=collection, source=erased.source, digest=Erasure.digest_of("z.txt"))
    erased.delete()
    take_in({"a/x.md": "---\ntitle: New\ntags: [two]\n---\nMore", "b/w.txt": "W", "z.txt": "Zz"})
    document = stored("a/x.md")
    assert (document.title, document.tags, document.folder) == ("Mine", ["two"], moved_to)
    assert b"mine" in bytes(document.text.analysis).lower()
    assert stored("b/w.txt").folder.name == "Renamed"
    assert not Document.objects.filter(source_id="z.txt").exists()


def test_no_import_widens_a_readership(take_in, drive, collection, reader):
    take_in({"HR/pay.txt": "Pay", "HR/plan.txt": "Plan", "all/menu.txt": "Menu", "all/c.txt": "C"})
    restrict(collection, "HR")
    (drive / "HR/pay.txt").rename(drive / "all/salaries.txt")
    (drive / "HR/plan.txt").unlink()
    (drive / "all/c.txt").rename(drive / "HR/c.txt")
    take_in({"all/plan.txt": "Plan, edited after it was moved", "HR/sub/new.txt": "New"})
    assert [each.source_id for each in Document.objects.visible_to(reader)] == ["all/menu.txt"]
    assert_counts_are_true(collection)


def test_a_table_of_folders_and_groups_comes_with_the_import(db, drive, tmp_path, staff, reader):
    def run(table, *flags):
        samples.write(tmp_path, {"access.csv": table.encode("utf-16")})
        call_command("import", str(drive), "--groups", str(tmp_path / "access.csv"), *flags)
        return sorted(Document.objects.visible_to(reader).values_list("source_id", flat=True))

    samples.write(drive, {"HR/pay/a.txt": "Pay", "all/menu.txt": "Menu"})
    with pytest.raises(CommandError, match="not there: Hr dept"):
        run("Folder;Groups\n/;Staff\nHr dept;HR")
    assert not Document.objects.visible_to(reader).exists()
    with pytest.raises(CommandError, match="--widen"):
        run("Folder;Groups\n/;Staff\nHR;HR")
    assert run("Folder;Groups\n/;Staff\nHR;HR", "--widen") == ["all/menu.txt"]


def test_new_documents_are_filed_into_the_live_tree(take_in, collection):
    take_in({f"{number}.txt": f"Payroll note {number}" for number in range(4)})
    rebuild_now(collection)
    take_in({"new.txt": "Another payroll note", "0.txt": "Payroll, changed"})
    assert not unfiled(collection.builds.get(is_live=True), None).exists()


def test_versions_and_formats_of_one_document_share_a_dossier(drive, read_all):
    offer = (
        "We offer to repaint the staircase and both landings of your building in May. The price covers "
        "scaffolding, two coats of washable paint and the removal of all waste. Payment is due within thirty days."
    )
    files = {
        "reports/Harbour.docx": samples.docx(heading="Harbour report", author="Ada Park"),
        "web/harbour-2024.pdf": samples.pdf(heading="Harbour report", title="Microsoft Word - Harbour.docx"),
        "sales/offer.docx": samples.docx(offer),
        "bo/offer v2 final.docx": samples.docx(offer.replace("in May", "in June") + " Keys stay with you."),
        "menu.txt": "Soup and bread on Monday, fish on Friday.",
    }
    records, _ = read_all(samples.write(drive, files))
    resources = [analyse(key, record.attributes(), record.modified) for key, record in records.items()]
    tree = build_tree(resources, TreeSettings.preset("browsing"))
    assert sorted(sorted(dossier) for topic in tree.topics for dossier in topic.dossiers) == [
        ["bo/offer v2 final.docx", "sales/offer.docx"],
        ["menu.txt"],
        ["reports/Harbour.docx", "web/harbour-2024.pdf"],
    ]


def test_the_same_drive_at_another_path_makes_no_duplicates(take_in, drive, tmp_path, collection):
    take_in({"a.txt": "one"})
    drive.rename(tmp_path / "mount")
    drive.mkdir()
    report = import_now(collection, tmp_path / "mount", shown_as="\\\\files\\all")
    assert counts(report) == {"unchanged": 1}
    assert stored("a.txt").source_path == "\\\\files\\all\\a.txt"
    import_now(collection, tmp_path / "mount", shown_as="S:\\")
    assert stored("a.txt").source_path == "S:\\a.txt"


def test_the_source_path_leads_to_the_file_however_it_is_spaced(take_in):
    take_in({" Old  offers /Offer  v2 .txt": "One"})
    document = Document.objects.get()
    assert (Path(document.source_path).read_text(), document.title) == ("One", "Offer v2")


def test_edits_are_saved_while_an_import_runs(transactional_db, take_in, collection, editor, drive, run_jobs):
    source = take_in({"a/first.txt": "One", "b/first.txt": "Two"}).source
    samples.write(drive, {f"{'ab'[number % 2]}/{number}.txt": f"Note {number}" for number in range(500)})
    report = start_import(source)

    def in_thread(work, *arguments):
        with closing(connection):
            return work(*arguments)

    def keep_renaming(folder):
        for number in count():
            rename_folder(editor, folder, f"{folder.source_path} {number}")
            if importing.done():
                return f"{folder.source_path} {number}"
            time.sleep(0.05)

    with ThreadPoolExecutor() as threads:
        importing = threads.submit(in_thread, run_jobs)
        renaming = [threads.submit(in_thread, keep_renaming, each) for each in Folder.objects.exclude(parent=None)]
    assert {each.result() for each in renaming} == set(
        Folder.objects.exclude(parent=None).values_list("name", flat=True)
    )
    report.refresh_from_db()
    assert counts(report) == {"added": 500, "unchanged": 2}
    assert_counts_are_true(collection)


def test_storing_originals_and_analysis_hold_no_write_lock(transactional_db, take_in, collection, drive, monkeypatch):
    locks = []
    for name in ("store_original", "analyse_record"):
        real = getattr(arrivals, name)
        spy = lambda *given, real=real: locks.append(connection.in_atomic_block) or real(*given)  # noqa: E731
        with monkeypatch.context() as patch:
            patch.setattr(arrivals, name, spy)
            if name == "store_original":
                take_in({"a.txt": "One"})
            else:
                import_now(collection, samples.write(drive, {"a.jsonl": lines({"title": "Two"})}) / "a.jsonl")
    assert locks == [False] * 2


def test_a_long_list_is_analysed_by_children_as_a_short_one_is_here(collection, drive, monkeypatch):
    def take(name):
        records = ({"id": f"{name}{n}", "title": f"Käse {n}", "content": "Invoices", "x": "y"} for n in range(9))
        report = import_now(collection, samples.write(drive, {name: lines(*records)}) / name)
        documents = Document.objects.filter(source=report.source.pk)
        return sorted((each.title, each.language, bytes(each.text.analysis)) for each in documents)

    short = take("a.jsonl")
    monkeypatch.setattr(importer, "BATCH_DOCUMENTS", 2)
    assert take("b.jsonl") == short and len(short) == 9
    assert len(found("invoice kase")) == 18


def test_a_list_imported_again(collection, drive):
    def take(text):
        return import_now(collection, samples.write(drive, {"a.jsonl": text}) / "a.jsonl")

    a, b, c, d = ({"id": key, "title": key, "content": "x\0", "folder": "f/g"} for key in "abcd")
    assert counts(take(lines(a, b, c, d))) == {"added": 4}
    assert counts(take(lines(a, b, c) + "\n{cut")) == {"unchanged": 3}
    report = take(lines(a, b | {"content": "new"}, c | {"folder": "h"}))
    assert counts(report) == {"unchanged": 1, "updated": 1, "moved": 1, "gone": 1}
    assert stored("b").versions.get().content == "x"
    assert_counts_are_true(collection)


def test_a_source_is_imported_again_on_its_schedule(take_in, drive, run_jobs):
    take_in({"a.txt": "one"}, every_hours=Schedule.HOURLY)
    samples.write(drive, {"b.txt": "two"})
    start_due_imports()
    assert Report.objects.count() == 1
    Report.objects.update(created_at=timezone.now() - timedelta(hours=1))
    start_due_imports()
    start_due_imports()
    run_jobs()
    assert [report.added for report in Report.objects.all()] == [1, 1]


def test_the_command_makes_the_first_collection_and_prints_the_report(db, drive, capsys):
    with pytest.raises(CommandError, match="no file or folder"):
        call_command("import", str(drive / "missing"))
    with pytest.raises(CommandError, match="no header"):
        call_command("import", str(samples.write(drive.parent, {"wrong.csv": "1,2"}) / "wrong.csv"))
    call_command("import", str(samples.write(drive, {"a.txt": "one", "b.txt": ""})))
    summary, problem = capsys.readouterr().out.splitlines()
    assert summary.startswith("drive: 2 added, 0 updated")
    assert (problem, Collection.objects.count()) == ("  b.txt: The file is empty.", 1)


def test_the_demo_is_real_documentation_filed_by_module(tmp_path, read_all):
    records, problems = read_all(write_demo(tmp_path / "demo.jsonl"))
    assert 1400 <= len(records) <= 1500 and problems == {}
    assert {r.folder.split("/")[0] for r in records.values()} == {"scipy", "numpy", "django", "PIL"}
