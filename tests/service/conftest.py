"""These tests bring their own databases, whichever the rest of the suite runs on."""

import shutil
from functools import cache

import pytest

from tests.service.sites import DOCUMENTS, MORE, Site, write_drive


@pytest.fixture(autouse=True)
def any_database(django_db_blocker):
    with django_db_blocker.unblock():
        yield


@pytest.fixture(scope="session")
def model_site(tmp_path_factory, request):
    """A site with documents and a live tree, made once for each database, to be copied."""

    @cache
    def made_on(database):
        site = Site(tmp_path_factory.mktemp("model"))
        if database == "postgresql":
            site.environment["DATABASE_URL"] = request.getfixturevalue("postgresql_server").new_database()
        site.run("import", write_drive(site.folder / "drive", DOCUMENTS))
        site.run("rebuild")
        return site

    return made_on


@pytest.fixture(params=["sqlite", "postgresql"])
def site(request, model_site, tmp_path, any_database):
    model, site = model_site(request.param), Site(tmp_path)
    shutil.copytree(model.data, site.data)
    if address := model.environment.get("DATABASE_URL"):
        site.environment["DATABASE_URL"] = request.getfixturevalue("postgresql_server").new_database(like=address)
    with site.as_default():
        yield site
    site.stop()


@pytest.fixture(scope="session")
def large_drive(tmp_path_factory):
    """More files than an import stores at once."""
    return write_drive(tmp_path_factory.mktemp("large"), MORE, "memo")
