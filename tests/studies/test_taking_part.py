import pytest
from django.urls import reverse

from tests.trees.conftest import notes
from topictree_site.studies.models import Design, Outcome, Step
from topictree_site.studies.testing.designing import close_study, open_study, renew_invitation
from topictree_site.workflows.editing import create_dossier


@pytest.fixture
def study(drive, make_study):
    return make_study([drive["payroll"][0], drive["firewall"][0]])


@pytest.fixture
def tab(study, tab_of, reader):
    """Looking for a payroll note in the manual tree."""
    tab = tab_of(study, reader)
    tab.start()
    return tab


def steps():
    return list(Step.objects.values_list("action", "is_backtrack"))


def test_the_link_needs_signing_in_and_the_right_to_read(study, client, client_of, outsider):
    assert client.get(study.invitation_url).url.startswith(reverse("login"))
    assert client_of(outsider).post(study.invitation_url).status_code == 404
    assert not study.participants.exists()


def test_a_replaced_link_stops_working(study, client_of, admin, reader):
    old = study.invitation_url
    renew_invitation(admin, study)
    assert [client_of(reader).get(url).status_code for url in (old, study.invitation_url)] == [404, 200]


def test_no_page_says_which_tree_it_is_or_offers_search(study, tab_of, reader, client_of):
    seen = client_of(reader).get(study.invitation_url).text
    tab = tab_of(study, reader)
    for _ in range(4):
        seen += tab.html + tab.start() + tab.everything() + tab.give_up()
    for hint in ("manual", "se labels", "dscore", 'type="search"', "/c/", study.name):
        assert hint.lower() not in seen.lower()


def test_the_tree_is_hidden_until_the_clock_runs(study, tab_of, reader, drive):
    tab = tab_of(study, reader)
    assert drive["payroll"][0].title in tab.html
    assert tab.rows == {}
    assert "HX-Refresh" in tab.post("take_step", key="f1")
    assert steps() == []


def test_the_second_person_takes_the_trees_in_the_opposite_order(study, tab_of, reader, editor):
    assert [tab_of(study, user).attempt.tree.kind for user in (reader, editor)] == ["manual", "se"]


def test_with_rotated_targets_nobody_seeks_a_document_twice(drive, make_study, tab_of, reader, editor):
    first, second = drive["payroll"][:2]
    study = make_study([first, second], design=Design.ROTATED)
    people = [tab_of(study, user).attempt.participant for user in (reader, editor)]
    assert [[(a.tree.kind, a.target.document) for a in person.attempts.all()] for person in people] == [
        [("manual", first), ("se", second)],
        [("se", first), ("manual", second)],
    ]


def test_reloading_keeps_the_open_folders_and_the_clock(study, tab_of, reader, clock, drive):
    tab = tab_of(study, reader)
    tab.start()
    tab.click("Office")
    tab.click("Pay")
    clock(20)
    tab.start()
    attempt = tab.attempt
    clock(5)
    tab.click(tab.rows[drive["payroll"][0].title])
    attempt.refresh_from_db()
    assert (attempt.outcome, attempt.seconds, len(steps())) == (Outcome.FOUND, 25, 3)


def test_a_second_tab_doubles_nothing(tab, study, tab_of, reader, drive):
    other = tab_of(study, reader)
    for row in ("Office", "Food", drive["catering"][0].title, "Pay"):
        tab.click(row)
        other.click(row)
    tab.click(drive["payroll"][0].title)
    tab.start()
    other.give_up()  # meant for the task that is over
    assert study.participants.count() == 1
    assert steps() == [("open", False), ("open", False), ("pick", False), ("open", True), ("pick", False)]
    assert [attempt.outcome for attempt in study.participants.get().attempts.all()] == [Outcome.FOUND, "", "", ""]


def test_climbing_out_is_one_backtrack_however_far(tab):
    for row, close in [("Office", False), ("Food", False), ("Food", True), ("Office", True), ("Network", False)]:
        tab.click(row, close)
    tab.click("Office")
    assert [is_backtrack for _action, is_backtrack in steps()] == [False, False, True, False, False, True]


def test_a_wrong_pick_is_told_and_the_search_goes_on(tab, drive):
    tab.click("Network")
    assert "not the one" in tab.click(drive["firewall"][3].title)
    assert tab.attempt.outcome == ""


def test_a_row_that_is_not_there_changes_nothing(tab):
    for key in ["", "f0", "f999", "d999999", "s0", "m7-100", "x1", "f" + "9" * 30, "f１"]:
        assert "Office" in tab.click(key)
        assert steps() == []


def test_a_search_that_is_left_ends_at_the_time_limit(tab, clock):
    attempt = tab.attempt
    clock(3 * 3600)
    assert "ran out" in tab.click("Office")
    attempt.refresh_from_db()
    assert (attempt.outcome, attempt.seconds) == (Outcome.TIMED_OUT, 600)


def test_closing_a_study_drops_the_search_under_way(tab, study, admin, clock):
    close_study(admin, study)
    assert "closed" in tab.click("Office")
    assert steps() == []
    clock(3600)
    open_study(admin, study)
    assert "Task 1 of 3" in tab.reload()


def test_comments_come_at_the_end_and_are_neither_lost_nor_doubled(tab, study):
    def comment(text):
        tab.client.post(reverse("finish_study", args=[study.token]), {"comment": text})
        return study.participants.get().comment

    assert comment("Too early") == ""
    for _ in range(4):
        tab.start()
        tab.give_up()
    assert [comment(text) for text in ("Good", "Good", "", "Also")] == ["Good", "Good", "Good", "Good\n\nAlso"]
    assert "Thank you" in tab.reload()


def test_long_folders_unfold_and_dossiers_open(drive, load, collection, make_study, tab_of, reader, admin):
    hives = sorted(load(notes("beekeeping", 130, folder="Hives")), key=lambda document: document.title.lower())
    create_dossier(admin, hives[0].folder, "Case file", hives[:2])
    tab = tab_of(make_study([hives[-1], hives[0]]), reader)
    tab.start()
    assert f'"d{hives[-1].pk}"' not in tab.click("Hives")
    more = tab.rows["Show more (29 left)"]
    tab.click(more)
    tab.click(more)
    assert f'"d{hives[-1].pk}"' in tab.reload()
    assert hives[1].title not in tab.rows
    assert hives[1].title in tab.click("Case file")
    assert steps() == [("open", False), ("more", False), ("open", False)]
