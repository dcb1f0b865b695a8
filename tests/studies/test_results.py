import csv
import io
from xml.etree import ElementTree

import pytest
from django.urls import reverse
from django.utils.html import strip_tags

from topictree_site.studies.testing.results import Results

# Seconds by tree, person and task in the published study. A negative one was given up.
PUBLISHED = {
    "manual": [[-595, 65, 96, 329], [-270, 191, -310, 131]],
    "se": [[202, 45, 21, 226], [173, 20, 58, -456]],
    "dscore": [[32, 191, 73, -590], [58, 38, 87, 115]],
}


def table(client, study, name):
    response = client.get(reverse("study_download", args=[study.pk, name, "csv"]))
    return list(csv.DictReader(io.StringIO(b"".join(response.streaming_content).decode("utf-8-sig"))))


def test_the_published_times_give_the_published_results(
    drive, make_study, tab_of, clock, reader, editor, admin, client_of
):
    targets = [*drive["payroll"][:2], *drive["firewall"][:2]]
    study = make_study(targets, trees=3)
    for person, user in enumerate([reader, editor]):
        tab = tab_of(study, user)
        for _ in range(12):
            seconds = PUBLISHED[tab.attempt.tree.kind][person][targets.index(tab.attempt.target.document)]
            clock(45)  # reading the card is not timed
            tab.start()
            clock(abs(seconds))
            tab.find() if seconds > 0 else tab.give_up()

    results = Results(study, admin)
    assert [round(summary.mean) for summary in results.summaries] == [248, 150, 148]
    assert [summary.success for summary in results.summaries] == [5 / 8, 7 / 8, 7 / 8]
    html = client_of(admin).get(study.get_absolute_url()).text
    text = strip_tags(html)
    assert "“SE labels” was quicker in 7 of 8 cases, “Manual folders” in 1 of 8." in text
    assert "“DScore labels” was quicker in 3 of 8 cases, “SE labels” in 5 of 8." in text
    assert text.count("Too few people to tell") == 3
    assert all(f"{seconds}*" in text for seconds in (595, 270, 310, 456, 590))
    assert html.count('class="given-up"') == 5
    rows = table(client_of(admin), study, "searches")
    assert sorted(float(row["seconds"]) for row in rows if row["tree"] == "SE labels") == sorted(
        abs(seconds) for person in PUBLISHED["se"] for seconds in person
    )


@pytest.fixture
def walked(drive, make_study, tab_of, clock, make_user, staff):
    """One search of half a minute that begins with a wrong turn."""
    study = make_study([drive["payroll"][0]])
    tab = tab_of(study, make_user("zebedee", groups=[staff]))
    tab.start()
    for row in ("Network", drive["firewall"][0].title, "Office", "Pay", drive["payroll"][0].title):
        clock(6)
        tab.click(row)
    tab.start()
    tab.give_up()
    tab.client.post(reverse("finish_study", args=[study.token]), {"comment": "=1+1 <b>bold</b>"})
    return study


def test_a_wrong_turn_shows_in_the_figures_and_the_path(walked, drive, admin, client_of):
    search = table(client_of(admin), walked, "searches")[0]
    figures = ("outcome", "seconds", "backtracks_a_minute", "wrong_picks", "direct", "first_click_right")
    assert [search[name] for name in figures] == ["found", "30.0", "2.0", "1", "0", "0"]
    steps = [(row["name"], row["backtrack"], row["on_course"]) for row in table(client_of(admin), walked, "steps")]
    assert steps == [
        ("Network", "0", "0"),
        (drive["firewall"][0].title, "0", "0"),
        ("Office", "1", "1"),
        ("Pay", "0", "1"),
        (drive["payroll"][0].title, "0", "1"),
    ]
    page = client_of(admin).get(reverse("study_task", args=[walked.pk, 1]))
    assert "It lies in Office › Pay" in page.text
    assert [tree.first_clicks for tree in page.context["trees"]] == [
        [("Network", False, 1)],
        [("(no click)", False, 1)],
    ]


def test_participants_appear_under_pseudonyms_only(walked, admin, client_of):
    client, pseudonym = client_of(admin), walked.participants.get().pseudonym
    pages = [client.get(walked.get_absolute_url()).text, client.get(reverse("study_task", args=[walked.pk, 1])).text]
    for shown in [*pages, *(str(table(client, walked, name)) for name in ("searches", "steps", "participants"))]:
        assert pseudonym in shown
        assert "zebedee" not in shown


def test_a_comment_stays_text(walked, admin, client_of):
    assert "=1+1 &lt;b&gt;bold" in client_of(admin).get(walked.get_absolute_url()).text
    assert table(client_of(admin), walked, "participants")[0]["comment"] == "'=1+1 <b>bold</b>"


def test_pictures_download_before_and_after_there_are_results(walked, make_study, drive, admin, client_of):
    for name in ["times", "differences"]:
        for study, has_dots in ((walked, True), (make_study(drive["payroll"][:1]), False)):
            picture = client_of(admin).get(reverse("study_download", args=[study.pk, name, "svg"])).content
            assert bool(ElementTree.fromstring(picture).findall("{*}circle")) == has_dots
