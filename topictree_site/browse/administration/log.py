from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import render

from topictree_site.browse.administration.forms import page_of, search_text
from topictree_site.library.guards import Request, admin_required
from topictree_site.library.models import Change, Collection


@admin_required
def log(request: Request) -> HttpResponse:
    changes = Change.objects.order_by("-pk")
    for word in search_text(request).split():
        fields = ("username", "action", "subject", "detail")
        changes = changes.filter(Q(*((f"{field}__icontains", word) for field in fields), _connector=Q.OR))
    page = page_of(request, changes)
    names = dict(Collection.objects.visible_to(request.user).values_list("pk", "name"))
    rows = [(change, names.get(change.collection_id, "")) for change in page]
    return render(request, "administration/log.html", {"page": page, "rows": rows, "q": search_text(request)})
