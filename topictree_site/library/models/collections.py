from typing import TYPE_CHECKING, Self

from django.contrib.auth.models import Group
from django.db import models
from django.utils.functional import cached_property
from django.utils.translation import gettext_lazy as _

from topictree_site.library.models.people import Viewer

if TYPE_CHECKING:
    from topictree_site.library.models.folders import Folder


class CollectionQuerySet(models.QuerySet["Collection"]):
    def visible_to(self, user: Viewer) -> Self:
        if not user.is_active:
            return self.none()
        if user.is_superuser:
            return self.filter(deleted=False)
        shared = Collection.reader_groups.through.objects.filter(group__user=user.pk)
        return self.filter(deleted=False, pk__in=shared.values("collection_id"))


class Collection(models.Model):
    """Documents that are organised together. Make one with `collections.create_collection`."""

    name = models.CharField(_("name"), max_length=200)
    reader_groups = models.ManyToManyField(Group, blank=True, related_name="collections")
    created_at = models.DateTimeField(auto_now_add=True)
    # A deleted collection vanishes at once; a job then removes its rows.
    deleted = models.BooleanField(default=False)

    objects = CollectionQuerySet.as_manager()

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(fields=["name"], condition=models.Q(deleted=False), name="collection_name")
        ]

    def __str__(self) -> str:
        return self.name

    @cached_property
    def root(self) -> "Folder":
        return self.folders.get(parent=None)
