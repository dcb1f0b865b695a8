from django.urls import include, path

urlpatterns = [
    path("", include("topictree_site.browse.accounts.urls")),
    path("", include("topictree_site.browse.administration.urls")),
    path("", include("topictree_site.browse.urls")),
    path("", include("topictree_site.studies.urls")),
    path("", include("topictree_site.websearch.urls")),
    path("", include("topictree_site.api.urls")),
]
