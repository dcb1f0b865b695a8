from django.urls import reverse

from tests.access.walking import Walk, routes
from topictree_site.workflows.rebuilding import rebuild_now

TOO_LARGE = 10**20
NUMBERS = {"pk", "key", "number", "position", "collection_id", "version_id"}


def test_no_page_fails_on_a_number_that_the_database_cannot_hold(sample_drive, admin, client_of):
    rebuild_now(sample_drive)
    client, walk, statuses = client_of(admin), Walk(), {}
    client.raise_request_exception = False
    for name, parameters in set(routes()):
        usual = {parameter: next(iter(walk.values(parameter))) for parameter in parameters}
        for parameter in NUMBERS.intersection(parameters) if not name.startswith("api:") else ():
            url = reverse(name, kwargs=usual | {parameter: TOO_LARGE})
            status = client.get(url).status_code
            statuses[url] = client.post(url).status_code if status == 405 else status
    assert len(statuses) > 50
    assert {url: status for url, status in statuses.items() if status != 404} == {}
