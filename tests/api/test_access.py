"""Walks the OpenAPI description, so that a new endpoint is checked without being named here."""

import io
import re
import zipfile
from itertools import product

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction

from tests.sample import PLANTED, SECRET_FOLDER, documents_in, folder_at
from topictree_site.api.assembly import api as description
from topictree_site.jobs.models import Job
from topictree_site.library.models import Document, Folder
from topictree_site.trees.models import Topic
from topictree_site.workflows.binning import bin_documents
from topictree_site.workflows.editing import create_dossier
from topictree_site.workflows.importing.models import Report
from topictree_site.workflows.rebuilding import rebuild_now
from topictree_site.workflows.restricting import restrict_folder

OPERATIONS = [
    (method, path.lstrip("/"), operation)
    for path, methods in description.get_openapi_schema(path_prefix="/")["paths"].items()
    for method, operation in methods.items()
]


def answers(api):
    """The name of each operation and its answers, for the ids of what is stored."""
    folders = list(Folder.objects.values_list("pk", flat=True))
    secrets = [each.pk for each in documents_in(SECRET_FOLDER)]
    values = {
        "collection_id": [Folder.objects.first().collection_id],
        "document_id": [Document.objects.order_by("pk").first().pk, secrets[0], secrets[3], secrets[-1]],
        "upload_id": Report.objects.values_list("pk", flat=True),
        "job_id": Job.objects.values_list("pk", flat=True),
        "tree": ["manual", "se", "dscore"],
        "format": ["json", "xml", "csv", "zip"],
        "folder_id": [None, folder_at(SECRET_FOLDER).pk],
        "q": ["her", "salary"],
        "node": ["top", *(f"f{pk}" for pk in folders), *(f"t{each.key}" for each in Topic.objects.all())],
    }
    values["node"] += [f"c{each.dossier_id}" for each in Document.objects.exclude(dossier=None)[:1]]
    values["node"] += [f"s{each.dossier}" for each in Document.objects.get(pk=secrets[-1]).placements.all()]
    for method, path, operation in OPERATIONS:
        names = [each["name"] for each in operation["parameters"] if each["required"] or each["name"] in values]
        for chosen in product(*(values[name] for name in names)):
            given = dict(zip(names, chosen, strict=True))
            query = {name: value for name, value in given.items() if value and f"{{{name}}}" not in path}
            address = path.format(**given)
            with transaction.atomic():
                response = api.get(address, query) if method == "get" else api.send(method, address, {})
                body = response.getvalue()
                transaction.set_rollback(True)
            assert response.status_code < 500
            if zipfile.is_zipfile(io.BytesIO(body)):
                archive = zipfile.ZipFile(io.BytesIO(body))
                body = b"".join(name.encode() + archive.read(name) for name in archive.namelist())
            yield operation["operationId"], f"{response.headers}{body.decode(errors='replace')}".lower()


def leaks(api):
    return {name for name, text in answers(api) if any(word in text for word in PLANTED)}


def test_no_planted_word_reaches_somebody_without_access(api_of, home, admin, editor, outsider, board, run_jobs):
    api, folder, secrets = api_of(editor), folder_at(SECRET_FOLDER), documents_in(SECRET_FOLDER)
    torn = SimpleUploadedFile("Reedbed.pdf", b"%PDF-1.4 torn")
    api.post(f"{home}/uploads", {"files": [torn], "folder_id": folder.pk})
    run_jobs()
    create_dossier(admin, folder, "Reedbed case", secrets[:2])
    rebuild_now(folder.collection)
    bin_documents(admin, [secrets[3]])
    assert leaks(api) == {
        *("list_documents", "read_a_document", "edit_a_document", "read_the_text", "download_a_document"),
        *("find_similar_documents", "list_the_bin", "restore_a_document", "read_an_upload", "search_documents"),
        *("read_a_level", "find_a_document_in_every_tree", "export_a_tree"),
    }
    restrict_folder(admin, folder, [board])
    assert leaks(api) == set()
    assert api.read(home)["documents"] == sum(row["count"] or 1 for row in api.read(f"{home}/trees/se")["items"]) == 24
    run_jobs()
    rebuild_now(folder.collection)
    assert leaks(api) == leaks(api_of(outsider)) == set()


def test_what_is_hidden_answers_as_what_never_was(api_of, editor, secret_folder, document, home):
    api, hidden = api_of(editor), documents_in(SECRET_FOLDER)[0].pk
    for method, path, _operation in OPERATIONS:
        if "{document_id}" in path:
            one, other = (getattr(api, method)(path.format(document_id=pk), **_body(method)) for pk in (hidden, 99999))
            assert (one.status_code, one.text.replace(str(hidden), "99999")) == (404, other.text)
    assert api.send("patch", f"documents/{document.pk}", {"folder_id": secret_folder.pk}).status_code == 404
    file = SimpleUploadedFile("a.txt", b"a")
    assert api.post(f"{home}/uploads", {"files": [file], "folder_id": secret_folder.pk}).status_code == 404


@pytest.mark.parametrize(
    ("who", "may_write", "allowed"),
    [
        ("reader", True, {"cancel_a_job"}),
        (
            "editor",
            True,
            {"cancel_a_job", "edit_a_document", "put_a_document_in_the_bin", "restore_a_document", "upload_files"},
        ),
        ("admin", False, set()),
    ],
)
def test_roles_and_read_only_tokens(api_of, request, client, who, may_write, allowed):
    api, passed = api_of(request.getfixturevalue(who), may_write), set()
    for method, path, operation in OPERATIONS:
        address = re.sub(r"{\w+}", "1", path)
        assert client.generic(method.upper(), f"/api/v1/{address}").status_code == 401
        if method != "get" and api.send(method, address, {}).status_code != 403:
            passed.add(operation["operationId"])
    assert passed == allowed


def test_others_jobs_are_hidden(api_of, admin, editor, home):
    job = api_of(admin).send("post", f"{home}/rebuild", {}).json()["id"]
    api = api_of(editor)
    assert api.read("jobs")["items"] == []
    assert api.get(f"jobs/{job}").status_code == api.post(f"jobs/{job}/cancel").status_code == 404


def _body(method):
    return {"data": {}, "content_type": "application/json"} if method == "patch" else {}
