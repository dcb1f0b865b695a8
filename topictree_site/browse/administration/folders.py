from collections.abc import Iterable
from typing import Any

from django.contrib import messages
from django.contrib.auth.models import Group
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from topictree_site.browse.administration.forms import FolderAccessForm, page_of, posted
from topictree_site.library.folders import trails
from topictree_site.library.guards import Request, admin_required
from topictree_site.library.inheritance import Inheritance, carried_by
from topictree_site.library.models import Folder, User
from topictree_site.library.readerships import describe
from topictree_site.trees.origins import adopted_from
from topictree_site.workflows.restricting import WouldWiden, restrict_folder

NAMED_READERS = 30


@admin_required
def folder_access(request: Request, pk: int) -> HttpResponse:
    folders = Folder.objects.visible_to(request.user).with_counts(request.user).select_related("readership")
    folder = get_object_or_404(folders, pk=pk)
    if folder.parent is None:
        return redirect("collection_access", folder.collection_id)
    readers = "inherited" if folder.group_ids is None else "groups" if folder.group_ids else "admins"
    form = FolderAccessForm(posted(request), initial={"readers": readers, "groups": folder.group_ids})
    if not Inheritance(folder, folder.readership.clauses - carried_by(folder), drop_carried=True).widens:
        del form.fields["drop_carried"]
    widening = ""
    if form.is_valid():
        try:
            restrict_folder(
                request.user,
                folder,
                form.chosen_groups,
                widen="widen" in request.POST,
                drop_carried=form.cleaned_data.get("drop_carried", False),
            )
        except WouldWiden as warning:
            widening = str(warning)
        else:
            messages.success(request, _("Saved. It holds from now on, in every tree."))
            return redirect("folder_access", folder.pk)
    page = page_of(request, folders.filter(parent=folder).by_name())
    people = User.objects.filter(is_active=True, is_superuser=False, groups__collections=folder.collection_id)
    for clause in folder.readership.clauses:
        people = people.filter(groups__in=clause)
    people = people.distinct().order_by("username")
    context = {
        "collection": folder.collection,
        "folder": folder,
        "trail": trails([folder])[folder.pk][:-1],
        "readership": describe(folder.readership.clauses),
        "people": people[:NAMED_READERS],
        "more_people": max(0, people.count() - NAMED_READERS),
        "adopted_count": adopted_from(folder).live().values("pk").distinct().count(),
        "form": form,
        "widening": widening,
        "page": page,
        "folders": described(page),
    }
    return render(request, "administration/folder.html", context)


def described(folders: Iterable[Folder], *, with_paths: bool = False) -> list[dict[str, Any]]:
    folders = list(folders)
    names = dict(Group.objects.values_list("pk", "name"))
    above = trails(folders) if with_paths else {}
    return [
        {
            "folder": folder,
            "path": " / ".join(each.name for each in above.get(folder.pk, [folder])),
            "readers": describe(folder.readership.clauses, names),
        }
        for folder in folders
    ]
