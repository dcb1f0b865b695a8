import pytest
from django.urls import resolve, reverse

from tests.access.walking import routes
from topictree_site.browse.administration.urls import urlpatterns


@pytest.mark.parametrize("method", ["get", "post"])
def test_an_editor_cannot_use_the_admins_pages(collection, editor, client_of, method):
    client = client_of(editor)
    for pattern in urlpatterns:
        url = reverse(pattern.name, kwargs=dict.fromkeys(pattern.pattern.converters, 1))
        assert getattr(client, method)(url).status_code == 403, url


def test_a_stranger_is_sent_to_sign_in(db, client):
    for name in ("home", "collections", "log"):
        assert resolve(client.get(reverse(name)).url.partition("?")[0]).url_name == "login"


def test_the_walk_knows_every_kind_of_page():
    assert {"login", "browse", "folder_access", "download"} <= {name for name, _ in routes()}
