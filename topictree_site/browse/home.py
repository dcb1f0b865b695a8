"""The start page, which leads to a collection."""

from django.http import HttpResponse
from django.shortcuts import redirect, render

from topictree_site.library.guards import Request
from topictree_site.library.models import Collection

LAST_COLLECTION = "collection"  # the cookie that remembers where someone browsed last


def home(request: Request) -> HttpResponse:
    if collection := last_browsed(request, list(Collection.objects.visible_to(request.user))):
        return redirect("browse", collection.pk)
    return render(request, "browse/no_collection.html")


def last_browsed(request: Request, collections: list[Collection]) -> Collection | None:
    """The first of them, if the person has browsed none."""
    last = request.COOKIES.get(LAST_COLLECTION)
    return min(collections, key=lambda collection: str(collection.pk) != last, default=None)
