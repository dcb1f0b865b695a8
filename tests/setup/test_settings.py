import pytest
from django.core.exceptions import ImproperlyConfigured

from tests.setup.test_command_line import MANAGE, run
from topictree_site.deployment import database_at, redis_queue_at, storage_at


@pytest.mark.parametrize(
    ("read", "value", "advice"),
    [
        (
            lambda address: database_at(address, None),
            "mysql://ada:hunter2@localhost/site",
            "must look like postgres://",
        ),
        (redis_queue_at, ":hunter2@localhost:6379", "must look like redis://"),
        (storage_at, "files", "must look like /srv/files"),
        (storage_at, "s3://", "must look like /srv/files"),
        (storage_at, "/not/mounted", "Make it or mount it"),
    ],
)
def test_a_wrong_address_is_explained_without_its_password(read, value, advice):
    with pytest.raises(ImproperlyConfigured, match=advice) as refusal:
        read(value)
    assert "hunter2" not in str(refusal.value)


def test_an_address_keeps_its_own_options():
    database = database_at("postgres://ada:p%40ss@localhost/site?sslmode=require&connect_timeout=3", None)
    assert database["PASSWORD"] == "p@ss"
    assert (database["OPTIONS"]["sslmode"], database["OPTIONS"]["connect_timeout"]) == ("require", 3)
    assert redis_queue_at("redis://localhost/1?socket_timeout=9")["URL"].endswith("&socket_timeout=9")


@pytest.mark.parametrize(
    ("variables", "advice"),
    [
        ({"DATABASE_URL": "postgres://127.0.0.1:1/none", "TOPICTREE_FILES": "/"}, "Set TOPICTREE_SECRET_KEY"),
        ({"TOPICTREE_WORKERS": "two"}, "TOPICTREE_WORKERS must be a number"),
        ({"TOPICTREE_PROXY": "localhost"}, "TOPICTREE_PROXY must be"),
        ({"TOPICTREE_TIME_ZONE": "Zurich"}, "TOPICTREE_TIME_ZONE must be"),
    ],
)
def test_a_command_names_the_setting_that_is_wrong(tmp_path, variables, advice):
    result = run(tmp_path, MANAGE, "rebuild", **variables)
    assert result.returncode == 1 and advice in result.stderr and "Traceback" not in result.stderr


def test_the_language_can_be_chosen_without_signing_in(client, db):
    assert client.post("/language/", {"language": "de", "next": "/sign-in/"}).url == "/sign-in/"
    assert client.get("/sign-in/")["Content-Language"] == "de"
