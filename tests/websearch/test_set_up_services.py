import pytest
from django.urls import reverse

from tests.websearch.servers import KEY
from topictree_site.library.models import Change
from topictree_site.websearch.models import BRAVE_ADDRESS, Service

BRAVE = {"name": "Brave", "address": "https://brave.test/search", "key": KEY}


@pytest.fixture
def client(client_of, admin):
    return client_of(admin)


@pytest.fixture
def brave(client):
    client.post(reverse("web_new_service", args=["brave"]), BRAVE)
    return Service.objects.get()


def test_a_new_service_is_off_until_it_is_turned_on(client, brave):
    assert not client.get(reverse("web_new_service", args=["mediawiki"])).context["form"]["is_on"].value()
    assert not brave.is_on
    client.post(reverse("web_switch_service", args=[brave.pk]), {"turn": "on"})
    assert Service.objects.get().is_on
    assert Change.objects.filter(action="Turned a search service on").exists()


def test_the_key_is_never_shown_or_logged(client, brave):
    url = reverse("web_edit_service", args=[brave.pk])
    pages = [client.get(url), client.post(url, BRAVE | {"name": ""}), client.get(reverse("web_services"))]
    assert brave.key == KEY
    assert [page.status_code for page in pages] == [200] * 3
    assert KEY not in "".join(page.text for page in pages) + str(list(Change.objects.values()))


def test_an_empty_key_keeps_the_stored_one_unless_the_address_changes(client, brave):
    url = reverse("web_edit_service", args=[brave.pk])
    client.post(url, BRAVE | {"key": "", "name": "Renamed"})
    assert "Enter the key again" in client.post(url, BRAVE | {"key": "", "address": "https://other.test"}).text
    assert Service.objects.values_list("name", "key", "address").get() == ("Renamed", KEY, BRAVE["address"])


def test_a_key_from_the_environment_is_not_stored_and_goes_to_brave_alone(client, brave, settings):
    settings.BRAVE_KEY = "from-the-environment"
    url, own = reverse("web_edit_service", args=[brave.pk]), BRAVE | {"address": BRAVE_ADDRESS, "key": ""}
    assert Service.objects.get().secret == KEY
    assert "Leave this empty: the server" in client.post(url, own | {"key": "typed"}).text
    assert client.post(url, own).status_code == 302
    assert (Service.objects.get().key, Service.objects.get().secret) == ("", "from-the-environment")
    assert "from-the-environment" not in client.get(url).text
    assert "This service needs a key" in client.post(url, BRAVE | {"key": ""}).text


@pytest.mark.parametrize(
    ("kind", "fields", "wrong"),
    [
        ("brave", {"key": ""}, "key"),
        ("brave", {"key": "clé"}, "key"),
        ("mediawiki", {}, "contact"),
        ("searxng", {"address": "search.test"}, "address"),
        ("searxng", {"address": "https://search.test/?q=x"}, "address"),
    ],
)
def test_a_service_that_could_not_work_is_refused(client, kind, fields, wrong):
    assert list(client.post(reverse("web_new_service", args=[kind]), BRAVE | fields).context["form"].errors) == [wrong]


@pytest.mark.parametrize("view", ["web_edit_service", "web_switch_service", "web_remove_service"])
def test_only_admins_change_services(client_of, editor, brave, view):
    assert client_of(editor).post(reverse(view, args=[brave.pk]), {"turn": "on"}).status_code == 403
