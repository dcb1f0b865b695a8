from django.urls import path

from topictree_site.websearch import service_pages, site_results, web_pages

urlpatterns = [
    path("c/<int:collection_id>/search/organised/", site_results.organise_hits, name="organise_hits"),
    path("web/", web_pages.web_search, name="web_search"),
    path("web/forget/", web_pages.forget, name="web_forget"),
    path("web/<int:pk>/", web_pages.results, name="web_results"),
    path("web/<int:pk>/status/", web_pages.status, name="web_status"),
    path("web/<int:pk>/export/", web_pages.export, name="web_export"),
    path("web/<int:pk>/save/", web_pages.save, name="web_save"),
    path("web/services/", service_pages.services, name="web_services"),
    path("web/services/new/<slug:kind>/", service_pages.new_service, name="web_new_service"),
    path("web/services/<int:pk>/", service_pages.edit_service, name="web_edit_service"),
    path("web/services/<int:pk>/switch/", service_pages.switch_service, name="web_switch_service"),
    path("web/services/<int:pk>/remove/", service_pages.remove_service, name="web_remove_service"),
]
