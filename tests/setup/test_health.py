import threading

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.utils import timezone

from topictree_site.jobs.models import Tick
from topictree_site.library.models import Document
from topictree_site.library.originals import storage_name
from topictree_site.workflows import health


@pytest.fixture
def failing(client, db):
    def ask():
        health._checks.cache_clear()
        response = client.get("/health/", headers={"Host": "10.1.2.3"})
        names = [name for name, passes in response.json()["checks"].items() if not passes]
        assert (response.status_code, response.json()["status"]) == (200, "degraded" if names else "ok")
        return names

    return ask


def test_it_misses_the_workers(failing):
    assert failing() == ["workers"]
    Tick.objects.create(name="any", at=timezone.now())
    assert failing() == []
    Tick.objects.update(at=timezone.now() - health.WORKERS_SILENCE)
    assert failing() == ["workers"]


def test_it_misses_the_originals(failing, sample_drive):
    Document.objects.update(original="ab" * 32)
    assert "files" in failing()
    default_storage.save(storage_name("ab" * 32), ContentFile(b"here"))
    assert "files" not in failing()


def test_it_answers_while_the_storage_hangs(failing, monkeypatch):
    released, calls = threading.Event(), []
    monkeypatch.setattr(default_storage, "exists", lambda name: calls.append(name) or released.wait(60))
    assert "files" in failing() and "files" in failing() and len(calls) == 1
    released.set()
    assert "files" not in failing()


def test_it_misses_room_on_the_disk(failing, monkeypatch):
    monkeypatch.setattr(health, "LEAST_FREE_BYTES", 2**62)
    assert "disk" in failing()
