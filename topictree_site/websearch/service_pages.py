"""Where admins set up search services and turn them on."""

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop
from django.views.decorators.debug import sensitive_post_parameters, sensitive_variables
from django.views.decorators.http import require_POST

from topictree_site.library import log
from topictree_site.library.guards import Request, admin_required
from topictree_site.websearch.forms import ServiceForm
from topictree_site.websearch.models import Kind, Service
from topictree_site.websearch.services import CLIENTS


@admin_required
def services(request: Request) -> HttpResponse:
    offers = [
        (Kind.MEDIAWIKI, _("Wikipedia, or any other MediaWiki. It needs no key.")),
        (Kind.SEARXNG, _("A metasearch engine that you run yourself.")),
        (Kind.BRAVE, _("The whole web, with an API key from Brave.")),
    ]
    return render(request, "websearch/services.html", {"services": Service.objects.defer("key"), "offers": offers})


@sensitive_post_parameters("key")
@admin_required
def new_service(request: Request, kind: str) -> HttpResponse:
    if kind not in CLIENTS:
        raise Http404
    return _edit(request, Service(kind=kind, name=CLIENTS[kind].default_name, address=CLIENTS[kind].default_address))


@sensitive_post_parameters("key")
@admin_required
def edit_service(request: Request, pk: int) -> HttpResponse:
    return _edit(request, get_object_or_404(Service, pk=pk))


@require_POST
@admin_required
def switch_service(request: Request, pk: int) -> HttpResponse:
    service = get_object_or_404(Service, pk=pk)
    service.is_on = request.POST.get("turn") == "on"
    service.save(update_fields=["is_on"])
    return _switched(request, service)


@require_POST
@admin_required
def remove_service(request: Request, pk: int) -> HttpResponse:
    service = get_object_or_404(Service, pk=pk)
    log.record(request.user, gettext_noop("Removed a search service"), service)
    service.delete()
    return redirect("web_services")


@sensitive_variables()
def _edit(request: Request, service: Service) -> HttpResponse:
    heading, was_on = service.name, service.is_on
    form = ServiceForm(request.POST or None, instance=service)
    if form.is_valid():
        service.resting_until = None  # it may have a new key or plan
        form.save()
        log.record(request.user, gettext_noop("Set up a search service"), service, service.address)
        return _switched(request, service) if service.is_on != was_on else redirect("web_services")
    context = {"form": form, "heading": heading, "back": reverse("web_services")}
    return render(request, "browse/form_page.html", context)


def _switched(request: Request, service: Service) -> HttpResponse:
    if service.is_on:
        log.record(request.user, gettext_noop("Turned a search service on"), service)
        messages.success(request, _("%(service)s is on.") % {"service": service})
    else:
        log.record(request.user, gettext_noop("Turned a search service off"), service)
        messages.success(request, _("%(service)s is off.") % {"service": service})
    return redirect("web_services")
