"""Markup, formulas and paths in every text that users give, on every page and in every download."""

import csv
import io
import re
import zipfile

from lxml import etree

from tests import sample
from tests.access.walking import Walk
from topictree_site.api.tokens import make_token
from topictree_site.library.models import Collection, Document, User
from topictree_site.studies.choices import tree_choices
from topictree_site.studies.models import Design, Study
from topictree_site.studies.testing.designing import create_study
from topictree_site.trees.reading import TreeView
from topictree_site.websearch.models import Service
from topictree_site.workflows import curation
from topictree_site.workflows.editing import create_dossier, create_folder
from topictree_site.workflows.people import group_named
from topictree_site.workflows.rebuilding import rebuild_now
from topictree_site.workflows.restricting import restrict_folder

TEXT = "=1+1 <planted>\"'&]]> {{7}} %s;@SUM(1) ..\\.."
KEY = "BSA-a-secret-of-the-site"


def faults_in(response, body):
    kind = response.get("Content-Type", "")
    if response.status_code >= 500 or KEY.encode() in body:
        yield "fails, or shows the key"
    if re.search(r"[<>\u202e]|%E2%80%AE|%2F|%5C|\\\\", response.get("Content-Disposition", "")):
        yield response["Content-Disposition"]
    if "html" in kind and b"<planted" in body:
        yield "markup"
    if "xml" in kind and etree.fromstring(body).xpath("//*[local-name() = 'planted']"):
        yield "an element"
    if "csv" in kind:
        yield from formulas_in(body)
    if "zip" in kind:
        archive = zipfile.ZipFile(io.BytesIO(body))
        for name in archive.namelist():
            if re.search(r"^/|(^|/)\.\.(/|$)|[\\<>\u202e]", name):
                yield name
            if name.endswith(".csv"):
                yield from formulas_in(archive.read(name))


def formulas_in(table):
    for separator in ",;":  # a spreadsheet takes the one of its own country
        rows = csv.reader(io.StringIO(table.decode("utf-8-sig"), newline=""), delimiter=separator)
        yield from (cell for row in rows for cell in row if cell.startswith(("=", "@")))


def test_on_every_route(collection, admin, tmp_path, client_of, run_jobs):
    fields = {"authors": [TEXT], "tags": [TEXT], "type": TEXT, TEXT: TEXT}
    notes = [
        note | fields | {name: f"{TEXT} {note[name]}\x0b\u202e" for name in ("id", "title", "content")}
        for note in sample.records(each=3)
    ]
    sample.load(collection, tmp_path, [*notes, {"id": "deep", "title": TEXT, "folder": f"{TEXT}/{TEXT}"}])
    Document.objects.update(filename=f"../{TEXT}\r\nSet-Cookie: a=b\u202efdp.exe", source_path=TEXT)
    Collection.objects.update(name=TEXT)
    User.objects.update(first_name=TEXT)
    secrets = sample.documents_in(sample.SECRET_FOLDER)
    restrict_folder(admin, secrets[0].folder, [group_named(TEXT.replace(";", ""))])
    create_dossier(admin, create_folder(admin, secrets[0].folder, TEXT), TEXT)
    build = rebuild_now(collection)
    curation.rename_topic(admin, build, TreeView(build, admin).top[0], TEXT)
    curation.name_dossier(admin, secrets[0], TEXT)
    study = Study(collection=collection, name=TEXT, instructions=TEXT, design=Design.SAME)
    create_study(admin, study, list(tree_choices(collection).values())[:2], 1)
    Service.objects.create(kind="brave", name=TEXT, address="https://gateway.example.org", key=KEY)
    run_jobs()
    client = client_of(admin)
    client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {make_token(admin, TEXT)}"

    faults, shown = {}, set()
    for name, request, response in Walk().pages(client, also={"q": TEXT, "tag": TEXT, "author": TEXT}):
        if found := list(faults_in(response, body := response.getvalue())):
            faults[name] = request, found
        shown |= {name} if b"&lt;planted&gt;" in body else set()
    assert faults == {}
    assert {"browse", "document", "search", "log", "compare", "study", "corrections", "web_services"} <= shown
