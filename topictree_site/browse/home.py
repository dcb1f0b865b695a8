"""The start page, which leads to a collection."""

from django.http import HttpResponse
from django.shortcuts import redirect, render

from topictree_site.library.guards import Request
from topictree_site.library.models import Collection

LAST_COLLECTION = "collection"  # the cookie that remembers where someone browsed last


def home(request: Request) -> HttpResponse:
    ids = list(Collection.objects.visible_to(request.user).values_list("pk", flat=True))
    if not ids:
        return render(request, "browse/no_collection.html")
    last = request.COOKIES.get(LAST_COLLECTION)
    return redirect("browse", next((pk for pk in ids if str(pk) == last), ids[0]))
