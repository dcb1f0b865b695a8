import re
from datetime import timedelta
from html import unescape

import pytest
from django.urls import reverse
from django.utils import timezone

from tests.trees.conftest import board, load, notes, settled  # noqa: F401
from topictree_site.studies.choices import tree_choices
from topictree_site.studies.models import Attempt, Design, Study, Target
from topictree_site.studies.testing.designing import create_study, open_study
from topictree_site.studies.testing.targets import write_keywords
from topictree_site.workflows.rebuilding import rebuild_now


@pytest.fixture
def drive(collection, load):  # noqa: F811
    """Notes by subject in a live build. Payroll and catering lie below "Office", the firewall in "Network"."""
    folders = {"payroll": "Office/Pay", "catering": "Office/Food", "firewall": "Network"}
    documents = {subject: load(notes(subject, 20, folder=folder)) for subject, folder in folders.items()}
    rebuild_now(collection)
    return documents


@pytest.fixture
def heron(collection, drive, load):  # noqa: F811
    documents = load(notes("heron", 20, folder="Office/Heron"))
    rebuild_now(collection, afresh=True)
    return documents


@pytest.fixture
def make_study(collection, admin):
    """An open study of the manual tree and the next trees of the list, with these documents as targets."""

    def make(targets, trees=2, design=Design.SAME):
        choices = list(tree_choices(collection).values())[:trees]
        study = create_study(admin, Study(collection=collection, name="Folders or topics", design=design), choices, 1)
        study.targets.all().delete()
        write_keywords([Target.objects.create(study=study, document=each, is_picked=True) for each in targets])
        open_study(admin, study)
        return study

    return make


@pytest.fixture
def clock(monkeypatch):
    """Time stands still, but for `clock(seconds)`."""
    moments = [timezone.now()]
    monkeypatch.setattr(timezone, "now", lambda: moments[-1])
    return lambda seconds: moments.append(moments[-1] + timedelta(seconds=seconds))


class Tab:
    """A participant's browser tab, without the browser."""

    def __init__(self, client, study, user):
        self.client, self.study, self.user = client, study, user
        self.client.post(study.invitation_url)
        self.reload()

    def reload(self):
        self.html = self.client.get(self.study.invitation_url).text
        if position := re.search(r"/(\d+)/(start|step)/", self.html):
            self.position = int(position[1])
        return self.html

    @property
    def attempt(self):
        return Attempt.objects.get(participant__study=self.study, participant__user=self.user, position=self.position)

    @property
    def rows(self):
        """Keys by name."""
        found = re.findall(r'data-key="([^"]+)".*?class="label">(?:<[^>]+>)?([^<]+)', self.html)
        return {unescape(name).strip(): key for key, name in found}

    def post(self, name, **values):
        return self.client.post(reverse(name, args=[self.study.token, self.position]), values)

    def start(self):
        self.post("start_task")
        return self.reload()

    def give_up(self):
        self.post("give_up")
        return self.reload()

    def click(self, row, close=False):
        response = self.post("take_step", key=self.rows.get(row, row), close=str(close).lower())
        self.html = self.reload() if "HX-Refresh" in response else response.text
        return self.html

    def find(self):
        for key in way_to_target(self.attempt):
            assert f'data-key="{key}"' in self.html
            self.click(key)

    def everything(self):
        """What opening every folder shows."""
        seen, opened = self.html, set()
        while waiting := set(re.findall(r'data-key="(f\d+)"', seen)) - opened:
            opened.add(key := min(waiting))
            seen += self.click(key)
        return seen


def way_to_target(attempt):
    place = attempt.tree.documents.get(document=attempt.target.document_id)
    dossier = attempt.tree.documents.filter(folder=place.folder, entry=place.entry)
    newest = dossier.order_by("-document__modified", "document_id")[0].document_id
    folders = [f"f{folder}" for folder in attempt.tree.trail(place.folder)[1:]]
    return [*folders, *([f"s{newest}"] if dossier.count() > 1 else []), f"d{place.document_id}"]


@pytest.fixture
def tab_of(client_of):
    return lambda study, user: Tab(client_of(user), study, user)
