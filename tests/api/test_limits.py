import re
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
import requests
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import OperationalError, connection, transaction

from topictree_site.api.tokens import make_token
from topictree_site.library.models import User
from topictree_site.throttling import limits
from topictree_site.throttling.limits import Limit, TooOften, spend

THREE = Limit("test", 3, 60, "Too many.")


@pytest.fixture(autouse=True)
def usual_limits(settings):
    settings.RATE_FACTOR = 1


def passes(user, times):
    passed = 0
    for _ in range(times):
        try:
            spend(user, THREE)
            passed += 1
        except TooOften:
            pass
    return passed


def test_an_allowance_is_personal_and_grows_back_evenly(reader, editor, monkeypatch):
    now = 1_800_000_000.1
    monkeypatch.setattr(limits, "time", SimpleNamespace(time=lambda: now))
    assert (passes(reader, 5), passes(editor, 1)) == (3, 1)
    with pytest.raises(TooOften, match="Try again in 20 seconds"):
        spend(reader, THREE)
    now += 21
    assert passes(reader, 5) == 1
    now += 10_000
    assert passes(reader, 5) == 3


def test_pages_and_all_tokens_share_one_allowance(api_of, client_of, reader, collection, settings):
    settings.RATE_FACTOR = 2.5 / limits.EXPORTS.requests
    page, address = f"/c/{collection.pk}/export/download/", f"collections/{collection.pk}/export"
    assert client_of(reader).get(page).status_code == api_of(reader).get(address).status_code == 200
    for refused in (api_of(reader).get(address), client_of(reader).get(page)):
        assert (refused.status_code, "Try again in" in refused.text) == (429, True)
        assert 0 < int(refused["Retry-After"]) <= 1800


@pytest.fixture
def two_exports_and_no_workers(monkeypatch):
    monkeypatch.setenv("TOPICTREE_WORKERS", "0")
    monkeypatch.setenv("TOPICTREE_RATE_FACTOR", str(2.5 / limits.EXPORTS.requests))


def test_two_web_processes_share_one_allowance(two_exports_and_no_workers, start_command, admin, reader, collection):
    servers = [start_command("serve", "--port", 0, stdout=subprocess.PIPE) for _ in range(2)]
    sites = [re.search(r"http://127\.0\.0\.1:\d+", server.stdout.readline()).group() for server in servers]
    session = requests.Session()
    session.trust_env = False
    session.headers["Authorization"] = f"Bearer {make_token(reader, 'Test')}"
    addresses = [f"{site}/api/v1/collections/{collection.pk}/export" for site in sites] * 2
    assert [session.get(address).status_code for address in addresses] == [200, 200, 429, 429]


def test_searching_does_not_wait_for_a_long_write(transactional_db, api_of, reader, editor, collection):
    api, writing, searched = api_of(reader), threading.Event(), threading.Event()

    def write():
        with transaction.atomic():
            User.objects.filter(pk=editor.pk).update(first_name="Busy")
            writing.set()
            was_overtaken = searched.wait(20)
        connection.close()
        return was_overtaken

    with ThreadPoolExecutor(1) as pool:
        writer = pool.submit(write)
        writing.wait()
        api.read(f"collections/{collection.pk}/search", q="salary")
        searched.set()
    assert writer.result()


def test_requests_are_counted_while_the_database_is_busy_and_written_down_afterwards(reader, monkeypatch):
    def busy(execute, sql, *arguments):
        if "INSERT" in sql:
            raise OperationalError("database is locked")
        return execute(sql, *arguments)

    monkeypatch.setattr(limits, "_unwritten", {})
    assert passes(reader, 1) == 1
    with connection.execute_wrapper(busy):
        assert passes(reader, 1) == 1
    assert passes(reader, 1) == 1 and not limits._unwritten
    with connection.execute_wrapper(busy):
        assert passes(reader, 1) == 0


def test_large_uploads_are_refused_unread(api_of, editor, collection, settings):
    api, address = api_of(editor), f"collections/{collection.pk}/uploads"
    too_large = api.post(address, {}, CONTENT_LENGTH=str(2**31))
    assert (too_large.status_code, "1024 MB" in too_large.text) == (413, True)
    settings.DATA_UPLOAD_MAX_NUMBER_FILES = 1
    too_many = api.post(address, {"files": [SimpleUploadedFile(name, b"x") for name in "ab"]})
    assert (too_many.status_code, "ZIP" in too_many.text) == (413, True)
