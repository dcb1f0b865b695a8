"""Deleting builds."""

from topictree_site.library.models import Collection
from topictree_site.trees.bulk import ROWS_A_TRANSACTION, delete_rows, locked
from topictree_site.trees.models import Build, BuildState, Facet

# Of each kind, standard and topological, beside the live one.
KEPT_BUILDS = 5


def prune_builds(collection_id: int) -> None:
    builds = Build.objects.filter(collection=collection_id)
    with locked(collection_id):
        spare = builds.ready().filter(is_live=False)
        for topological in (False, True):
            oldest = spare.filter(topological=topological).values_list("pk", flat=True)[KEPT_BUILDS:]
            builds.filter(pk__in=list(oldest)).update(state=BuildState.DISCARDED)
    for build in builds.filter(state=BuildState.DISCARDED):
        _delete(build)


def discard_unfinished(collection_id: int) -> None:
    """Gives up what a cancelled or killed rebuild has written. No other may be running."""
    unfinished = Build.objects.filter(collection=collection_id).exclude(state=BuildState.READY)
    unfinished.update(state=BuildState.DISCARDED)


def delete_builds(collection: Collection) -> None:
    """Call it before deleting a collection."""
    collection.builds.update(state=BuildState.DISCARDED, is_live=False)
    prune_builds(collection.pk)


def _delete(build: Build) -> None:
    """A part at a time, so that others can write in between."""
    delete_rows(Facet.objects.of(build), ROWS_A_TRANSACTION // 10)
    delete_rows(build.placements.all())
    delete_rows(build.topics.all())
    build.delete()
