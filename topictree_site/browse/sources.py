"""Pages for a collection's sources, and the report of each import."""

import tempfile
from pathlib import Path
from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.utils.translation import gettext, gettext_noop
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from topictree_site.library import log
from topictree_site.library.errors import Refused
from topictree_site.library.folder_groups import FolderGroups
from topictree_site.library.folders import trails
from topictree_site.library.guards import Request, admin_required, editor_required
from topictree_site.library.models import Collection, Document
from topictree_site.library.search.similar import suggest_folder
from topictree_site.workflows.importing.access import read_access_table
from topictree_site.workflows.importing.models import Report, Source
from topictree_site.workflows.importing.running import checked_path, start_import

_ROWS_A_PAGE = 50


class SourceForm(forms.ModelForm):
    path = forms.CharField(
        label=_("Path on the server"),
        help_text=_("A folder, a ZIP file, a table or JSON Lines. It is only ever read."),
    )

    access = forms.FileField(
        label=_("Table of folders and groups"),
        help_text=_("Optional. A CSV or XLSX file with the columns “folder” and “groups” says who may read what."),
        required=False,
    )
    widen = forms.BooleanField(label=_("The table may give stored documents more readers"), required=False)

    class Meta:
        model = Source
        fields = ["path", "every_hours", "shown_as", "date_order"]
        help_texts = {
            "every_hours": _("Only new and changed files are read. Edits made here are kept."),
            "shown_as": _(
                "Optional, such as \\\\files\\company or S:\\. Each document then shows a path "
                "that works on people's own computers."
            ),
            "date_order": _("Matters only for tables and JSON Lines."),
        }

    def clean_path(self) -> str:
        # Windows puts quotation marks around a path that is copied.
        typed = self.cleaned_data["path"].strip('"')
        if typed == self.instance.path:
            return typed
        try:
            found = str(checked_path(typed))
        except Refused as error:
            raise forms.ValidationError(str(error)) from error
        if self.instance.collection.sources.filter(path=found, upload_folder=None).exists():
            raise forms.ValidationError(_("This is already a source of the collection."))
        return found

    def clean_access(self) -> FolderGroups | None:
        if not (upload := self.cleaned_data["access"]):
            return None
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(folder, upload.name[-60:])
            with copy.open("wb") as file:
                file.writelines(upload.chunks())
            try:
                return read_access_table(copy)
            except Refused as error:
                raise forms.ValidationError(str(error)) from error


def _form(request: Request, source: Source) -> SourceForm:
    return SourceForm(request.POST or None, request.FILES or None, instance=source)


def _source(request: Request, pk: int) -> Source:
    collections = Collection.objects.visible_to(request.user)
    return get_object_or_404(Source, pk=pk, collection__in=collections, upload_folder=None)


@admin_required
def sources(request: Request, collection_id: int) -> HttpResponse:
    collection = get_object_or_404(Collection.objects.visible_to(request.user), pk=collection_id)
    form = _form(request, Source(collection=collection))
    if form.is_valid():
        return _save_and_import(request, form, gettext_noop("Added a source"))
    reports = Report.objects.filter(source__collection=collection).for_listing()
    context = {
        "collection": collection,
        "form": form,
        "sources": collection.sources.filter(upload_folder=None),
        "page": Paginator(reports, 20).get_page(request.GET.get("page")),
    }
    return render(request, "importing/sources.html", context)


@admin_required
def source(request: Request, pk: int) -> HttpResponse:
    source = _source(request, pk)
    form = _form(request, _source(request, pk))
    if form.is_valid():
        return _save_and_import(request, form, gettext_noop("Changed a source"))
    documents = Document.objects.filter(source=source.pk)
    gone = documents.visible_to(request.user).exclude(gone_at=None).order_by("-gone_at", "pk")
    context: dict[str, Any] = {
        "collection": source.collection,
        "source": source,
        "form": form,
        "reports": source.reports.for_listing(),
        "has_documents": documents.exists(),
        "page": Paginator(gone, _ROWS_A_PAGE).get_page(request.GET.get("page")),
    }
    return render(request, "importing/source.html", context)


@transaction.atomic
def _save_and_import(request: Request, form: SourceForm, action: str) -> HttpResponse:
    source = form.save()
    wishes = {name: form.cleaned_data[name] for name in ("access", "widen")}
    log.record(request.user, action, source.collection, source.path)
    return redirect("import_report", start_import(source, request.user, **wishes).pk)


@admin_required
@require_POST
def import_again(request: Request, pk: int) -> HttpResponse:
    report = start_import(_source(request, pk), request.user, retry="retry" in request.POST)
    return redirect("import_report", report.pk)


@admin_required
@require_POST
def remove_source(request: Request, pk: int) -> HttpResponse:
    source = _source(request, pk)
    if Document.objects.filter(source=pk).exists() or source.reports.unfinished().exists():
        messages.error(request, gettext("A source can be removed only while it has no documents."))
    else:
        log.record(request.user, gettext_noop("Removed a source"), source.collection, source.path)
        source.delete()
    return redirect("sources", source.collection_id)


@editor_required
def import_report(request: Request, pk: int) -> HttpResponse:
    report = get_object_or_404(Report.objects.visible_to(request.user), pk=pk)
    problems = report.problems_for(request.user)
    context = {
        "collection": report.source.collection,
        "report": report,
        "page": Paginator(problems, _ROWS_A_PAGE).get_page(request.GET.get("page")),
        "arrivals": _arrivals(request, report) if report.source.is_upload and report.finished_at else [],
    }
    return render(request, "importing/report.html", context)


def _arrivals(request: Request, report: Report) -> list[dict[str, Any]]:
    """The first new documents. Each that came without a folder has that of its neighbours, if it is another."""
    visible = Document.objects.visible_to(request.user).filter(pk__in=report.arrivals)
    documents = list(visible.select_related("text").by_title())
    loose = [document for document in documents if document.folder_id == report.source.upload_folder_id]
    suggested = {document.pk: suggest_folder(document, request.user) for document in loose}
    paths = trails(filter(None, suggested.values()))
    return [
        {"document": document, "folder": folder, "trail": paths[folder.pk]}
        if (folder := suggested.get(document.pk)) and folder.pk != document.folder_id
        else {"document": document}
        for document in documents
    ]


urlpatterns = [
    path("c/<int:collection_id>/sources/", sources, name="sources"),
    path("sources/<int:pk>/", source, name="source"),
    path("sources/<int:pk>/import/", import_again, name="import_again"),
    path("sources/<int:pk>/remove/", remove_source, name="remove_source"),
    path("imports/<int:pk>/", import_report, name="import_report"),
]
