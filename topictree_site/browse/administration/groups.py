import re

from django.contrib import messages
from django.contrib.auth.models import Group
from django.db.models import Count
from django.db.models.functions import Lower
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from topictree_site.browse.administration.forms import NameForm, page_of, posted, showing_refusal
from topictree_site.library.guards import Request, admin_required
from topictree_site.library.models import Collection, User
from topictree_site.workflows.people import change_members, delete_group, save_group


@admin_required
def groups(request: Request) -> HttpResponse:
    form = NameForm(posted(request))
    if form.is_valid():
        with showing_refusal(form, "name"):
            return redirect("group", save_group(request.user, Group(name=form.cleaned_data["name"])).pk)
    listed = Group.objects.annotate(size=Count("user")).prefetch_related("collections").order_by(Lower("name"))
    return render(request, "administration/groups.html", {"form": form, "page": page_of(request, listed)})


@admin_required
def group(request: Request, pk: int) -> HttpResponse:
    shown = get_object_or_404(Group, pk=pk)
    form = NameForm(posted(request), initial={"name": shown.name})
    if form.is_valid():
        with showing_refusal(form, "name"):
            save_group(request.user, Group(pk=pk, name=form.cleaned_data["name"]))
            messages.success(request, _("Saved."))
            return redirect("group", pk)
    context = {
        "group": shown,
        "form": form,
        "page": page_of(request, User.objects.filter(groups=shown).order_by(Lower("username"))),
        "others": User.objects.exclude(groups=shown).order_by(Lower("username")),
        "shared": Collection.objects.visible_to(request.user).filter(reader_groups=shown),
    }
    return render(request, "administration/group.html", context)


@admin_required
@require_POST
def members(request: Request, pk: int) -> HttpResponse:
    changed = get_object_or_404(Group, pk=pk)
    everybody = {person.username.casefold(): person for person in User.objects.all()}
    added, removed = (re.findall(r"[^\s,;]+", request.POST.get(field, "").casefold()) for field in ("add", "remove"))
    if unknown := [name for name in (*added, *removed) if name not in everybody]:
        message = _("Nothing was changed. There is nobody with the user name: %(names)s.")
        messages.error(request, message % {"names": ", ".join(unknown[:20])})
    else:
        change_members(request.user, changed, [everybody[name] for name in added], [everybody[n] for n in removed])
    return redirect("group", pk)


@admin_required
@require_POST
def group_deletion(request: Request, pk: int) -> HttpResponse:
    delete_group(request.user, get_object_or_404(Group, pk=pk))
    return redirect("groups")
