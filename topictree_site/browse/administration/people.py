from django.conf import settings
from django.contrib import messages
from django.db.models import Q
from django.db.models.functions import Lower
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from topictree_site.browse.administration.forms import PersonForm, page_of, posted, search_text, showing_refusal
from topictree_site.library.errors import Refused
from topictree_site.library.guards import Request, admin_required
from topictree_site.library.models import User
from topictree_site.workflows.people import delete_person, hand_out_link, save_person, uses_provider


@admin_required
def people(request: Request) -> HttpResponse:
    found = User.objects.prefetch_related("groups").order_by(Lower("username"))
    for word in search_text(request).split():
        found = found.filter(Q(username__icontains=word) | Q(first_name__icontains=word) | Q(last_name__icontains=word))
    return render(request, "administration/people.html", {"page": page_of(request, found), "q": search_text(request)})


@admin_required
@never_cache
def person(request: Request, pk: int | None = None) -> HttpResponse:
    edited = User() if pk is None else get_object_or_404(User, pk=pk)
    context = {"person": edited, "name": str(edited), "link": "", "uses_provider": uses_provider(edited)}
    can_choose = edited.pk and edited.is_active and not context["uses_provider"]
    if can_choose and ("link" in request.GET or not edited.has_usable_password()):
        path = hand_out_link(request.user, edited)
        context["link"] = settings.SITE_URL + path if settings.SITE_URL else request.build_absolute_uri(path)
    form = PersonForm(posted(request), instance=edited, initial={"role": edited.role.value})
    if form.is_valid():
        edited.role = form.cleaned_data["role"]
        with showing_refusal(form):
            save_person(request.user, edited, form.cleaned_data["groups"])
            messages.success(request, _("Saved."))
            if edited == request.user and not edited.is_admin:
                return redirect("home")
            return redirect("person", edited.pk) if pk is None else redirect("people")
    return render(request, "administration/person.html", context | {"form": form})


@admin_required
@require_POST
def person_deletion(request: Request, pk: int) -> HttpResponse:
    try:
        delete_person(request.user, get_object_or_404(User, pk=pk))
    except Refused as refusal:
        messages.error(request, str(refusal))
    return redirect("people")
