from collections import defaultdict

import pytest
from axe_playwright_python.sync_playwright import Axe
from selectolax.lexbor import LexborHTMLParser

from tests.pages.tour import tour
from tests.trees.conftest import load, notes  # noqa: F401
from tests.websearch.conftest import engine, serve, service, service_at, site  # noqa: F401

DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 360, "height": 740}
# The scheme changes nothing but colours, and the width changes none.
LOOKS = [
    (DESKTOP, "light", {}),
    (DESKTOP, "dark", {"runOnly": "color-contrast"}),
    (PHONE, "dark", {"rules": {"color-contrast": {"enabled": False}}}),
]
AXE = """async (rules) => {
  const options = { resultTypes: ["violations"], preload: false, ...rules };
  const { violations } = await axe.run({ exclude: [".swagger-ui"] }, options);  // Swagger UI is not ours to mend
  return violations.map(({ id, nodes }) => `${id} at ${nodes[0].target}: ${nodes[0].failureSummary}`);
}"""
OVERFLOW = """() => {
  const { scrollWidth, clientWidth } = document.documentElement;
  const spilling = [...document.querySelectorAll("button, .button, .badge, .stat, .tabs a, .card")]
    .filter((box) => box.checkVisibility() && box.scrollWidth > box.clientWidth + 2)
    .filter((box) => getComputedStyle(box).overflowX === "visible");
  return [
    ...(scrollWidth > clientWidth ? [`${scrollWidth} px wide`] : []),
    ...spilling.map((box) => `too narrow for “${box.textContent.trim().slice(0, 40)}”`),
  ];
}"""
# Much quicker than loading the page again. The scripts have run once, and do not run again.
TRANSLATE = """async (language) => {
  const answer = await fetch(location, { headers: { "Accept-Language": language } });
  const translated = new DOMParser().parseFromString(await answer.text(), "text/html");
  translated.querySelectorAll("noscript").forEach((part) => part.remove());
  document.body.replaceWith(translated.body);
  return translated.documentElement.lang;
}"""
FOR_MACHINES = (
    "value",
    "max",
    "min",
    "step",
    "width",
    "height",
    "x",
    "y",
    "d",
    "viewbox",
    "href",
    "hx-get",
    "datetime",
)


@pytest.fixture
def visits(collection, load, admin, reader, outsider, service, client_of):  # noqa: F811
    folders = {"payroll": "Office/Pay", "catering": "Office/Food", "firewall": "Network"}
    load([note for subject, folder in folders.items() for note in notes(subject, 8, folder=folder, authors=["Ida"])])
    return tour(collection, admin, reader, outsider, service, client_of, "payroll")


@pytest.mark.any_database
def test_every_page_is_accessible_fits_and_loads_without_errors(page_of, visits):
    pages, faults, script = {}, defaultdict(list), Axe().axe_script

    def note_error(message):
        is_the_status_of_an_error_page = "status of 40" in message.text and message.location["url"] == message.page.url
        if message.type == "error" and not is_the_status_of_an_error_page:
            faults[message.page.url].append(message.text)

    for user, path in visits:
        if user not in pages:
            pages[user] = page_of(user, reduced_motion="reduce")
            pages[user].on("console", note_error)
        page = pages[user]
        assert page.goto(path).status in (200, 403, 404), path
        assert page.locator(".top-bar > .languages").count() == 1, path
        page.evaluate(script)
        for viewport, scheme, rules in LOOKS:
            page.set_viewport_size(viewport)
            page.emulate_media(color_scheme=scheme)
            faults[path, viewport["width"], scheme] += page.evaluate(AXE, rules) + page.evaluate(OVERFLOW)
        for language in ("de", "fr"):
            assert page.evaluate(TRANSLATE, language) == language, path
            faults[path, language] += page.evaluate(OVERFLOW)
    assert len(visits) > 50
    assert not (found := [f"{where}: {fault}" for where in faults for fault in faults[where]]), "\n".join(found)


def test_no_localised_number_reaches_an_address_a_form_value_or_a_picture(visits, client_of, admin):
    def numbers(path, language):
        page = LexborHTMLParser(client.get(path, headers={"Accept-Language": language}).text)
        attributes = ((name.lower(), value or "") for node in page.css("*") for name, value in node.attributes.items())
        return {
            "".join(sign for sign in value if sign in ",\u00a0\u202f")
            for name, value in attributes
            if name in FOR_MACHINES and any(sign.isdigit() for sign in value)
        }

    client = client_of(admin)
    for path in (path for user, path in visits if user == admin):
        assert numbers(path, "de") == numbers(path, "fr") == numbers(path, "en"), path
