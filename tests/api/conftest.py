from itertools import count

import pytest
from django.test import Client

from topictree_site.api.tokens import make_token
from topictree_site.workflows.rebuilding import rebuild_now


class Program(Client):
    """Sends a token and JSON, to addresses below /api/v1/."""

    def __init__(self, secret):
        super().__init__(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {secret}"})

    def generic(self, method, path, *arguments, **options):
        return super().generic(method, f"/api/v1/{path}", *arguments, **options)

    def send(self, method, path, body):
        return getattr(self, method)(path, body, content_type="application/json")

    def read(self, path, **parameters):
        response = self.get(path, parameters)
        assert response.status_code == 200, response.text
        return response.json()


@pytest.fixture
def api_of(db):
    numbers = count()
    return lambda user, may_write=True: Program(make_token(user, f"Test {next(numbers)}", may_write=may_write))


@pytest.fixture
def home(sample_drive):
    """The address of the sample collection."""
    return f"collections/{sample_drive.pk}"


@pytest.fixture
def built(sample_drive):
    return rebuild_now(sample_drive)


@pytest.fixture
def document(sample_drive):
    return sample_drive.documents.get(source_id="IT/Network/0")


@pytest.fixture
def served(live_server, transactional_db, monkeypatch):
    """The address of a server of the test's own, which no proxy stands before."""
    monkeypatch.setenv("no_proxy", "*")
    return live_server.url
