"""The page on which editors drop files, a folder or a ZIP file."""

from typing import Any
from uuid import uuid4

from django import forms
from django.conf import settings
from django.db.models.functions import Length
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from topictree_site.library.errors import Refused
from topictree_site.library.folders import trails
from topictree_site.library.guards import Request, editor_required
from topictree_site.library.models import Collection, Folder
from topictree_site.workflows.importing.models import DateOrder, Report
from topictree_site.workflows.importing.uploads import stage, start_upload

_OFFERED_FOLDERS = 300
_RECENT_UPLOADS = 5


class PieceForm(forms.Form):
    """The script sends a large upload in pieces, and says where and when each file was saved."""

    batch = forms.UUIDField(widget=forms.HiddenInput, initial=uuid4)
    about = forms.JSONField(widget=forms.HiddenInput, required=False)

    def clean_about(self) -> list[tuple[str, float]]:
        try:
            about = self.cleaned_data["about"] or []
            return [(str(path), float(int(seconds))) for path, seconds in about]
        except (TypeError, ValueError, OverflowError) as error:
            raise forms.ValidationError(_("The list of files is not valid.")) from error


class UploadForm(PieceForm):
    folder = forms.ModelChoiceField(Folder.objects.none(), label=_("Into the folder"))
    as_list = forms.BooleanField(
        label=_("The file is a table that lists documents"),
        help_text=_("Each row of a CSV, TSV or XLSX file becomes a document."),
        required=False,
    )
    date_order = forms.ChoiceField(label=_("Dates such as 01/02/2024"), choices=DateOrder, required=False)

    def __init__(self, request: Request, collection: Collection) -> None:
        asked = request.POST.get("folder") or request.GET.get("folder", "")
        super().__init__(request.POST or None, initial={"folder": asked})
        visible = Folder.objects.visible_to(request.user).filter(collection=collection)
        field: Any = self.fields["folder"]
        field.queryset = visible
        # A drive can have more folders than a list can show: the highest, and the one asked for.
        offered = {*visible.order_by(Length("ancestry"), "pk")[:_OFFERED_FOLDERS]}
        if asked.isdecimal() and len(asked) < 19:
            offered.update(visible.filter(pk=asked))
        names = {pk: [each.name for each in trail] for pk, trail in trails(offered).items()}
        field.widget.choices = [
            (pk, " / ".join(names[pk]) or collection.name)
            for pk in sorted(names, key=lambda pk: [name.casefold() for name in names[pk]])
        ]


@editor_required
def upload(request: Request, collection_id: int) -> HttpResponse:
    collection = get_object_or_404(Collection.objects.visible_to(request.user), pk=collection_id)
    form = UploadForm(request, collection)
    if form.is_valid():
        _stage_files(request, form)
        chosen = form.cleaned_data
        try:
            report = start_upload(
                request.user,
                chosen["batch"],
                chosen["folder"],
                as_list=chosen["as_list"],
                date_order=chosen["date_order"],
            )
        except Refused as error:
            form.add_error(None, str(error))
        else:
            return redirect("import_report", report.pk)
    recent = Report.objects.visible_to(request.user).filter(
        user=request.user, source__collection=collection, source__upload_folder__isnull=False
    )
    context = {
        "collection": collection,
        "form": form,
        "largest": settings.LARGEST_UPLOAD,
        "reports": recent.for_listing()[:_RECENT_UPLOADS],
    }
    return render(request, "importing/upload.html", context)


@editor_required
@require_POST
def upload_piece(request: Request) -> HttpResponse:
    form = PieceForm(request.POST)
    if not form.is_valid():
        return HttpResponse(status=400)
    _stage_files(request, form)
    return HttpResponse(status=204)


def _stage_files(request: Request, form: PieceForm) -> None:
    about = iter(form.cleaned_data["about"])
    for file in request.FILES.getlist("files"):
        stage(request.user, form.cleaned_data["batch"], file, *next(about, ("", 0)))


urlpatterns = [
    path("c/<int:collection_id>/upload/", upload, name="upload"),
    path("uploads/", upload_piece, name="upload_piece"),
]
