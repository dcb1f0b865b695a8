"""A picture with the table of its numbers, for a page or as a download."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from django.http import Http404, HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.utils.http import content_disposition_header

from topictree_site.studies.pictures.svg import Picture
from topictree_site.trees.export.spreadsheet import as_csv


@dataclass(frozen=True)
class Figure:
    name: str  # in addresses and file names
    title: str
    caption: str
    picture: Picture
    header: Sequence[str]
    rows: Iterable[Sequence[object]]


def download_figure(figure: Figure, extension: str) -> HttpResponseBase:
    if extension == "csv":
        return download_table(figure.name, figure.header, figure.rows)
    if extension != "svg":
        raise Http404
    return HttpResponse(
        figure.picture.markup(), "image/svg+xml; charset=utf-8", headers=_saved_as(f"{figure.name}.svg")
    )


def download_table(name: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> HttpResponseBase:
    return StreamingHttpResponse(as_csv([header, *rows]), "text/csv; charset=utf-8", headers=_saved_as(f"{name}.csv"))


def _saved_as(filename: str) -> dict[str, str]:
    return {"Content-Disposition": content_disposition_header(True, filename) or ""}
