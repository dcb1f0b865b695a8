"""Keeping a result set as a collection. Its tree becomes the manual folders."""

import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import orjson
from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from clustering.settings import TreeSettings
from topictree_site.jobs.progress import JobFailed, Progress
from topictree_site.jobs.running import enqueue
from topictree_site.library import log
from topictree_site.library.collections import create_collection
from topictree_site.library.models import User
from topictree_site.websearch.models import Search
from topictree_site.websearch.outline import lineages
from topictree_site.workflows.importing.destinations import UploadDestination
from topictree_site.workflows.importing.lists import ListImporter
from topictree_site.workflows.importing.models import Report, Source
from topictree_site.workflows.importing.running import importing, job_options
from topictree_site.workflows.rebuilding import start_rebuild


@transaction.atomic
def start_saving(user: User, search: Search, name: str) -> None:
    """Raises Refused if the name is taken. Only admins can read the collection until it is shared."""
    search.saved_as = collection = create_collection(name)
    log.record(user, gettext_noop("Saved web results as a collection"), collection)
    source = Source.objects.create(collection=collection, upload_folder=collection.root)
    report = Report.objects.create(source=source, user=user)
    options = job_options(source, user)
    options["title"] = _("Save web results")
    search.saving = report.job = enqueue(save_results, {"search_id": search.pk, "report_id": report.pk}, **options)
    report.save(update_fields=["job"])
    search.save(update_fields=["saved_as", "saving"])


def save_results(progress: Progress, search_id: int, report_id: int) -> dict[str, int]:
    """The job: imports the results as any list is imported, then has the automatic trees built."""
    search = Search.objects.filter(pk=search_id).first()
    if search is None:
        raise JobFailed(_("The search was deleted before it could be saved."))
    with importing(progress, report_id) as report, tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "results.jsonl")
        path.write_bytes(b"\n".join(map(orjson.dumps, _records(search))))
        with closing(ListImporter(report, UploadDestination(report.source, search.user), progress)) as importer:
            importer.import_list(path)
    for method in ("browsing", "topological"):
        start_rebuild(report.source.collection, TreeSettings.preset(method), user=search.user)
    return {"report_id": report_id}


def _records(search: Search) -> Iterator[dict[str, object]]:
    outline = search.outline
    folders = {
        rank: "/".join(outline[index]["name"].replace("/", "-") for index in lineage)
        for heading, lineage in zip(outline, lineages(outline), strict=True)
        for rank in heading["ranks"]
    }
    for hit in search.hits.all():
        yield {
            "id": hit.url or hit.title,
            "title": hit.title,
            "tags": hit.keywords,
            "content": "\n".join(filter(None, [hit.snippet, hit.text])),
            "folder": folders[hit.rank],
            "type": "html",
        }
