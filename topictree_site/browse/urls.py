from django.urls import path

from topictree_site.browse import documents, files, home, jobs, panes, scattered, search

urlpatterns = [
    path("", home.home, name="home"),
    path("c/<int:collection_id>/", panes.browse, name="browse"),
    path("c/<int:collection_id>/selection/", panes.selection, name="selection"),
    path("c/<int:collection_id>/level/<slug:tree>/", panes.level, name="level"),
    path("c/<int:collection_id>/search/", search.search, name="search"),
    path("c/<int:collection_id>/scattered/", scattered.scattered, name="scattered"),
    path("documents/<int:pk>/", documents.document_page, name="document"),
    path("documents/<int:pk>/similar/", documents.similar, name="similar"),
    path("documents/<int:pk>/preview/", files.preview, name="preview"),
    path("documents/<int:pk>/download/", files.download, name="download"),
    path("documents/<int:pk>/download/<int:version_id>/", files.download, name="download"),
    path("jobs/<int:pk>/", jobs.job_progress, name="job_progress"),
    path("jobs/<int:pk>/cancel/", jobs.cancel_job, name="cancel_job"),
]
