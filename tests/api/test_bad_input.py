import json
import subprocess
import sys

import pytest

from topictree_site.api.tokens import make_token


def test_bad_bodies_are_refused_with_their_cause(api_of, editor, document):
    api, address = api_of(editor), f"documents/{document.pk}"
    before = api.read(address)
    for body, status, cause in [
        (r'{"title": "a\u0000b"}', 422, "title: Text cannot hold"),
        (r'{"tags": ["\ud800"]}', 422, "tags.0"),
        (r'{"attributes": {"\ud800": "x"}}', 422, "attributes"),
        (r'{"attributes": {"x": "\u0000"}}', 422, "U+0000"),
        (r'{"\ud800": 1}', 422, "unicode"),
        ('{"folder_id": 1e999}', 422, "folder_id"),
        ('{"titel": "x"}', 422, "titel"),
        ('{"folder_id": 99999999999999999999}', 422, "folder_id"),
        ('{"modified": "0001-01-01T00:00+10:00"}', 422, "year"),
        ('{"modified": "01/02/2024"}', 422, "2024-03-01"),
        ('{"title": ', 400, "line 1 column 11"),
        ("[" * 100_000, 400, "not valid JSON"),
        (b"\xff\xff{", 400, "not valid JSON"),
        (json.dumps({"title": "x" * 2**20}), 413, "1 MB"),
    ]:
        response = api.send("patch", address, body)
        assert (response.status_code, cause in response.json()["detail"]) == (status, True), response.text
    assert api.read(address) == before


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_json_as_windows_saves_it(api_of, editor, document, encoding):
    body = '{"title": "Größe"}'.encode(encoding)
    assert api_of(editor).send("patch", f"documents/{document.pk}", body).json()["title"] == "Größe"


def test_bad_addresses_are_refused_with_their_cause(api_of, reader, home):
    api = api_of(reader)
    for address, status, cause in [
        (f"documents/{2**64}", 422, "document_id"),
        (f"{home}/search?type=%00", 422, "U+0000"),
        (f"{home}/search?until=9999-12-31", 422, "year"),
        (f"{home}/search?q=salary&tags=x", 422, "no parameter “tags”"),
        (f"{home}/search?tag=a&tag=b", 422, "only once"),
        (f"{home}/search?q=+", 422, "Give words"),
        (f"{home}/trees/manual?node=f{2**64}", 422, "node"),
        (f"{home}/trees/manual?node=t1", 404, "no node t1"),
        (f"{home}/rebuild", 405, "POST"),
        ("collections/", 404, "slash"),
    ]:
        response = api.get(address)
        assert (response.status_code, cause in response.json()["detail"]) == (status, True), response.text


def test_schemathesis_finds_no_fault(served, admin, built, document, tmp_path):
    known = {"collection_id": built.collection_id, "document_id": document.pk}
    (tmp_path / "schemathesis.toml").write_text(
        "[parameters]\n" + "".join(f'"path.{name}" = {pk}\n' for name, pk in known.items())
    )
    options = {
        "header": f"Authorization: Bearer {make_token(admin, 'Schemathesis', may_write=True)}",
        "seed": 1,
        "max-examples": 8,
        "phases": "fuzzing",
        "generation-database": "none",
        # It would hide the document from the other requests.
        "exclude-operation-id": "put_a_document_in_the_bin",
        # No schema can say that a search needs a word, or that a folder must exist.
        "exclude-checks": "positive_data_acceptance",
    }
    arguments = [f"--{name}={value}" for name, value in options.items()]
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{served}/api/v1/openapi.json", *arguments]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (run.returncode, "passed" in run.stdout) == (0, True), run.stdout + run.stderr
