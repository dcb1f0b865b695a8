"""The settings, the proxy and the units are taken from docs/deploying.md."""

import re
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import pytest
from django.conf import settings
from requests.adapters import HTTPAdapter

from tests.conftest import PASSWORD
from tests.servers import Server, free_port, require
from tests.service.sites import PATIENCE, Site, Web, add_person, admin_token, only_on

MANUAL = (settings.BASE_DIR / "docs" / "deploying.md").read_text(encoding="utf-8")
FILES = dict(re.findall(r"```\w+\n# ([^\n]+)\n(.*?)```", MANUAL, re.DOTALL))
ONE_MACHINE, MORE = "/etc/topictree.env", "more of /etc/topictree.env"


def variables(name, **replaced):
    found = dict(line.split("=", 1) for line in FILES[name].splitlines())
    found.pop("TOPICTREE_DATA", None)
    assert replaced.keys() <= found.keys()
    return found | replaced


def check_deploy(site):
    return site.start("check", "--deploy", "--fail-level", "WARNING").wait(PATIENCE)


def test_the_deployment_checks_find_nothing_on_one_machine(tmp_path):
    site = Site(tmp_path, TOPICTREE_SECRET_KEY="", **variables(ONE_MACHINE))
    assert check_deploy(site) == 0 and "no issues (0 silenced)" in site.log


def test_the_deployment_checks_find_nothing_on_several(tmp_path, postgresql, redis, s3):
    more = variables(MORE, DATABASE_URL=postgresql.url, REDIS_URL=redis.url) | s3.environment
    site = Site(tmp_path, **variables(ONE_MACHINE), **more)
    assert check_deploy(site) == 0 and "no issues (0 silenced)" in site.log


def test_the_deployment_checks_miss_the_proxy_and_shared_files(tmp_path, redis):
    site = Site(tmp_path, REDIS_URL=redis.url, **variables(ONE_MACHINE, TOPICTREE_PROXY=""))
    assert check_deploy(site) == 1 and "Set TOPICTREE_PROXY" in site.log and "Set TOPICTREE_FILES" in site.log


@pytest.mark.parametrize("name", ["topictree.service", "topictree-worker@.service"])
def test_systemd_accepts_the_unit(tmp_path, name):
    unit = tmp_path / name.replace("@", "@1")
    unit.write_text(FILES[f"/etc/systemd/system/{name}"].replace("/opt/topictree/bin/topictree", sys.executable))
    result = subprocess.run([require("systemd-analyze"), "verify", unit], capture_output=True, text=True)
    assert result.returncode == 0 and "topictree" not in result.stderr, result.stderr


@pytest.fixture
def behind_nginx(site, tmp_path):
    plain, secure, inner = free_port(), free_port(), free_port()
    url = f"https://localhost:{secure}"
    certify = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out fullchain.pem"
    naming = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"]
    subprocess.run([require("openssl"), *certify.split(), *naming], cwd=tmp_path, check=True, capture_output=True)
    servers = FILES["/etc/nginx/conf.d/topictree.conf"]
    for documented, here in {
        "listen 80": f"listen 127.0.0.1:{plain}",
        "listen 443": f"listen 127.0.0.1:{secure}",
        ":8000": f":{inner}",
        "https://docs.example.com": url,
        "docs.example.com": "localhost",
        "/etc/ssl/topictree": str(tmp_path),
        "/var/log/nginx": str(tmp_path),
    }.items():
        servers = servers.replace(documented, here)
    scratch = "".join(f"{use}_temp_path {tmp_path};" for use in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    whole = f"daemon off; master_process off; user root; pid pid; events {{}} http {{ {scratch} {servers} }}"
    (tmp_path / "nginx.conf").write_text(whole)
    site.environment |= variables(ONE_MACHINE, TOPICTREE_URL=url) | {"TOPICTREE_UPLOAD_MB": "20"}
    direct = site.serve(inner).ready()

    def client_at(address):
        web = Web(direct.process, url)
        web.client.verify = str(tmp_path / "fullchain.pem")
        adapter = HTTPAdapter()
        adapter.init_poolmanager(1, 1, source_address=(address, 0))
        web.client.mount("https://", adapter)
        return web

    with Server([require("nginx"), "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"], secure):
        yield client_at, direct, f"http://127.0.0.1:{plain}"


@only_on("sqlite")
def test_the_site_works_behind_nginx(behind_nginx, tmp_path):
    client_at, direct, plain = behind_nginx
    add_person("ada")
    ada, guesser = client_at("127.0.0.2"), client_at("127.0.0.3")
    assert direct.client.get(f"{plain}/c/1/", allow_redirects=False).headers["Location"] == f"{ada.url}/c/1/"

    # Whatever address the guesser claims to have, the lock falls on the true one alone.
    claims = ({"X-Forwarded-For": f"127.0.0.{number}"} for number in (2, 4, 5, 6, 7))
    assert [guesser.sign_in("ada", "wrong", headers=claim).status_code for claim in claims] == [200] * 4 + [429]
    assert ada.sign_in("ada", PASSWORD).status_code == 302
    assert guesser.sign_in("ada", PASSWORD).status_code == 429
    assert [cookie.secure for cookie in ada.client.cookies] == [True, True]
    page = ada.client.get(f"{ada.url}/")
    assert (page.status_code, page.url) == (200, f"{ada.url}/c/1/")
    assert page.headers["Strict-Transport-Security"].startswith("max-age=31536000")

    ada.ready(admin_token())
    assert ada.upload({"large.bin": bytes(12 * 2**20)}).status_code == 202
    assert ada.api("PATCH", "documents/1", data=bytes(12 * 2**20)).status_code == 413
    with socket.create_connection(("127.0.0.1", urlsplit(direct.url).port), PATIENCE) as connection:
        connection.sendall(b"POST /uploads/ HTTP/1.1\r\nContent-Length: %d\r\n\r\n" % (29 * 2**20))
        assert b" 413 " in connection.recv(100)

    ada.client.get(f"{ada.url}/welcome/MQ/a-secret/")
    ada.health()
    log = (tmp_path / "topictree.log").read_text()
    assert "/c/1/" in log and "a-secret" not in log
