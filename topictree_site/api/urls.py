from django.urls import include, path

from topictree_site.api import pages
from topictree_site.api.assembly import routes

urlpatterns = [
    path("api/", pages.reference, name="api_reference"),
    path("api/v1/", include((routes(), "api"))),
    path("account/tokens/", pages.tokens, name="tokens"),
    path("account/tokens/<int:pk>/revoke/", pages.revoke, name="revoke_token"),
]
