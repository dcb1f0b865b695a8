import pytest
from django.urls import reverse

from topictree_site.jobs.models import Job, State


@pytest.fixture
def job(editor):
    return Job.objects.create(title="Import", user_id=editor.pk, state=State.RUNNING, stage="Storing", fraction=0.4)


def test_the_bar_shows_the_stage_and_reloads_the_page_at_the_end(job, editor, client_of):
    client, url = client_of(editor), reverse("job_progress", args=[job.pk])
    bar = client.get(url, {"stage": ["Reading", "Storing", "Filing"]}).text
    assert (bar.count('class="done"'), bar.count('aria-current="step"'), 'value="40"' in bar) == (1, 1, True)
    Job.objects.update(state=State.DONE)
    assert client.get(url)["HX-Refresh"] == "true"


def test_only_its_owner_or_an_admin_cancels_a_job(job, reader, admin, client_of):
    url = reverse("cancel_job", args=[job.pk])
    assert client_of(reader).post(url).status_code == 404
    assert not Job.objects.get().cancel_requested
    client_of(admin).post(url)
    assert Job.objects.get().cancel_requested
