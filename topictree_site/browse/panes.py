from django.shortcuts import get_object_or_404, render

from topictree_site.library.models import Collection


def browse(request, collection_id):
    collection = get_object_or_404(Collection.objects.visible_to(request.user), pk=collection_id)
    return render(request, "base.html", {"collection": collection})
