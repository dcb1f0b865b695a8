from django.urls import path

from topictree_site.studies.views import comparing, managing, participating

urlpatterns = [
    path("c/<int:collection_id>/compare/", comparing.compare, name="compare"),
    path("c/<int:collection_id>/compare/<slug:name>.<slug:extension>", comparing.figure, name="comparison_figure"),
    path("c/<int:collection_id>/compare/fix/<slug:kind>/", comparing.fixes, name="fixes"),
    path("c/<int:collection_id>/compare/fix/<slug:kind>.csv", comparing.fixes_table, name="fixes_table"),
    path("c/<int:collection_id>/studies/", managing.studies, name="studies"),
    path("c/<int:collection_id>/studies/new/", managing.new_study, name="new_study"),
    path("studies/<int:pk>/", managing.study_page, name="study"),
    path("studies/<int:pk>/<slug:name>.<slug:extension>", managing.download, name="study_download"),
    path("studies/<int:pk>/tasks/<int:number>/", managing.task_page, name="study_task"),
    path("studies/<int:pk>/targets/", managing.pick, name="pick_targets"),
    path("studies/<int:pk>/delete/", managing.delete, name="delete_study"),
    path("studies/<int:pk>/remove/<slug:pseudonym>/", managing.remove_participant, name="remove_participant"),
    path("studies/<int:pk>/change/<slug:action>/", managing.change, name="change_study"),
    path("take-part/<slug:token>/", participating.take_part, name="take_part"),
    path("take-part/<slug:token>/<int:position>/start/", participating.start, name="start_task"),
    path("take-part/<slug:token>/<int:position>/step/", participating.step, name="take_step"),
    path("take-part/<slug:token>/<int:position>/give-up/", participating.give_up, name="give_up"),
    path("take-part/<slug:token>/finish/", participating.finish, name="finish_study"),
]
