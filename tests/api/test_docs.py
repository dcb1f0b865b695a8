import json
import os
import re
import shutil
import subprocess

import pytest
from django.conf import settings

from topictree_site.api.assembly import api
from topictree_site.api.tokens import make_token
from topictree_site.library.models import Document
from topictree_site.throttling import limits
from topictree_site.websearch.searching import WEB_SEARCHES
from topictree_site.websearch.site_results import ORGANISING

DOCS = (settings.BASE_DIR / "docs" / "api.md").read_text(encoding="utf-8")


def test_the_examples_work(served, sample_drive, worker, admin, tmp_path):
    if not all(map(shutil.which, ("bash", "curl", "jq"))):
        pytest.skip("The examples need bash, curl and jq")
    script = "\n".join(re.findall(r"```sh\n(.*?)```", DOCS, re.DOTALL))
    environment = os.environ | {"SITE": served, "TOKEN": make_token(admin, "Docs", may_write=True)}
    command = ["bash", "-euo", "pipefail", "-c", script]
    run = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=120)
    assert (run.returncode, run.stderr) == (0, "")
    assert (tmp_path / "copy.txt").read_bytes() == (tmp_path / "travel.txt").read_bytes()
    titles = Document.objects.order_by("pk").values_list("title", flat=True)
    assert (tmp_path / "titles.txt").read_text().splitlines() == list(titles)
    (hit,) = json.loads((tmp_path / "hits.json").read_text())["items"]
    assert hit["places"]["manual"][0]["name"] == "Policies"
    assert "Travel policy" in (tmp_path / "tree.csv").read_text()


def test_the_table_lists_exactly_the_endpoints():
    paths = api.get_openapi_schema(path_prefix="/")["paths"]
    endpoints = {f"{method.upper()} {path}" for path, methods in paths.items() for method in methods}
    assert set(re.findall(r"^\| `([A-Z]+ /\S+)`", DOCS, re.MULTILINE)) == endpoints


def test_the_table_lists_exactly_the_limits():
    periods = {limits.MINUTE: "a minute", limits.HOUR: "an hour"}
    known = [ORGANISING, WEB_SEARCHES, *(each for each in vars(limits).values() if isinstance(each, limits.Limit))]
    table = (settings.BASE_DIR / "docs" / "security.md").read_text(encoding="utf-8")
    listed = re.findall(r"^\| .+ \| (\d+) (an? \w+) \|", table, re.MULTILINE)
    assert sorted(listed) == sorted((str(each.requests), periods[each.seconds]) for each in known)
