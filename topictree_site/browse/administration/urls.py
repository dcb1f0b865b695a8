from django.urls import path

from topictree_site.browse.administration import collections, folders, groups, log, people

urlpatterns = [
    path("collections/", collections.collections, name="collections"),
    path("c/<int:collection_id>/access/", collections.collection_access, name="collection_access"),
    path("c/<int:collection_id>/delete/", collections.collection_deletion, name="collection_deletion"),
    path("folders/<int:pk>/access/", folders.folder_access, name="folder_access"),
    path("people/", people.people, name="people"),
    path("people/new/", people.person, name="new_person"),
    path("people/<int:pk>/", people.person, name="person"),
    path("people/<int:pk>/delete/", people.person_deletion, name="person_deletion"),
    path("groups/", groups.groups, name="groups"),
    path("groups/<int:pk>/", groups.group, name="group"),
    path("groups/<int:pk>/members/", groups.members, name="group_members"),
    path("groups/<int:pk>/delete/", groups.group_deletion, name="group_deletion"),
    path("log/", log.log, name="log"),
]
