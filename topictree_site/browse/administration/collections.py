from django.contrib import messages
from django.db import transaction
from django.db.models import Q, Sum
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from topictree_site.browse.administration.folders import described
from topictree_site.browse.administration.forms import CollectionForm, NameForm, page_of, posted, showing_refusal
from topictree_site.library import log
from topictree_site.library.collections import create_collection, rename_collection
from topictree_site.library.guards import Request, admin_required
from topictree_site.library.models import Collection, Folder, FolderCount
from topictree_site.library.names import tidy
from topictree_site.workflows.erasing import delete_collection
from topictree_site.workflows.restricting import share_collection


@admin_required
def collections(request: Request) -> HttpResponse:
    form = NameForm(posted(request))
    if form.is_valid():
        with showing_refusal(form, "name"):
            collection = create_collection(form.cleaned_data["name"])
            log.record(request.user, gettext_noop("Made a collection"), collection)
            messages.success(request, _("The collection was made. Only admins can read it until you share it."))
            return redirect("browse", collection.pk)
    tops = FolderCount.objects.filter(folder__parent=None)
    sizes = dict(tops.values_list("folder__collection").annotate(Sum("total")))
    listed = Collection.objects.visible_to(request.user).prefetch_related("reader_groups")
    rows = [(collection, sizes.get(collection.pk, 0)) for collection in listed]
    return render(request, "administration/collections.html", {"form": form, "rows": rows})


@admin_required
def collection_access(request: Request, collection_id: int) -> HttpResponse:
    collection = get_object_or_404(Collection.objects.visible_to(request.user), pk=collection_id)
    form = CollectionForm(posted(request), initial={"name": collection.name, "groups": collection.reader_groups.all()})
    if form.is_valid():
        with showing_refusal(form, "name"), transaction.atomic():
            rename_collection(request.user, collection, form.cleaned_data["name"])
            share_collection(request.user, collection, form.cleaned_data["groups"])
            messages.success(request, _("Saved."))
            return redirect("collection_access", collection.pk)
    # The top level, from which any folder can be reached, and every folder with groups of its own.
    folders = Folder.objects.visible_to(request.user).filter(
        Q(parent=collection.root) | Q(group_ids__isnull=False), collection=collection
    )
    page = page_of(request, folders.with_counts(request.user).select_related("readership").by_name())
    context = {"collection": collection, "form": form, "page": page, "folders": described(page, with_paths=True)}
    return render(request, "administration/collection.html", context)


@admin_required
def collection_deletion(request: Request, collection_id: int) -> HttpResponse:
    collection = get_object_or_404(Collection.objects.visible_to(request.user), pk=collection_id)
    form = NameForm(posted(request))
    form.fields["name"].label = _("Type the collection's name to confirm")
    if form.is_valid():
        if tidy(form.cleaned_data["name"]) == collection.name:
            delete_collection(request.user, collection)
            messages.success(request, _("“%(name)s” was deleted.") % {"name": collection})
            return redirect("collections")
        form.add_error("name", _("That is not its name."))
    context = {"collection": collection, "form": form, "size": collection.documents.count()}
    return render(request, "administration/collection_deletion.html", context)
