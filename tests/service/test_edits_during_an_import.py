import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle

from tests.service.sites import DOCUMENTS, MORE, PATIENCE, admin_token, import_later, is_half_imported
from topictree_site.jobs.models import Job
from topictree_site.library.models import Collection, Document
from topictree_site.workflows.rebuilding import start_rebuild


def test_every_edit_is_saved_while_an_import_and_a_rebuild_run(site, large_drive):
    web = site.serve(TOPICTREE_WORKERS="2").ready(admin_token())
    documents = cycle(list(Document.objects.values_list("pk", flat=True)))
    jobs = [import_later(large_drive), start_rebuild(Collection.objects.get(), afresh=True)]
    busy = Job.objects.active().filter(pk__in=[job.pk for job in jobs])
    titles, overlapped = {}, False

    def edit(pk):
        titles[pk] = f"{titles.get(pk, 'Edited')} again"
        return web.api("PATCH", f"documents/{pk}", json={"title": titles[pk]}).status_code

    with ThreadPoolExecutor() as pool:
        deadline = time.monotonic() + PATIENCE
        while busy.exists():
            assert time.monotonic() < deadline, "the edits keep the jobs from ending"
            assert list(pool.map(edit, [next(documents), next(documents)])) == [200, 200]
            overlapped = overlapped or is_half_imported()
            time.sleep(0.05)
    assert overlapped
    site.assert_sound(DOCUMENTS + MORE)
    assert dict(Document.objects.filter(pk__in=titles).values_list("pk", "title")) == titles
