import json
import re
from html import unescape

import pytest
from axe_playwright_python.sync_playwright import Axe

from clustering.settings import TreeSettings
from clustering.tree import Label, Reason, Topic, Tree
from tests.trees.stored import store_build
from topictree_site.library.models import Document, Folder
from topictree_site.workflows.importing.running import import_now

OFFICE = [
    ("Parental leave", "People/Leave", "Parents may take sixteen weeks of paid leave.", "2024-03-01"),
    ("Parental leave v1", "Archive", "Parents may take twelve weeks of paid leave.", "2021-05-01"),
    ("Sick leave", "People/Leave", "Tell your manager when you are ill. Sick leave is paid.", "2023-01-10"),
    ("Payroll calendar", "People", "Salaries are paid on the last working day.", "2022-07-01"),
    ("Firewall rules", "IT", "The firewall blocks incoming network connections.", "2024-09-09"),
    ("Wi-Fi for guests", "IT", "Guests use their own network behind the firewall.", "2020-02-02"),
    ("Welcome", "", "Start here on your first day.", None),
]


@pytest.fixture
def load(collection, tmp_path):
    """Imports records into the collection, and gives its documents by title."""

    def load_records(records):
        path = tmp_path / f"{Document.objects.count()}.jsonl"
        path.write_text("\n".join(json.dumps({"id": record["title"], **record}) for record in records))
        import_now(collection, path)
        return {document.title: document for document in collection.documents.all()}

    return load_records


@pytest.fixture
def plant(collection):
    """Makes a tree of a known shape live."""

    def plant_tree(topics, method="browsing"):
        return store_build(collection, {collection.root.readership_id: Tree(topics)}, TreeSettings.preset(method))

    return plant_tree


@pytest.fixture
def office(load, plant):
    """Seven documents by title, in folders and in a live build, where two of them share a dossier."""
    documents = load(
        {
            "title": title,
            "folder": folder,
            "content": content,
            "modified": modified,
            "authors": ["Ida Roth" if folder == "IT" else "Paul Meier"],
            "tags": ["security"] if folder == "IT" else ["benefits"],
            "type": "pdf" if "leave" in title else "md",
        }
        for title, folder, content, modified in OFFICE
    )

    def topic(parent, se, dscore, *dossiers, **more):
        keys = [[str(documents[title].pk) for title in dossier] for dossier in dossiers]
        return Topic(parent, keys, {"se": Label(se, ("policy",)), "dscore": Label(dscore)}, **more)

    why = [Reason("tags", "benefits", 1), Reason("content", "paid", 0.75)]
    plant(
        [
            topic(-1, "", "", ["Welcome"]),
            topic(0, "Staff", "Paid", ["Payroll calendar"], explanation=why),
            topic(1, "Absence", "Weeks", ["Parental leave", "Parental leave v1"], ["Sick leave"]),
            topic(0, "Network", "Firewall", ["Firewall rules"], ["Wi-Fi for guests"]),
        ]
    )
    return documents


@pytest.fixture
def folder(collection):
    return lambda name: Folder.objects.get(collection=collection, name=name)


@pytest.fixture
def rows_of():
    """The text of each tree row in a response, or in one pane of it; a selected row ends in "*"."""

    def rows(response, tree=None):
        html = response.content.decode()
        if tree:
            html = re.search(rf'id="pane-{tree}".*?</section>', html, re.DOTALL)[0]
        return [
            unescape(re.sub("<[^>]+>", "", inside)) + ("*" if "aria-selected" in attributes else "")
            for attributes, inside in re.findall('<a role="treeitem"([^>]*)>(.*?)</a>', html)
        ]

    return rows


@pytest.fixture
def check_accessibility():
    def check(page):
        results = Axe().run(page)
        assert results.violations_count == 0, results.generate_report()

    return check
