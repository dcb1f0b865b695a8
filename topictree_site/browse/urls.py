from django.urls import path

from topictree_site.browse import home, jobs, panes

urlpatterns = [
    path("", home.home, name="home"),
    path("c/<int:collection_id>/", panes.browse, name="browse"),
    path("jobs/<int:pk>/", jobs.job_progress, name="job_progress"),
    path("jobs/<int:pk>/cancel/", jobs.cancel_job, name="cancel_job"),
]
