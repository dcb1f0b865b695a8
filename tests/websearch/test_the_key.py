import logging

import pytest
from django.urls import reverse
from django.views.debug import ExceptionReporter

from tests.websearch.servers import KEY, brave, mercury
from topictree_site.websearch import models, transport
from topictree_site.websearch.services import ask
from topictree_site.websearch.services.base import ServiceError


@pytest.fixture(params=["database", "environment"])
def brave_at(request, serve, service_at, settings, monkeypatch):
    def make(respond, key=KEY):
        server = serve(respond)
        if request.param == "database":
            return service_at(server, "brave", key=key)
        settings.BRAVE_KEY = key
        monkeypatch.setattr(models, "BRAVE_ADDRESS", server.url)
        return service_at(server, "brave", key="")

    return make


def test_the_key_opens_the_service(brave_at):
    assert len(ask(brave_at(brave(mercury("https://site.test"))), "mercury", 20)[0]) == 20


def test_a_missing_key_is_named(brave_at):
    with pytest.raises(ServiceError, match="has no API key"):
        ask(brave_at(brave([]), key=""), "mercury", 20)


def test_a_service_that_echoes_the_key_shows_it_to_nobody(brave_at, client_of, editor, caplog):
    caplog.set_level(logging.DEBUG)
    service = brave_at(lambda asked: (422, {"error": {"detail": f"Bad {asked.headers['X-Subscription-Token']}"}}))
    page = client_of(editor).post(reverse("web_search"), {"q": "mercury", "service": service.pk, "wanted": 20})
    assert "rejected the search: Bad …" in page.text
    assert KEY not in page.text + caplog.text


def test_the_report_of_a_crash_lacks_the_key(brave_at, monkeypatch):
    service = brave_at(brave([]))
    monkeypatch.setattr(transport, "_body", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError) as crash:
        ask(service, "mercury", 20)
    report = ExceptionReporter(None, crash.type, crash.value, crash.tb.tb_next).get_traceback_html()
    assert "ZeroDivisionError" in report and KEY not in report
