"""Each route is sent a form with everything in it. Whatever it then changes needs a CSRF token, and is logged."""

import re
from uuid import uuid4

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection, transaction
from django.urls import reverse

from tests.access.walking import Walk, routes
from tests.sample import SECRET_FOLDER, documents_in, folder_at
from topictree_site.api.tokens import make_token
from topictree_site.jobs.models import Job, State
from topictree_site.library.models import Change
from topictree_site.studies.choices import tree_choices
from topictree_site.studies.models import Design, Study
from topictree_site.studies.testing.designing import create_study
from topictree_site.websearch.models import Service
from topictree_site.workflows.curation import ban_word
from topictree_site.workflows.editing import create_dossier
from topictree_site.workflows.rebuilding import rebuild_now

WRITE = re.compile(r'\s*(?:INSERT (?:OR \w+ )?INTO|UPDATE|DELETE FROM) "?(\w+)')
BOOKKEEPING = {"throttling_allowance", "django_session", "importing_stagedfile"}
PRIVATE_ROUTES = {"logout", "web_forget"}  # what somebody searched for is theirs alone


def tables_written(request):
    tables = set()

    def note(execute, sql, *arguments):
        tables.update(WRITE.findall(sql)[:1] if WRITE.match(sql) else ())
        return execute(sql, *arguments)

    with connection.execute_wrapper(note):
        request()
    return tables - BOOKKEEPING


def test_it_is_logged_with_who_made_it(sample_drive, admin, reader, client_of):
    create_dossier(admin, folder_at(SECRET_FOLDER), "Case")
    rebuild_now(sample_drive)
    ban_word(admin, sample_drive, "toner")
    study = Study(collection=sample_drive, name="Study", design=Design.SAME)
    create_study(admin, study, list(tree_choices(sample_drive).values())[:2], 1)
    Service.objects.create(kind="searxng", name="Finder", address="https://search.example.org")
    make_token(admin, "Scanner")
    Job.objects.update(state=State.QUEUED)  # so that they can be cancelled
    client, walk, last = client_of(admin), Walk(), Change.objects.latest("pk").pk
    form = {"name": "New", "title": "New", "username": "new", "role": "reader", "word": "router", "days": 30}
    form |= {"rhythm": "daily", "tree": "se", "batch": uuid4(), "folder": folder_at("IT").pk}
    form |= {"every_hours": 0, "is_active": True, "add": reader.pk}

    changing, unlogged = set(), {}
    for name, parameters in set(routes()):
        if name in PRIVATE_ROUTES or name.startswith("api:"):  # the API calls the same functions
            continue
        for url in walk.urls(name, parameters):
            for more in ({}, {"document": documents_in("IT/Network")[0].pk}):
                sent = form | more | {"files": SimpleUploadedFile("note.txt", b"A note")}
                with transaction.atomic():
                    if tables := tables_written(lambda url=url, sent=sent: client.post(url, sent)):
                        changing.add(name)
                        if not Change.objects.filter(pk__gt=last, username="admin").exists():
                            unlogged[name] = tables
                    transaction.set_rollback(True)
    assert unlogged == {}
    assert {"upload", "import_again", "schedule_rebuilds", "cancel_job", "revoke_token", "new_folder"} <= changing


def test_no_route_takes_a_post_without_the_csrf_token(sample_drive, admin, client_of):
    rebuild_now(sample_drive)
    client, walk = client_of(admin), Walk()
    client.handler.enforce_csrf_checks = True
    statuses = {name: client.post(next(walk.urls(name, parameters))).status_code for name, parameters in routes()}
    assert {name: status for name, status in statuses.items() if status != 403 and not name.startswith("api:")} == {}
    assert {status for name, status in statuses.items() if name.startswith("api:") and "openapi" not in name} <= {
        401,
        404,
        405,
    }


@pytest.mark.parametrize(("method", "route"), [("post", "new_folder"), ("post", "rebuild"), ("get", "scattered")])
def test_costly_pages_are_limited_for_each_person(collection, admin, make_user, client_of, settings, method, route):
    settings.RATE_FACTOR = 0.001  # one request of each kind
    clients = [client_of(admin)] * 2 + [client_of(make_user("other", admin.role))]
    answers = [getattr(client, method)(reverse(route, args=[collection.pk])) for client in clients]
    assert [answer.status_code == 429 for answer in answers] == [False, True, False]
    assert int(answers[1]["Retry-After"]) > 0
