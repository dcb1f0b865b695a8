"""The job that files and labels what a request or a rebuild has left."""

from functools import partial

from django.utils.translation import gettext as _

from topictree_site.jobs.progress import Progress
from topictree_site.jobs.running import enqueue
from topictree_site.trees.filing import file_documents
from topictree_site.trees.labelling import refresh_labels
from topictree_site.trees.models import Build, BuildQuerySet


def start_upkeep(collection_id: int) -> None:
    enqueue(
        keep_up,
        {"collection_id": collection_id},
        title=_("Updating the trees"),
        lock=f"upkeep:{collection_id}",
        collection_id=collection_id,
    )


def keep_up(progress: Progress, collection_id: int) -> None:
    """The job: files what the live trees lack, and labels whatever is stale in any build."""
    builds = list(kept_builds(collection_id))
    for index, build in enumerate(builds):
        if build.is_live:
            file_documents(build, progress=partial(progress, _("Filing into the tree")))
        if not refresh_labels(build, partial(progress, _("Labelling"), index / len(builds))):
            start_upkeep(collection_id)  # behind the jobs that are waiting


def kept_builds(collection_id: int) -> BuildQuerySet:
    """The live ones first."""
    builds = Build.objects.ready().filter(collection=collection_id, collection__deleted=False)
    return builds.order_by("-is_live", "-pk")
