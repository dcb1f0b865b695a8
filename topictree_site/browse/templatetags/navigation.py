"""The top bar: which pages it links to, and for whom."""

from collections import defaultdict
from typing import Any, NamedTuple

from django import template
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from topictree_site.browse.home import last_browsed
from topictree_site.library.models import Collection, Role

register = template.Library()


class Link(NamedTuple):
    menu: str  # bar, more, collections or account
    label: StrOrPromise
    page: str
    icon: str
    role: Role = Role.READER  # the least that may open it
    of_collection: bool = True


LINKS = [
    Link("bar", _("Browse"), "browse", "folder-tree"),
    Link("bar", _("Search"), "search", "search"),
    Link("bar", _("Web"), "web_search", "globe", of_collection=False),
    Link("bar", _("Upload"), "upload", "upload", Role.EDITOR),
    Link("bar", _("Builds"), "builds", "refresh-cw", Role.ADMIN),
    Link("bar", _("Compare"), "compare", "git-compare", Role.ADMIN),
    Link("more", _("Scattered dossiers"), "scattered", "files"),
    Link("more", _("Export"), "export", "download"),
    Link("more", _("Corrections"), "corrections", "pencil-line", Role.EDITOR),
    Link("more", _("Bin"), "bin", "trash-2", Role.EDITOR),
    Link("more", _("Studies"), "studies", "timer", Role.ADMIN),
    Link("more", _("Sources"), "sources", "hard-drive", Role.ADMIN),
    Link("more", _("Access and settings"), "collection_access", "lock", Role.ADMIN),
    Link("collections", _("Manage collections"), "collections", "settings", Role.ADMIN, of_collection=False),
    Link("account", _("Collections"), "collections", "library", Role.ADMIN, of_collection=False),
    Link("account", _("People"), "people", "user", Role.ADMIN, of_collection=False),
    Link("account", _("Groups"), "groups", "users", Role.ADMIN, of_collection=False),
    Link("account", _("Search services"), "web_services", "globe", Role.ADMIN, of_collection=False),
    Link("account", _("Log"), "log", "scroll-text", Role.ADMIN, of_collection=False),
    Link("account", _("API tokens"), "tokens", "key-square", of_collection=False),
    Link("account", _("Change password"), "password_change", "key-round", of_collection=False),
]


@register.inclusion_tag("shared/navigation.html", takes_context=True)
def navigation(context: template.Context) -> dict[str, Any]:
    request = context["request"]
    collections = list(Collection.objects.visible_to(request.user))
    collection = context.get("collection") or last_browsed(request, collections)
    ranks = list(Role)
    menus = defaultdict(list)
    for link in LINKS:
        allowed = ranks.index(request.user.role) >= ranks.index(link.role)
        if allowed and (collection or not link.of_collection):
            url = reverse(link.page, args=[collection.pk] if collection and link.of_collection else [])
            menus[link.menu].append({"label": link.label, "icon": link.icon, "url": url})
    has_box = not context.get("on_search_page")
    return {
        "search_url": reverse("search", args=[collection.pk]) if collection and has_box else "",
        "request": request,
        "user": request.user,
        "collections": collections,
        "collection": collection,
        "menus": dict(menus),
    }
