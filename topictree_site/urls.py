from django.contrib.auth.decorators import login_not_required
from django.urls import include, path
from django.views.i18n import set_language

handler500 = "topictree_site.workflows.health.server_error"

urlpatterns = [
    path("language/", login_not_required(set_language), name="set_language"),
    path("", include("topictree_site.browse.accounts.urls")),
    path("", include("topictree_site.browse.administration.urls")),
    path("", include("topictree_site.browse.urls")),
    path("", include("topictree_site.studies.urls")),
    path("", include("topictree_site.websearch.urls")),
    path("", include("topictree_site.api.urls")),
]
