from dataclasses import replace

import pytest

from clustering.builder import build_tree
from clustering.dossiers import find_version
from clustering.settings import Corrections, TreeSettings
from tests.builder.notes import dossiers, note, notes_on

OFFER = (
    "We offer to renovate the north wing within twelve weeks. The work covers new windows, floor heating and fresh "
    "paint in every room. Our crew starts early and leaves the corridors clear. Waste is sorted and taken away each "
    "evening. Payment is due in three parts, the last after your inspection. The offer stands for thirty days."
)
EDITED = OFFER.replace("twelve", "ten").replace("Our crew starts early and", "The team").replace("thirty", "sixty")
INVOICE = "Invoice {} for {}. Thank you for your order. Please pay {} francs within thirty days to our usual account."
BACKGROUND = notes_on("payroll", 12) + notes_on("firewall", 12)


@pytest.mark.parametrize(
    ("title", "content"),
    [
        ("Offer", OFFER),
        ("Offer", EDITED),
        ("offer v2 final", EDITED),
        ("Offer_FINAL (2)", EDITED),
        ("Copy of Offer", OFFER),
        ("Offer with remarks from legal", EDITED),
        ("Renovation proposal", OFFER.replace(". ", ".\n")),
        ("Offer", ". ".join(OFFER.split(". ")[::-1])),
    ],
)
def test_versions_share_a_dossier_with_the_newest_first(title, content):
    old = note("old", "Offer", OFFER, "2024-01-01", tags=["sales"], authors=["Sales Team"])
    new = note("new", title, content, "2024-02-01")
    assert dossiers(build_tree([*BACKGROUND, old, new])) == [["new", "old"]]
    assert find_version(new, [*BACKGROUND, old], TreeSettings()) == "old"


@pytest.mark.parametrize(
    "titles", [("Invoice", "Invoice"), ("Invoice 10231", "Invoice 10232"), ("Invoice", "Invoice v2")]
)
def test_two_customers_invoices_stay_apart(titles):
    first = note("a", titles[0], INVOICE.format(10231, "Northwind Traders", 120))
    second = note("b", titles[1], INVOICE.format(10232, "Contoso Mills", 480))
    assert dossiers(build_tree([*BACKGROUND, first, second])) == []


def as_file(name, title, content):
    return replace(note(name, title, content), filename=name)


PRINTED = ". Page footer. ".join(OFFER.upper().replace("NORTH WING", "NORTHWING").split(". ")[::-1])


@pytest.mark.parametrize(
    ("name", "content"), [("offer.pdf", PRINTED), ("Offer v2 final.docx", EDITED), ("offer.odt", EDITED)]
)
def test_files_named_as_versions_share_a_dossier_whatever_their_titles(name, content):
    old, new = as_file("offer.docx", "Introduction", OFFER), as_file(name, "Harbour Works", content)
    assert [set(each) for each in dossiers(build_tree([*BACKGROUND, old, new]))] == [{"offer.docx", name}]
    assert find_version(new, [*BACKGROUND, old], TreeSettings()) == "offer.docx"


@pytest.mark.parametrize(
    ("name", "title", "content"),
    [
        ("OFFER.docx", "Harbour Works", EDITED),
        ("offer.pdf", "Offer 18", EDITED),
        ("offer.pdf", "Offer 17", "For Contoso Mills. " + OFFER),
        ("offer.pdf", "Harbour Works", "We offer to renovate the north wing."),
    ],
    ids=["same name", "series", "other customer", "excerpt"],
)
def test_a_shared_file_name_alone_makes_no_dossier(name, title, content):
    old = as_file("offer.docx", "Offer 17", "For Northwind Traders. " + OFFER)
    assert dossiers(build_tree([*BACKGROUND, old, as_file(name, title, content)])) == []


def test_doubtful_pairs_lie_in_one_topic():
    first = note("a", "Offer", "For Northwind payroll. " + OFFER.replace("work", "Payroll"))
    second = note("b", "Offer", "For Contoso firewall. " + OFFER.replace("work", "Firewall"))
    tree = build_tree([*BACKGROUND, first, second])
    places = dict(tree.placements())
    assert (dossiers(tree), places["a"]) == ([], places["b"])


def test_the_same_description_under_titles_of_one_series_is_no_version():
    resources = [note("a", "libfoo1: widget library", OFFER), note("b", "libfoo-dev: widget library", OFFER)]
    assert dossiers(build_tree(resources)) == []


def test_without_dates_the_version_in_the_title_decides():
    resources = [note(title, title, OFFER) for title in ("Offer v2", "Offer", "Offer v10", "Offer final")]
    assert dossiers(build_tree(resources)) == [["Offer final", "Offer v10", "Offer v2", "Offer"]]


def test_a_threshold_of_zero_joins_exact_copies_only():
    resources = [note("a", "Offer", OFFER), note("b", "Offer", OFFER), note("c", "Offer", EDITED)]
    assert dossiers(build_tree(resources, TreeSettings(dossier_threshold=0))) == [["a", "b"]]


@pytest.mark.parametrize("method", ["browsing", "published"])
def test_people_can_join_and_separate(method):
    resources = [*BACKGROUND, note("a", "Offer", OFFER), note("b", "Offer", OFFER)]
    corrections = Corrections(joined=[["firewall-0-1", "payroll-0-1", "gone"]], separated=["a"])
    tree = build_tree(resources, TreeSettings.preset(method, dossier_threshold=0.01), corrections=corrections)
    assert list(map(sorted, dossiers(tree))) == [["firewall-0-1", "payroll-0-1"]]
