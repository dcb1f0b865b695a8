import hashlib
from typing import Self

from django.db import models
from django.db.models.functions import Coalesce, Lower
from django.utils.translation import gettext_lazy as _

from topictree_site.library.models.collections import Collection
from topictree_site.library.models.people import Viewer
from topictree_site.library.models.readerships import GatedQuerySet, Readership
from topictree_site.library.names import tidy


class FolderQuerySet(GatedQuerySet["Folder"]):
    def visible_to(self, user: Viewer) -> Self:
        return super().visible_to(user).filter(binned_at=None)

    def binned_for(self, user: Viewer) -> Self:
        """The folders that were put in the bin themselves, not along with their parent."""
        binned = super().visible_to(user).exclude(binned_at=None)
        return binned.exclude(parent__binned_at=models.F("binned_at"))

    def with_counts(self, user: Viewer) -> Self:
        """Adds `total` (the documents that `user` may read at any depth) and `direct`."""
        counts = FolderCount.objects.visible_to(user).filter(folder=models.OuterRef("pk"))

        def summed(field: str) -> Coalesce:
            sums = counts.values("folder").annotate(sum=models.Sum(field)).values("sum")
            return Coalesce(models.Subquery(sums), 0)

        return self.annotate(total=summed("total"), direct=summed("direct"))

    def within(self, folder: "Folder") -> Self:
        """The folder and everything below it."""
        below = models.Q(ancestry__startswith=folder.lineage)
        return self.filter(below | models.Q(pk=folder.pk), collection=folder.collection_id)

    def by_name(self) -> Self:
        return self.order_by(Lower("name"), "pk")


class Folder(models.Model):
    """A node of the manual tree. Each collection has one root, with no parent and no name.

    Names can repeat among siblings: refusing one would betray a hidden folder.
    """

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="folders")
    parent = models.ForeignKey("self", models.CASCADE, null=True, related_name="children", db_index=False)
    name = models.CharField(_("name"), max_length=255)
    ancestry = models.TextField(default="/")  # the ids above it, root first: "/1/5/"
    # Where imports know it, as "a/b", however it is renamed or moved. Blank if made on the site.
    source_path = models.TextField(blank=True)
    # The groups to which this folder narrows its parent's readers; null if it does not.
    group_ids = models.JSONField(null=True, blank=True)
    readership = models.ForeignKey(Readership, models.CASCADE, related_name="folders")
    binned_at = models.DateTimeField(null=True, blank=True)
    # Set aside when an automatic tree was adopted. While it is empty, it is listed for admins only.
    is_former = models.BooleanField(db_default=False, default=False)

    objects = FolderQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index("parent", Lower("name"), name="folder_listing"),
            models.Index(fields=["collection", "source_path"], name="folder_source"),
        ]

    def __str__(self) -> str:
        return self.name if self.parent_id else self.collection.name

    @property
    def ancestor_ids(self) -> list[int]:
        return ids_in(self.ancestry)

    @property
    def lineage(self) -> str:
        """The ancestry of its children."""
        return f"{self.ancestry}{self.pk}/"


def ids_in(ancestry: str) -> list[int]:
    return [int(part) for part in ancestry.split("/") if part]


class FolderCountQuerySet(GatedQuerySet["FolderCount"]):
    pass


class FolderCount(models.Model):
    """How many documents of one readership lie in a folder; kept by `library.counts`."""

    folder = models.ForeignKey(Folder, models.CASCADE, related_name="counts", db_index=False)
    readership = models.ForeignKey(Readership, models.CASCADE, related_name="+")
    direct = models.IntegerField(default=0)
    total = models.IntegerField(default=0)

    objects = FolderCountQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["folder", "readership"], name="folder_count_key")]


class PathRule(models.Model):
    """How to restrict the folder that an import may make for a path.

    Rules come from a table of folders and groups, and from restricted folders that were erased.
    """

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="path_rules")
    digest = models.CharField(max_length=64)
    group_ids = models.JSONField(null=True)
    readership = models.ForeignKey(Readership, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["collection", "digest"], name="path_rule_key")]

    @staticmethod
    def digest_of(path: str) -> str:
        """The same however the path's case, spaces and accents were typed."""
        return hashlib.sha256("/".join(tidy(name).casefold() for name in path.split("/")).encode()).hexdigest()
