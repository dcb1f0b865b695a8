import pytest
from django.urls import reverse
from django.utils import translation

from topictree_site.jobs.models import Job, State
from topictree_site.locale.stored import retranslate
from topictree_site.workflows import editing
from topictree_site.workflows.rebuilding import start_rebuild


@pytest.mark.parametrize(
    ("stored", "language", "shown"),
    [
        ("Reading documents", "de", "Dokumente lesen"),
        ("Dokumente lesen", "fr", "Lecture des documents"),
        ("Lecture des documents", "en", "Reading documents"),
        ("Making build 12 live", "de", "Berechnung 12 wird aktiviert"),
        ("Web: mercury wird gelöscht", "en", "Deleting Web: mercury"),
        ("Rebuilding Search", "de", "Search wird neu berechnet"),
        ("Rebuilding 100%(x)s {0}", "fr", "Régénération de 100%(x)s {0}"),
        ("Import /srv/Smith against Jones", "de", "Import von /srv/Smith against Jones"),
        ("for their meaning: 40%", "de", "nach ihrer Bedeutung: 40\u00a0%"),
        ("12,345", "de", "12.345"),
        ("a.zip: It is damaged or incomplete.", "de", "a.zip: Die Datei ist beschädigt oder unvollständig."),
        ("KeyError: 'title'", "fr", "KeyError: 'title'"),
        ("", "de", ""),
    ],
)
def test_a_stored_message_is_said_again_and_the_names_in_it_stay(stored, language, shown):
    with translation.override(language):
        assert retranslate(stored) == shown


def test_advice_after_a_message_is_translated_too():
    stored = (
        "The table shares the collection with more groups: Staff, Board. "
        "Nothing was imported. If that is meant, confirm that access may widen (--widen)."
    )
    with translation.override("de"):
        assert retranslate(stored).startswith(
            "Die Tabelle gibt die Sammlung für weitere Gruppen frei: Staff, Board. Es wurde nichts importiert."
        )


def test_each_reader_sees_a_job_in_their_own_language(sample_drive, admin, client_of):
    with translation.override("de"):
        job = start_rebuild(sample_drive, user=admin)
    Job.objects.filter(pk=job.pk).update(state=State.RUNNING, stage="Forming topics")
    client, page = client_of(admin), reverse("builds", args=[sample_drive.pk])
    french = client.get(page, headers={"Accept-Language": "fr-CH"}).text
    assert "Régénération de Handbook" in french
    assert french.split('aria-current="step"')[1].split("</li>")[0].endswith("Formation des thèmes")

    Job.objects.filter(pk=job.pk).update(state=State.FAILED, error="The collection was deleted.")
    assert "Die Sammlung wurde gelöscht." in client.get(page, headers={"Accept-Language": "de"}).text


def test_the_log_is_shown_and_searched_in_the_readers_language_but_names_stay(collection, admin, client_of):
    editing.rename_folder(admin, editing.create_folder(admin, collection.root, "Old"), "Search")
    page = client_of(admin).get(reverse("log"), {"q": "umbenannt"}, headers={"Accept-Language": "de"}).text
    assert "Ordner umbenannt" in page and "→ Search" in page
    assert "Ordner angelegt" not in page


def test_a_choice_that_was_logged_in_one_language_is_read_in_another(collection, admin, client_of):
    client = client_of(admin)
    schedule = reverse("schedule_rebuilds", args=[collection.pk])
    client.post(schedule, {"rhythm": "daily"}, headers={"Accept-Language": "de"})
    assert "→ Daily, if anything has changed" in client.get(reverse("log")).text
