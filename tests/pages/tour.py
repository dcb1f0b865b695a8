"""Every page of the site, with something on it. The URL configuration says which pages there are."""

from typing import NamedTuple

from django.contrib.auth.models import Group
from django.urls import NoReverseMatch, reverse

from clustering.settings import TreeSettings
from tests.access.walking import routes
from tests.studies.conftest import Tab
from topictree_site.api.tokens import make_token
from topictree_site.library.models import Document, Folder, User
from topictree_site.studies.choices import tree_choices
from topictree_site.studies.models import Design, Study
from topictree_site.studies.testing.designing import create_study, open_study
from topictree_site.trees.models import Build, Topic
from topictree_site.websearch.searching import start_search
from topictree_site.workflows import binning, curation, editing
from topictree_site.workflows.importing.models import Report
from topictree_site.workflows.people import invitation_path
from topictree_site.workflows.rebuilding import rebuild_now, start_rebuild

# Routes that answer a plain GET with neither a page, a file, a fragment nor "POST only".
NO_PAGE = {
    "home": "leads to a collection",
    "move": "leads to the panes",
    "set_language": "leads back",
    "choose_password": "visited by an invited person",
    "download": "gives a file",
    "download_tree": "needs a format",
    "preview": "needs a picture or a PDF file",
}
QUERIES = {"search": "q={word}", "organise_hits": "q={word}"}
QUERIES |= dict.fromkeys(("new_folder", "new_dossier", "rename"), "folder={folder}")


class Visit(NamedTuple):
    user: User | None
    path: str


def tour(collection, admin, reader, newcomer, service, client_of, word):
    """Furnishes a collection that has documents, many of them with this word, and lists the visits."""
    ids, more = _furnish(collection, admin, reader, newcomer, service, client_of)
    client, visits, unseen = client_of(admin), [], []
    for name, parameters in routes():
        if name in NO_PAGE or name.startswith("api:"):
            continue
        path = _path(name, parameters, ids)
        path += "?" + QUERIES[name].format(word=word, folder=ids["folders"]) if name in QUERIES else ""
        response = client.get(path)
        if response.status_code not in (200, 405):
            unseen.append(f"{name} ({path}: {response.status_code})")
        elif not response.streaming and response.content.lstrip().startswith(b"<!doctype html>"):
            visits.append(Visit(admin, path))
    assert not unseen, f"These routes need something to show, or a place in NO_PAGE: {unseen}"
    return visits + more


def _path(name, parameters, ids):
    """An id is that of the thing which the address begins with."""
    values = {"kind": "searxng" if name.startswith("web_") else "mixed", "extension": "csv"}
    values |= {"name": "searches" if name.startswith("study") else "flow", "tree": "manual", "action": "close"}
    values = {parameter: ids.get(parameter) or values.get(parameter, 1) for parameter in parameters}
    try:
        path = reverse(name, kwargs=values)
    except NoReverseMatch:
        raise AssertionError(f"The tour needs examples for the parameters of {name}") from None
    if "pk" in values:
        values["pk"] = ids.get(path.removeprefix("/").partition("/1/")[0], 1)
    return reverse(name, kwargs=values)


def _furnish(collection, admin, reader, newcomer, service, client_of):
    rebuild_now(collection)
    documents = Document.objects.visible_to(reader).filter(collection=collection).order_by("pk")
    first, second, *_, last = documents[:12]
    dossier = editing.create_dossier(admin, last.folder, "Case of the year", [last])
    binning.bin_documents(admin, [second])
    curation.ban_word(admin, collection, "misc")
    rebuild_now(collection, TreeSettings.preset("topological"))
    build = rebuild_now(collection, afresh=True)
    topic = Topic.objects.filter(build=build).exclude(parent=None).order_by("pk").first()
    make_token(admin, "Scanner")

    def study(name):
        trees = list(tree_choices(collection).values())[:2]
        return create_study(admin, Study(collection=collection, name=name, design=Design.SAME), trees, 1)

    draft, opened = study("Still a draft"), study("Folders or topics")
    open_study(admin, opened)
    finished, searching = (Tab(client_of(user), opened, user) for user in (admin, reader))
    for act in (finished.find, finished.give_up):
        finished.start()
        act()
        finished.reload()
    searching.start()

    report = Report.objects.filter(source__collection=collection).first()
    ids = {
        "collection_id": collection.pk,
        "key": topic.key,
        "token": opened.token,
        "documents": first.pk,
        "folders": Folder.objects.filter(parent=collection.root).first().pk,
        "people": reader.pk,
        "groups": Group.objects.first().pk,
        "builds": Build.objects.live(collection).pk,
        "sources": report.source_id,
        "imports": report.pk,
        "studies": opened.pk,
        "web": start_search(admin, service, "mercury", 30).pk,
        "web/services": service.pk,
        "jobs": start_rebuild(collection, user=admin).pk,
    }
    panes = reverse("browse", args=[collection.pk])
    return ids, [
        Visit(admin, draft.get_absolute_url()),
        Visit(admin, f"{panes}?dossier={dossier.pk}&moving=d{first.pk}"),
        Visit(reader, f"{panes}?document={first.pk}"),
        Visit(reader, f"{panes}?topic={topic.key}&trees=manual,se,topological"),
        Visit(reader, opened.invitation_url),
        Visit(reader, reverse("people")),  # refused
        Visit(newcomer, "/"),
        Visit(newcomer, "/no-such-page/"),
        Visit(None, invitation_path(newcomer)),
    ]
